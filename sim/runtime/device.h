// The simulated device: its memory, its checks, its streams, and the state that the runtime API keeps.
#pragma once
#include <cuda_runtime_api.h>

#include <mutex>

#include "check/bounds.h"
#include "check/initialisation.h"
#include "check/synchronisation.h"
#include "runtime/async_copies.h"
#include "runtime/handles.h"
#include "runtime/modules.h"
#include "runtime/run_context.h"
#include "runtime/streams.h"

namespace heddle {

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

// What cudaDeviceReset forgets.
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
  Handles<Array> arrays;
  Handles<Texture> textures;
};

class Device {
 public:
  // There is one for each process, because its memory lies at fixed addresses.
  static Device& instance() { return only_ != nullptr ? *only_ : create(); }

  void follow(RunContext& context);
  // Runs all waiting work, and orders the host after it.
  void drain();
  // Lets the host go on after a hang or a fault.
  void recover();
  void flushOutput();
  void execute(Launch launch);
  std::uint64_t memorySize() const { return run->plan.memory << 20; }
  std::uint64_t memoryUsed() const;

  void reportHostDereference(Address address, const HostStack& stack);
  void hostAccess(Address address, std::uint64_t size, std::uint32_t flags, const void* frame);

  // Copies and fills, as the running operation. A range lies within one allocation, or outside the windows.
  void copy(Address target, Address origin, std::uint64_t size);
  void fill(Address to, int value, std::uint64_t size);
  void claim(Address to, std::uint64_t size) { markWritten(to, size, nullptr); }

  // The check of an access by the running thread. Returns where to carry it out, or null.
  unsigned char* access(const Site& site, Address address, std::uint32_t size, const void* value, std::uint32_t& unset,
                        bool pending = false);
  [[noreturn]] void fault(cudaError_t error);

  std::recursive_mutex mutex;
  Allocations allocations;
  Shadow shadow;
  SiteTable sites;
  Operations operations;
  Atlas atlas{allocations};
  Ordering ordering{operations};
  Callers callers;
  Races races{shadow, operations, ordering, sites, atlas, callers};
  Bounds bounds{shadow, atlas};
  Initialisation initialisation{races, atlas};
  Synchronisation synchronisation;
  AsyncCopies asyncCopies{*this};
  Modules modules{allocations, sites};
  Streams streams{operations};
  DeviceState state;
  RunContext* run = nullptr;
  Grid* grid = nullptr;  // while a kernel runs
  std::string output;    // of device printf, until the host synchronises

  Time restartTimesAt = kLastTime / 2;

 private:
  static Device& create();
  void afterRunning();
  void restartTimes();
  void markWritten(Address to, std::uint64_t size, const unsigned char* bytes);
  bool isPlainlyInitialised(Address address, std::uint64_t size);

  static Device* only_;
  BlockPool blocks_;
};

// A fresh device for as long as it lives. Allocations and handles from outside stay valid.
class DeviceScope {
 public:
  explicit DeviceScope(RunContext& context);
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;
  ~DeviceScope();

 private:
  Device& device_ = Device::instance();
  RunContext& outer_;
  DeviceState outerState_;
  cudaError_t outerError_;
};

// What cudaGetLastError returns in this host thread.
cudaError_t& lastError();

}  // namespace heddle
