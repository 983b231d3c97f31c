// A program that prints the address of something of the host's would have a new outcome for each layout of its memory.
#pragma once
#include <string>

namespace heddle {

// Puts "<host address>" in place of each number, decimal or hexadecimal, that lies where this process's forks have
// their code, their heap, their libraries or their stacks.
std::string maskHostAddresses(std::string output);

}  // namespace heddle
