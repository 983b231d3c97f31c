// All that a program has made and set through CUDA in one run: for each device, for each context, and in common.
// heddle::run works on a copy and puts the original back, so nothing here outlives it.
#pragma once
#include <cuda_runtime_api.h>

#include <any>
#include <typeindex>

#include "agents/streams.h"
#include "devices/handles.h"
#include "exec/launch_spec.h"
#include "math/textures.h"
#include "memory/allocations.h"

namespace heddle {

struct Mipmap {
  std::vector<cudaArray_t> levels;
};

struct Surface : Array {
  cudaResourceDesc resource;
};

// Where a pool's memory lies.
struct Home {
  MemoryKind kind = MemoryKind::Device;
  std::uint32_t device = 0;
  friend auto operator<=>(const Home&, const Home&) = default;
};

struct Pool {
  Home home;
  bool isDefault = false;
  std::shared_ptr<std::uint32_t> grants = std::make_shared<std::uint32_t>();  // a bit for each device that may use it
  std::size_t limit = 0;                                                      // 0 if there is none
  std::array<std::uint64_t, cudaMemPoolAttrUsedMemHigh + 1> attributes{0, 1, 1, 1};
};

// What a conditional node tests.
struct Condition {
  unsigned value = 0;
  unsigned start = 0;
  bool resets = false;              // to `start`, at each launch
  std::vector<cudaGraph_t> bodies;  // of the one node that may test it
};

// Its owner's function is called when the last reference goes.
struct UserObject {
  cudaHostNodeParams destructor;
  std::uint64_t references;
};

// What a context has of its own.
struct Limits {
  std::array<std::size_t, 7> values{1024, 8650752, 8 << 20, 2, 2048, 64, 0};
  std::uint32_t featuresUsed = 0;  // by the kernels that it has launched
};

// What a program has set for a kernel on one device.
struct KernelSettings {
  std::optional<std::size_t> dynamicShared;
  std::optional<Dim> clusterShape;
  bool allowsLargeClusters = false;
};

// A kernel that the program has loaded.
struct LoadedKernel {
  Address module;
  Address context;  // 0 for a library's, which runs in any
};

// A reset makes a new one.
struct DeviceState {
  cudaError_t stickyError = cudaSuccess;
  unsigned flags = 0;
  cudaFuncCache cachePreference = cudaFuncCachePreferNone;
  std::uint32_t peers = 0;  // a bit for each other device whose memory it may use
  std::map<const Kernel*, KernelSettings> kernelSettings;
};

struct Execution {
  KernelSettings settingsOf(const Kernel& kernel, std::uint32_t device) const {
    const auto known = devices[device].kernelSettings.find(&kernel);
    return known != devices[device].kernelSettings.end() ? known->second : KernelSettings{};
  }

  bool anyHasFailed() const { return std::ranges::any_of(devices, &DeviceState::stickyError); }

  // What a layer above keeps here, so that it too starts afresh with each run.
  template <class Part>
  Part& part() {
    std::any& own = parts[typeid(Part)];
    return own.has_value() ? std::any_cast<Part&>(own) : own.emplace<Part>();
  }

  std::array<DeviceState, kMostDevices> devices;
  std::uint32_t devicesOfRuntime = 0;  // a bit for each whose primary context the runtime has used
  std::map<Address, Limits> limits;    // by context
  std::uint64_t nanoseconds = 0;
  std::uint32_t unsettledFeatures = 0;  // of the launches since the last that followed all others
  Handles<UserObject> userObjects;
  Handles<Stream> streams;
  Handles<Event> events;
  Handles<Graph> graphs;
  Handles<Graph> executables;
  std::vector<std::shared_ptr<Graph>> captures;
  Handles<Condition> conditions;
  Handles<Pool> pools;
  std::map<Home, cudaMemPool_t> defaultPools;
  std::map<Home, cudaMemPool_t> currentPools;
  std::shared_ptr<Pool> graphPool = std::make_shared<Pool>();
  std::map<Address, std::shared_ptr<Pool>> pooled;  // by allocation
  std::map<Address, std::weak_ptr<GraphMemory>> graphMemory;
  std::set<std::shared_ptr<GraphMemory>> liveGraphMemory;  // as of the calls made so far
  Handles<Mipmap> mipmaps;
  Handles<Array> arrays;
  Handles<Texture> textures;
  Handles<Surface> surfaces;
  Handles<std::any> libraryObjects;

  // These two outlast a reset.
  std::map<const Kernel*, LoadedKernel> loadedKernels;
  std::map<std::type_index, std::any> parts;
};

}  // namespace heddle
