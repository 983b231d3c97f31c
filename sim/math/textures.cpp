#include "math/textures.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "abi/atomic_ops.h"
#include "abi/hooks.h"
#include "math/formats.h"

namespace heddle {
namespace {

using __heddle::Fetch;
using Texel = std::array<double, 4>;

Texel load(const TexelReader& read, const Texture& texture, const std::array<std::int64_t, 3>& at) {
  const auto& [base, format, extent, pitch, asked, flags] = texture.texels;
  const std::size_t size = bytesPerTexel(format);
  const unsigned char* bytes = read(base + (at[2] * extent.height + at[1]) * pitch + at[0] * size, size);
  const bool isSigned = format.f == cudaChannelFormatKindSigned;
  const std::size_t width = format.x / 8;
  Texel texel{};
  for (std::size_t i = 0; bytes != nullptr && i * width < size; ++i) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, bytes + i * width, width);
    if (format.f == cudaChannelFormatKindFloat) {
      texel[i] =
          width == 2 ? __heddle_sim_widen(bits, Type::F16) : std::bit_cast<float>(static_cast<std::uint32_t>(bits));
      continue;
    }
    const Type type = width == 1 ? Type::S8 : width == 2 ? Type::S16 : Type::S32;
    texel[i] = isSigned ? static_cast<double>(signExtend(bits, type)) : static_cast<double>(bits);
    if (texture.yieldsFloats())
      texel[i] = std::max(-1.0, texel[i] / static_cast<double>(maskOf(type) >> (isSigned ? 1 : 0)));
    if (texture.description.sRGB != 0 && texture.yieldsFloats() && width == 1 && !isSigned && i < 3)
      texel[i] =
          texel[i] <= 0.04045 ? texel[i] / 12.92 : static_cast<float>(std::pow((texel[i] + 0.055L) / 1.055L, 2.4L));
  }
  return texel;
}

// Negative for the border.
std::int64_t wrap(std::int64_t index, std::int64_t size, cudaTextureAddressMode mode, bool normalised) {
  if (mode == cudaAddressModeBorder) return index < size ? index : -1;
  if (mode == cudaAddressModeClamp || !normalised) return std::clamp<std::int64_t>(index, 0, size - 1);
  const std::int64_t folded = (index % (2 * size) + 2 * size) % (2 * size);
  return mode == cudaAddressModeWrap || folded < size ? folded % size : 2 * size - 1 - folded;
}

Texel sample(const TexelReader& read, const Texture& texture, unsigned axes, const std::array<double, 3>& position,
             std::int64_t layer) {
  const cudaTextureDesc& description = texture.description;
  const std::array sizes{texture.texels.extent.width, texture.texels.extent.height, texture.texels.extent.depth};
  const bool blends = description.filterMode == cudaFilterModeLinear;
  std::array<double, 3> fractions{};
  std::array<std::array<std::int64_t, 2>, 3> sides{};
  sides[2].fill(std::clamp<std::int64_t>(layer, 0, static_cast<std::int64_t>(sizes[2]) - 1));
  for (unsigned axis = 0; axis < axes; ++axis) {
    double x = (position[axis] > -kFarthestTexel ? std::min(position[axis], kFarthestTexel) : -kFarthestTexel) *
               (description.normalizedCoords != 0 ? static_cast<double>(sizes[axis]) : 1);
    if (blends) x = std::floor((x - 0.5) * kWeightSteps + 0.5) / kWeightSteps;
    const double lower = std::floor(x);
    fractions[axis] = blends ? x - lower : 0;
    for (unsigned upper = 0; upper < (blends ? 2U : 1U); ++upper)
      sides[axis][upper] = wrap(static_cast<std::int64_t>(lower) + upper, static_cast<std::int64_t>(sizes[axis]),
                                description.addressMode[axis], description.normalizedCoords != 0);
  }
  Texel sum{};
  for (unsigned corner = 0; corner < (blends ? 1U << axes : 1); ++corner) {
    const std::array at{sides[0][corner & 1], sides[1][corner >> 1 & 1], sides[2][corner >> 2]};
    double weight = 1;
    for (unsigned axis = 0; axis < axes; ++axis)
      weight *= (corner >> axis & 1) != 0 ? fractions[axis] : 1 - fractions[axis];
    if (weight == 0) continue;
    const float* border = description.borderColor;
    Texel texel =
        std::ranges::min(at) < 0 ? Texel{border[0], border[1], border[2], border[3]} : load(read, texture, at);
    if (blends) std::ranges::transform(texel, texel.begin(), asFiltered<double>);
    if (weight == 1) return texel;
    for (unsigned i = 0; i < 4; ++i) sum[i] += weight * texel[i];
  }
  return sum;
}

// One component of each of the four texels that bilinear filtering would blend, anticlockwise from the lower left.
Texel gather(const TexelReader& read, Texture texture, double x, double y, unsigned component) {
  const bool normalised = texture.description.normalizedCoords != 0;
  const double width = normalised ? static_cast<double>(texture.texels.extent.width) : 1;
  const double height = normalised ? static_cast<double>(texture.texels.extent.height) : 1;
  const auto centre = [](double at, double size, int step) {
    return (std::floor(std::floor((at * size - 0.5) * 256 + 0.5) / 256) + step + 0.5) / size;
  };
  texture.description.filterMode = cudaFilterModePoint;
  Texel gathered{};
  for (int i = 0; i < 4; ++i)
    gathered[i] =
        sample(read, texture, 2, {centre(x, width, (i + 1) / 2 % 2), centre(y, height, 1 - i / 2)}, 0)[component % 4];
  return gathered;
}

Texel fetch(const TexelReader& read, const Texture& texture, Fetch kind, const std::array<double, 3>& at) {
  const auto [x, y, z] = at;
  if (kind == Fetch::Gather2D) return gather(read, texture, x, y, static_cast<unsigned>(z));
  if (kind == Fetch::Linear)
    return x >= 0 && x < static_cast<double>(texture.texels.extent.width)
               ? load(read, texture, {static_cast<std::int64_t>(x), 0, 0})
               : Texel{};
  if (kind == Fetch::Cubemap) {
    Texture face = texture;
    face.description.normalizedCoords = 1;
    std::ranges::fill(face.description.addressMode, cudaAddressModeClamp);
    return sample(read, face, 2, {x, y, 0}, static_cast<std::int64_t>(z));
  }
  // The hardware takes a line for a plane's first row, so filtering blends it with the border above.
  const unsigned axes = kind == Fetch::Plain3D ? 3 : kind == Fetch::Layered1D ? 1 : 2;
  return sample(read, texture, axes, at,
                static_cast<std::int64_t>(kind == Fetch::Layered1D   ? y
                                          : kind == Fetch::Layered2D ? z
                                                                     : 0));
}

Texel fetchAt(double level, const TexelReader& read, const Texture& texture, Fetch kind,
              const std::array<double, 3>& at) {
  const cudaTextureDesc& description = texture.description;
  level = std::fmin(std::fmax(level + description.mipmapLevelBias, description.minMipmapLevelClamp),
                    description.maxMipmapLevelClamp);
  level = std::clamp<double>(level, 0, static_cast<double>(texture.levels.size() - 1));
  level =
      description.mipmapFilterMode == cudaFilterModeLinear ? std::floor(level * 256) / 256 : std::floor(level + 0.5);
  const auto from = [&](double which) {
    return fetch(read, {texture.levels[static_cast<std::size_t>(which)], description}, kind, at);
  };
  Texel texel = from(level);
  if (const double weight = level - std::floor(level); weight != 0) {
    const Texel smaller = from(level + 1);
    for (unsigned i = 0; i < 4; ++i) texel[i] += weight * (smaller[i] - texel[i]);
  }
  return texel;
}

}  // namespace

std::array<unsigned, 4> fetchTexel(const Texture& texture, Fetch kind, const std::array<double, 3>& at, double level,
                                   const TexelReader& read) {
  const Texel texel = texture.levels.empty() ? fetch(read, texture, kind, at) : fetchAt(level, read, texture, kind, at);
  std::array<unsigned, 4> components{};
  for (unsigned i = 0; i < 4; ++i) {
    components[i] = texture.yieldsFloats() ? std::bit_cast<unsigned>(static_cast<float>(texel[i]))
                                           : static_cast<unsigned>(static_cast<std::int64_t>(texel[i]));
  }
  return components;
}

}  // namespace heddle
