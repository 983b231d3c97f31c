// What nvcc takes and clang rejects, and the edit or the flag that makes clang take it too.
#pragma once
#include <cstdint>
#include <span>
#include <string>

namespace heddle {

struct Respelling {
  // What the edit is given.
  enum Place : std::uint8_t {
    File,        // each file that the error comes from, through macros too
    Error,       // each of those places
    Name,        // where the error's token is spelt
    Complainer,  // where the token of the note that matched is spelt
    Earlier,     // where that of the error's first note is
    Flag,        // an empty text, which it makes a flag for clang
  };

  const char* complaint;  // a part of clang's error, or of one of its notes
  void (*apply)(std::string& text, std::size_t at);
  Place place = File;
};

std::span<const Respelling> remedies();

}  // namespace heddle
