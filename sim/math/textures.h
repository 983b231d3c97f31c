// Texture fetches as the Programming Guide's appendix on texture fetching defines them.
#pragma once
#include <cuda_runtime_api.h>

#include <cfloat>
#include <cmath>
#include <functional>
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
