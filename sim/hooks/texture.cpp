// The hooks for textures and surfaces.
#include <fmt/format.h>

#include <cmath>

#include "abi/hooks.h"
#include "devices/kernel_run.h"
#include "math/textures.h"

using namespace heddle;

double __heddle::__heddle_sim_texture_level(Bits handle, double x, double y, double z) {
  const Texture* texture = KernelRun::current().device().execution().textures.find(handle).get();
  if (texture == nullptr) return 0;  // the fetch reports it
  const auto& [width, height, depth] = texture->texels.extent;
  return static_cast<float>(std::log2(std::hypot(x * 1.0L * width, y * 1.0L * height, z * 1.0L * depth)));
}

void __heddle::__heddle_sim_texture(const Site* site, Bits handle, __heddle::Fetch kind, double x, double y, double z,
                                    double level) {
  KernelRun& launch = KernelRun::current();
  Launch::step();
  launch.mayPreempt(site, {0, 1});
  const Texture* texture = launch.device().execution().textures.find(handle).get();
  if (texture == nullptr) {
    launch.report(Kind::InvalidPointer, *site,
                  "fetch from a texture object that was never created, or has been destroyed");
    launch.fault(Fault::IllegalAddress);
  }
  launch.fetched().origin = 0;
  launch.fetched().components = fetchTexel(*texture, kind, {x, y, z}, level, [&](Address address, std::uint32_t size) {
    const Access access = launch.accessFor(*site, Action::Read, address, size, kReadOnly);
    launch.fetched().origin = std::max(launch.fetched().origin, computed(access.read.origin));
    return access.bytes;
  });
}

void* __heddle::__heddle_sim_surface(const Site* site, Bits handle, int x, int y, int z, unsigned size, unsigned mode) {
  KernelRun& launch = KernelRun::current();
  const Array* array = launch.device().execution().surfaces.find(handle).get();
  if (array == nullptr) {
    launch.report(Kind::InvalidPointer, *site, "use of a surface object that was never created, or has been destroyed");
    launch.fault(Fault::IllegalAddress);
  }
  if (const std::optional<Address> place = placeInSurface(*array, {x, y, z}, size, mode)) return pointerTo(*place);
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
