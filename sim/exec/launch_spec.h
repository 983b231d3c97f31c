// All that fixes a launch.
#pragma once
#include <vector>

#include "abi/tables.h"
#include "base/ids.h"
#include "base/options.h"
#include "exec/remainder.h"
#include "memory/shared_layout.h"

namespace heddle {

// What every thread's stack must keep free for the simulator's own calls.
inline constexpr std::size_t kStackReserve = 64 << 10;
inline constexpr std::uint64_t kMostLocalMemory = 512 << 10;  // a GPU's, for each thread

struct LaunchSpec {
  const Kernel* kernel = nullptr;
  Dim grid{};
  Dim block{};
  std::uint32_t dynamicSharedSize = 0;
  bool cooperative = false;
  std::vector<unsigned char> parameters;
  std::vector<Variable*> shared;
  std::uint32_t features = 0;   // the kernel's, and those of what it may call in other modules
  std::uint32_t residency = 0;  // how many of its blocks the device holds at once
  std::size_t stackSize = 0;
  std::size_t largestFrame = 0;  // of any function that it may call

  Machine machine;
  std::uint32_t device = 0;
  bool isChecked = true;
  bool probes = false;
  std::uint32_t featuresBeside = 0;  // of the launches that it may not follow
  bool followsAll = true;            // all work that has begun is over, and ordered before it
  std::uint32_t serial = 0;          // how many launches of the run began before it
  std::uint64_t blocksBefore = 0;    // and how many blocks they had

  std::uint32_t peers = 0;  // a bit for each other device whose memory it may use
  Dim cluster{1, 1, 1};
  bool clusterIsGiven = false;
  Address context = 0;
  std::uint64_t moment = 0;  // how many operations were issued before it
  void (*deferredEntry)() = nullptr;
  Remainder remainder;       // with no blocks, all are to run
  bool isContended = false;  // wide code has left it to the schedule to vary how its blocks come between each other

  bool has(std::uint32_t anyOf) const { return (features & anyOf) != 0; }
  std::uint32_t blockCount() const { return static_cast<std::uint32_t>(volume(grid)); }

  std::uint32_t clusterSize() const { return static_cast<std::uint32_t>(volume(cluster)); }
  bool hasClusters() const { return clusterSize() > 1 || has(kUsesClusters); }
  // Only a tensor copy needs more alignment than dynamic shared memory always has.
  std::uint32_t dynamicSkew() const { return has(kUsesAsyncProxy) ? SharedLayout::skewOnGpu(shared) : 0; }
  // More than a block's own threads may use its shared memory, so its barriers settle nothing there.
  bool hasPeersOrProxy() const { return clusterSize() > 1 || has(kUsesAsyncProxy); }
};

}  // namespace heddle
