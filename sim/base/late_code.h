// Code that heddle-lower makes of a kernel's bitcode while the program runs. The user's cache keeps it for later runs.
#pragma once
#include <cstdint>
#include <string>
#include <string_view>

namespace heddle {

struct LateCode {
  void* entry = nullptr;  // null if there is no such form of the kernel
  std::string trouble;    // set if that is for want of something on this machine
};

// `form` is heddle-lower's flag for what to make, and the digest is the bitcode's.
LateCode compileLate(std::string_view bitcode, std::uint64_t digest, const std::string& form,
                     std::string_view processor, const char* entry);

}  // namespace heddle
