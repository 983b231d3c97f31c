// Where in host code a call was made. Capturing is cheap; lines are looked up only for findings.
#pragma once
#include <array>
#include <cstdint>
#include <vector>

namespace heddle {

class HostStack {
 public:
  // Follows frame pointers from `frame`, which must be a frame of the calling thread.
  static HostStack from(const void* frame);
  // From a signal handler: the stack of the code that the signal interrupted.
  static HostStack interrupted();

  std::vector<std::uintptr_t> addresses() const { return {addresses_.begin(), addresses_.begin() + size_}; }
  std::uint64_t digest() const;

 private:
  std::array<std::uintptr_t, 24> addresses_{};
  std::uint8_t size_ = 0;
};

}  // namespace heddle
