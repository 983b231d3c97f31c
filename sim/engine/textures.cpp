// Surfaces, and texture fetches as the Programming Guide's appendix on texture fetching defines them.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "abi/atomic_ops.h"
#include "abi/hooks.h"
#include "engine/kernel_run.h"
#include "math/formats.h"

using namespace heddle;
using __heddle::Fetch;

namespace {

using Texel = std::array<double, 4>;

Texel load(const Site& site, const Texture& texture, const std::array<std::int64_t, 3>& at) {
  KernelRun& launch = KernelRun::current();
  const auto& [base, format, extent, pitch, asked, flags] = texture.texels;
  const std::size_t size = bytesPerTexel(format);
  const Access access = launch.accessFor(
      site, Action::Read, base + (at[2] * extent.height + at[1]) * pitch + at[0] * size, size, kReadOnly);
  const unsigned char* bytes = access.bytes;
  launch.fetched().origin = std::max(launch.fetched().origin, computed(access.read.origin));
  const bool isSigned = format.f == cudaChannelFormatKindSigned;
  const std::size_t width = format.x / 8;
  Texel texel{};
  for (std::size_t i = 0; bytes != nullptr && i * width < size; ++i) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, bytes + i * width, width);
    if (format.f == cudaChannelFormatKindFloat) {
      texel[i] = __heddle_sim_widen(bits, width == 2 ? Type::F16 : Type::F32);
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

Texel sample(const Site& site, const Texture& texture, unsigned axes, const std::array<double, 3>& position,
             std::int64_t layer) {
  const cudaTextureDesc& description = texture.description;
  const std::array sizes{texture.texels.extent.width, texture.texels.extent.height, texture.texels.extent.depth};
  Texel sum{};
  for (unsigned corner = 0; corner < 1U << axes; ++corner) {
    std::array<std::int64_t, 3> at{0, 0, std::clamp<std::int64_t>(layer, 0, static_cast<std::int64_t>(sizes[2]) - 1)};
    double weight = 1;
    for (unsigned axis = 0; axis < axes; ++axis) {
      double x = std::fmin(std::fmax(position[axis], -1e9), 1e9) *
                 (description.normalizedCoords != 0 ? static_cast<double>(sizes[axis]) : 1);
      x = description.filterMode == cudaFilterModeLinear ? std::floor((x - 0.5) * 256 + 0.5) / 256
                                                         : std::floor(x);  // weights have 8 bits
      const unsigned upper = corner >> axis & 1;
      weight *= upper != 0 ? x - std::floor(x) : 1 - (x - std::floor(x));
      at[axis] = wrap(static_cast<std::int64_t>(std::floor(x)) + upper, static_cast<std::int64_t>(sizes[axis]),
                      description.addressMode[axis], description.normalizedCoords != 0);
    }
    if (weight == 0) continue;
    const float* border = description.borderColor;
    const Texel texel =
        std::ranges::min(at) < 0 ? Texel{border[0], border[1], border[2], border[3]} : load(site, texture, at);
    for (unsigned i = 0; i < 4; ++i) sum[i] += weight * texel[i];
  }
  return sum;
}

// One component of each of the four texels that bilinear filtering would blend, anticlockwise from the lower left.
Texel gather(const Site& site, Texture texture, double x, double y, unsigned component) {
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
        sample(site, texture, 2, {centre(x, width, (i + 1) / 2 % 2), centre(y, height, 1 - i / 2)}, 0)[component % 4];
  return gathered;
}

Texel fetch(const Site& site, const Texture& texture, Fetch kind, const std::array<double, 3>& at) {
  const auto [x, y, z] = at;
  if (kind == Fetch::Gather2D) return gather(site, texture, x, y, static_cast<unsigned>(z));
  if (kind == Fetch::Linear)
    return x >= 0 && x < static_cast<double>(texture.texels.extent.width)
               ? load(site, texture, {static_cast<std::int64_t>(x), 0, 0})
               : Texel{};
  if (kind == Fetch::Cubemap) {
    Texture face = texture;
    face.description.normalizedCoords = 1;
    std::ranges::fill(face.description.addressMode, cudaAddressModeClamp);
    return sample(site, face, 2, {x, y, 0}, static_cast<std::int64_t>(z));
  }
  // The hardware takes a line for a plane's first row, so filtering blends it with the border above.
  const unsigned axes = kind == Fetch::Plain3D ? 3 : kind == Fetch::Layered1D ? 1 : 2;
  return sample(site, texture, axes, at,
                static_cast<std::int64_t>(kind == Fetch::Layered1D   ? y
                                          : kind == Fetch::Layered2D ? z
                                                                     : 0));
}

Texel fetchAt(double level, const Site& site, const Texture& texture, Fetch kind, const std::array<double, 3>& at) {
  const cudaTextureDesc& description = texture.description;
  level = std::fmin(std::fmax(level + description.mipmapLevelBias, description.minMipmapLevelClamp),
                    description.maxMipmapLevelClamp);
  level = std::clamp<double>(level, 0, static_cast<double>(texture.levels.size() - 1));
  level =
      description.mipmapFilterMode == cudaFilterModeLinear ? std::floor(level * 256) / 256 : std::floor(level + 0.5);
  const auto from = [&](double which) {
    return fetch(site, {texture.levels[static_cast<std::size_t>(which)], description}, kind, at);
  };
  Texel texel = from(level);
  if (const double weight = level - std::floor(level); weight != 0) {
    const Texel smaller = from(level + 1);
    for (unsigned i = 0; i < 4; ++i) texel[i] += weight * (smaller[i] - texel[i]);
  }
  return texel;
}

}  // namespace

double __heddle::__heddle_sim_texture_level(Bits handle, double x, double y, double z) {
  const Texture* texture = KernelRun::current().device().state().textures.find(handle).get();
  if (texture == nullptr) return 0;  // the fetch reports it
  const auto& [width, height, depth] = texture->texels.extent;
  return static_cast<float>(std::log2(std::hypot(x * 1.0L * width, y * 1.0L * height, z * 1.0L * depth)));
}

void __heddle::__heddle_sim_texture(const Site* site, Bits handle, Fetch kind, double x, double y, double z,
                                    double level) {
  KernelRun& launch = KernelRun::current();
  Launch::step();
  launch.mayPreempt(site, {0, 1});
  const Texture* texture = launch.device().state().textures.find(handle).get();
  if (texture == nullptr) {
    launch.report(Kind::InvalidPointer, *site,
                  "fetch from a texture object that was never created, or has been destroyed");
    launch.fault(Fault::IllegalAddress);
  }
  launch.fetched().origin = 0;
  const Texel texel = texture->levels.empty() ? fetch(*site, *texture, kind, {x, y, z})
                                              : fetchAt(level, *site, *texture, kind, {x, y, z});
  for (unsigned i = 0; i < 4; ++i) {
    launch.fetched().components[i] = texture->yieldsFloats()
                                         ? std::bit_cast<unsigned>(static_cast<float>(texel[i]))
                                         : static_cast<unsigned>(static_cast<std::int64_t>(texel[i]));
  }
}

void* __heddle::__heddle_sim_surface(const Site* site, Bits handle, int x, int y, int z, unsigned size, unsigned mode) {
  KernelRun& launch = KernelRun::current();
  const Array* array = launch.device().state().surfaces.find(handle).get();
  if (array == nullptr) {
    launch.report(Kind::InvalidPointer, *site, "use of a surface object that was never created, or has been destroyed");
    launch.fault(Fault::IllegalAddress);
  }
  const auto within = [](std::int64_t at, std::size_t last) {
    return std::min<std::size_t>(std::max<std::int64_t>(at, 0), last);
  };
  const std::array at{within(x, array->pitch - size), within(y, array->extent.height - 1),
                      within(z, array->extent.depth - 1)};
  if (mode == cudaBoundaryModeClamp ||
      std::ranges::equal(at, std::array{x, y, z}, [](auto a, auto b) { return std::cmp_equal(a, b); }))
    return pointerTo(array->base + (at[2] * array->extent.height + at[1]) * array->pitch + at[0]);
  if (mode == cudaBoundaryModeZero) return nullptr;
  launch.report(Kind::OutOfBounds, *site,
                fmt::format("access at ({}, {}, {}) of a surface of {} bytes by {} by {}", x, y, z, array->pitch,
                            array->extent.height, array->extent.depth),
                "a surface's first coordinate counts bytes");
  launch.fault(Fault::IllegalAddress);
}

unsigned __heddle::__heddle_sim_texel(unsigned component) {
  const auto& [components, origin] = KernelRun::current().fetched();
  __heddle_running.carried[0] = {origin != 0 ? ~0U : 0, origin};
  return components[component % 4];
}
