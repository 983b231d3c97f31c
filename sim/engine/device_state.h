// What cudaDeviceReset forgets.
#pragma once
#include <cuda_runtime_api.h>

#include <any>

#include "engine/handles.h"
#include "engine/streams.h"
#include "exec/launch_spec.h"

namespace heddle {

inline std::size_t bytesPerTexel(const cudaChannelFormatDesc& format) {
  return (format.x + format.y + format.z + format.w) / 8;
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

  bool yieldsFloats() const {
    return texels.format.f == cudaChannelFormatKindFloat || description.readMode == cudaReadModeNormalizedFloat;
  }
};

// A launch from device code that has not run.
struct NestedLaunch {
  LaunchSpec launch;
  cudaStream_t stream;
  std::uint64_t owner;  // the block or the thread, if each has a stream of this handle
};

struct DeviceState {
  cudaError_t stickyError = cudaSuccess;
  unsigned flags = 0;
  cudaFuncCache cachePreference = cudaFuncCachePreferNone;
  std::array<std::size_t, 7> limits{1024, 8650752, 8 << 20, 2, 2048, 64, 0};
  std::map<const Kernel*, std::size_t> dynamicSharedLimits;
  std::uint64_t nanoseconds = 0;
  Handles<Stream> streams;
  Handles<Event> events;
  Handles<Graph> graphs;
  Handles<Graph> executables;
  std::vector<std::shared_ptr<Graph>> captures;
  std::vector<NestedLaunch> nested;
  Handles<Array> arrays;
  Handles<Texture> textures;
  Handles<Array> surfaces;
  Handles<std::any> libraryObjects;
};

}  // namespace heddle
