// Reading and writing whole messages through file descriptors.
#pragma once
#include <optional>
#include <string>
#include <string_view>

namespace heddle {

// Throws BadInput, with errno's text, if the result is negative.
int checked(int result, const char* doing);
// A file in memory.
int scratchFile(const char* name = "heddle");
// By which another process of this user can open it, for as long as this one lives.
std::string pathOf(int file);
std::string contentsOf(int file);
// Gives it a number beyond those that the program's own files get.
int moveOutOfTheWay(int file);
bool writeAll(int file, std::string_view bytes);
bool receiveAll(int socket, void* bytes, std::size_t size);

// A message is its length and then its bytes. These fail if the other end has gone.
bool sendMessage(int socket, std::string_view bytes);
std::optional<std::string> receiveMessage(int socket);

}  // namespace heddle
