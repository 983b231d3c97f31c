// Runs request after request in one process, which puts its memory back after each. That costs far less than a fork.
//
// Every system call of a run is caught. The few whose effects can be undone are made. At any other, and at any crash,
// the process ends, so that the run can be made again in a fork.
#pragma once
#include <sys/types.h>

#include <map>
#include <string_view>

namespace heddle {

// Where each file that the program only reads stands.
using InputPositions = std::map<int, off_t>;
void rewindInputs(const InputPositions& inputs);

// Returns once for each request, `first` included, with the process as it is now. It answers each on the socket.
std::string_view serveInPlace(int socket, std::string_view first, const InputPositions& inputs);

}  // namespace heddle
