// A launch as the wide engine is given it, and how it is to be tried.
#pragma once
#include <functional>

#include "base/gauge.h"
#include "exec/clusters.h"
#include "exec/launch_spec.h"
#include "math/textures.h"
#include "memory/memory.h"
#include "memory/page_record.h"
#include "order/releases.h"
#include "wide/division.h"

namespace heddle::wide {

inline constexpr std::uint32_t kLargestGroup = 1024;

struct Job {
  const LaunchSpec& spec;
  Memory& memory;
  Operations& operations;
  Operation& operation;
  Releases& releases;
  Gauge& gauge;
  bool leavesTraces;  // not all later work will follow it
  bool checks;
  bool isStressed;
  std::function<bool(const Site&, const Site&)> accepts;  // a race between these
  std::function<const Texture*(Bits handle)> texture;
  std::function<const Array*(Bits handle)> surface;
  std::uint64_t clock;  // in nanoseconds, at its start
  WideVariant variant;
  PageRecord* record = nullptr;  // if the launch may be repeated
  WideEntry* entry = nullptr;
  bool isShuffled = false;
  bool isSampled = false;  // a few of its blocks are left to threads, for the schedule to vary
  bool startsInOrder = false;
  bool hasFlags = false;
  const TokenRules& rules = spec.machine.rules();

  // The blocks that must all have begun before any can end: a cluster's, or those of a grid that synchronises.
  bool meetsGrid() const { return spec.cooperative && spec.kernel->wide->meetsGrid; }
  std::uint32_t groupSize() const { return meetsGrid() ? spec.blockCount() : spec.clusterSize(); }
  std::uint32_t groupCount() const { return spec.blockCount() / groupSize(); }
  // Of a launch whose groups are clusters.
  std::uint32_t groupOf(std::uint32_t block) const { return ClusterGrid{spec.grid, spec.cluster}.clusterOf(block); }
  std::uint32_t blockOf(std::uint32_t group, unsigned rank) const {
    return ClusterGrid{spec.grid, spec.cluster}.blockOf(group, rank);
  }
  // With the rest of its cluster.
  void leaveOut(std::uint32_t block, Division& division) const {
    for (unsigned rank = 0; rank < groupSize(); ++rank)
      division.remainder.blocks.try_emplace(blockOf(groupOf(block), rank));
  }
  bool hasPrimary() const { return !operation.prerequisites.empty(); }
  // Its pointers are among these.
  std::span<const Address> parameterWords() const {
    return {reinterpret_cast<const Address*>(spec.parameters.data()), spec.parameters.size() / sizeof(Address)};
  }
  // Only barriers and __syncwarp() order its threads, and all its races are the user's.
  bool isSimplyOrdered() const {
    return groupSize() == 1 && !hasPrimary() && !spec.machine.lockstep &&
           !spec.has(kOrdersAnything | kPolls | kUsesAsyncCopies | kUsesAsyncProxy | kUsesWarpgroups | kUsesClusters |
                     kOfTriton);
  }
  bool hasCompany() const { return leavesTraces || !spec.followsAll; }
  // With no schedule, weak memory gives the newest store.
  bool variesSchedule() const { return spec.machine.variesSchedule || (spec.machine.weak && !rules.hasEveryWideForm); }
  // The schedule is to vary all that it could change, so only what it cannot may run wide.
  bool keepsToThreads() const { return variesSchedule() && spec.machine.warpSeed == 0; }
  // A launch that is free of races, and for which this is false, gives the same bytes under every schedule that a
  // shuffle cannot stand for. Its atomics and its printf are looked at as they come.
  bool seesSchedule() const { return spec.kernel->wide->seesSchedule || (spec.has(kPolls) && !canShuffle()); }
  // Nothing else varies what wide code does in a fixed order.
  bool mustNotVary() const { return variesSchedule() && !isSampled; }
  // A search's own weak memory is left to the blocks and the schedules that run threads.
  bool mayReadStale() const { return spec.machine.weak && (!spec.machine.mildlyWeak || keepsToThreads()); }
  // Whether it can vary its atomics itself.
  bool canShuffle() const {
    return spec.machine.warpSeed != 0 && checks && groupSize() == 1 &&
           !spec.has(kHasAcceptedSites | kUsesAsyncCopies | kUsesWarpgroups);
  }
};

}  // namespace heddle::wide
