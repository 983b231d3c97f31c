// How threads are named and counted.
#pragma once
#include <array>
#include <compare>
#include <cstdint>

namespace heddle {

inline constexpr unsigned kWarpSize = 32;
inline constexpr std::uint32_t kAllLanes = ~std::uint32_t{0};

using Dim = std::array<std::uint32_t, 3>;

constexpr std::uint64_t volume(const Dim& dim) { return std::uint64_t{dim[0]} * dim[1] * dim[2]; }
constexpr Dim coordinates(std::uint32_t linear, const Dim& dim) {
  return {linear % dim[0], linear / dim[0] % dim[1], linear / dim[0] / dim[1]};
}

// Names a thread within a run.
struct ThreadId {
  std::uint32_t launch = 0;
  std::uint32_t block = 0;
  std::uint32_t rank = 0;

  friend auto operator<=>(const ThreadId&, const ThreadId&) = default;
};

}  // namespace heddle
