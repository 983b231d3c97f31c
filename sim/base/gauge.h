// How far a run has come, for another process to show.
#pragma once
#include <array>
#include <atomic>
#include <cstdint>
#include <string_view>

#include "base/text.h"

namespace heddle {

inline constexpr std::string_view kClearLine = "\r\x1b[K";

struct Gauge {
  void begin(std::string_view name, std::uint64_t count) {
    kernel[name.copy(kernel.data(), kernel.size() - 1)] = 0;
    done = 0;
    blocks = count;
    ++launches;
  }
  void end() { blocks = 0; }
  // The host is about to go on, and may print.
  void rest() {
    ++rests;
    if (isOnScreen.load() && isOnScreen.exchange(false)) printToStderr(kClearLine);
  }

  std::array<char, 256> kernel{};  // its last is always 0
  std::atomic<std::uint64_t> launches = 0;
  std::atomic<std::uint64_t> blocks = 0;  // 0 between launches
  std::atomic<std::uint64_t> done = 0;
  std::atomic<std::uint64_t> rests = 0;
  std::atomic<bool> isOnScreen = false;
};

}  // namespace heddle
