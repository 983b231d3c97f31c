// The one hash function, so that digests and seeded choices are the same on every machine.
#pragma once
#include <cstdint>
#include <string_view>

namespace heddle {

// The finaliser of SplitMix64 (Steele, Lea and Flood 2014).
constexpr std::uint64_t scramble(std::uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

inline constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;

constexpr std::uint64_t mix(std::uint64_t digest, std::uint64_t value) {
  return scramble(digest * kGoldenRatio + value + 1);
}

constexpr std::uint64_t mixText(std::uint64_t digest, std::string_view text) {
  for (const char letter : text) digest = (digest ^ static_cast<unsigned char>(letter)) * 0x100000001b3;
  return mix(digest, text.size());
}

}  // namespace heddle
