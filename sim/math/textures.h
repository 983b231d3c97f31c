// Texture fetches as the Programming Guide's appendix on texture fetching defines them.
#pragma once
#include <cuda_runtime_api.h>

#include <cfloat>
#include <cmath>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "abi/tables.h"

namespace heddle {

inline std::size_t bytesPerTexel(const cudaChannelFormatDesc& format) {
  return (format.x + format.y + format.z + format.w) / 8;
}

// A filter's weights have 8 bits.
inline constexpr unsigned kWeightSteps = 256;
inline constexpr double kFarthestTexel = 1e9;

// A filter takes a subnormal number for zero.
template <class Real>
Real asFiltered(Real texel) {
  return std::fabs(texel) < FLT_MIN ? std::copysign(Real{0}, texel) : texel;
}

struct Array {
  Address base;
  cudaChannelFormatDesc format;
  cudaExtent extent;  // none of them 0
  std::size_t pitch;
  cudaExtent asked{};
  unsigned flags = 0;
};

// Where these bytes are: 0 if the boundary mode drops the access, and nowhere if it traps.
inline std::optional<Address> placeInSurface(const Array& array, std::array<int, 3> given, unsigned size,
                                             unsigned mode) {
  const auto within = [](std::int64_t at, std::size_t last) {
    return std::min<std::size_t>(std::max<std::int64_t>(at, 0), last);
  };
  const std::array at{within(given[0], array.pitch - size), within(given[1], array.extent.height - 1),
                      within(given[2], array.extent.depth - 1)};
  if (mode == cudaBoundaryModeClamp ||
      std::ranges::equal(at, given, [](auto a, auto b) { return std::cmp_equal(a, b); }))
    return array.base + (at[2] * array.extent.height + at[1]) * array.pitch + at[0];
  return mode == cudaBoundaryModeZero ? std::optional<Address>(0) : std::nullopt;
}

struct Texture {
  Array texels;
  cudaTextureDesc description;
  cudaResourceDesc resource{};
  std::vector<Array> levels;  // of a mipmap, the largest first

  bool yieldsFloats() const {
    return texels.format.f == cudaChannelFormatKindFloat || description.readMode == cudaReadModeNormalizedFloat;
  }
};

// Gives a texel's bytes, or null for zeros.
using TexelReader = std::function<const unsigned char*(Address, std::uint32_t size)>;

std::array<unsigned, 4> fetchTexel(const Texture& texture, __heddle::Fetch kind, const std::array<double, 3>& at,
                                   double level, const TexelReader& read);

}  // namespace heddle
