// One attempt to run a launch wide: what its workers share, and how it is kept or undone.
#pragma once
#include <atomic>
#include <deque>
#include <functional>
#include <mutex>
#include <set>

#include "base/gauge.h"
#include "base/thread_pool.h"
#include "exec/bulk_sites.h"
#include "exec/clusters.h"
#include "exec/launch_spec.h"
#include "math/textures.h"
#include "memory/memory.h"
#include "memory/page_record.h"
#include "order/operations.h"
#include "wide/arena.h"
#include "wide/division.h"
#include "wide/regions.h"
#include "wide/shuffle.h"
#include "wide/unset.h"

namespace heddle::wide {

// Where bets have been lost. It only changes how fast a launch runs.
struct Precautions {
  static constexpr std::uint32_t kEveryBlock = ~0U;

  // The sites that leave tags in shared memory, and in which block. A second block stands for all.
  std::map<std::uint32_t, std::uint32_t> sites;
  // Likewise in global memory, and the sites whose every region is such a one.
  std::set<Address> regions;
  std::set<std::uint32_t> sitesOfRegions;
  std::set<const Variable*> exposed;  // to other blocks of a cluster
  bool betweenBarriers = false;       // a block's atomics wait until all earlier blocks have passed a further barrier
  bool inTurn = false;                // a block's atomics wait until all earlier blocks have ended
  bool clocks = false;                // tags alone have not shown that it is free of races
  bool allShared = false;             // every access to shared memory leaves a tag

  friend bool operator==(const Precautions&, const Precautions&) = default;
};

// The later access of a race whose lines the user accepts.
struct AcceptedRace {
  const Site* site;
  const Variable* shared;  // if it is one, the address is an offset
  Address address;
  std::uint32_t block;
  std::uint32_t rank;
};

inline constexpr std::uint32_t kLargestGroup = 1024;

struct Job {
  const LaunchSpec& spec;
  Memory& memory;
  Operations& operations;
  Operation& operation;
  Gauge& gauge;
  bool leavesTraces;  // not all later work will follow it
  bool checks;
  std::function<bool(const Site&, const Site&)> accepts;  // a race between these
  std::function<const Texture*(Bits handle)> texture;
  std::function<const Array*(Bits handle)> surface;
  std::uint64_t clock;  // in nanoseconds, at its start
  WideVariant variant;
  PageRecord* record = nullptr;  // if the launch may be repeated
  WideEntry* entry = nullptr;
  bool isShuffled = false;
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
  // Other schedules are being tried, so it may run wide only if none of them could change what it does.
  bool mustNotVary() const { return spec.machine.variesSchedule || spec.machine.weak; }
  // Or else if it can vary its atomics itself.
  bool canShuffle() const {
    return spec.machine.warpSeed != 0 && checks && groupSize() == 1 &&
           !spec.has(kHasAcceptedSites | kUsesAsyncCopies | kUsesWarpgroups);
  }
};

class Attempt {
 public:
  // With a division, it has one worker and goes on after a doubt that concerns one block.
  Attempt(const Job& job, Precautions& precautions, ThreadPool& pool, unsigned workers, std::optional<Division> given);
  unsigned workers() const { return workers_; }
  // Runs the task for each worker.
  void run(const std::function<void(unsigned)>& task) { shuffle ? shuffle->run(task) : pool_.run(workers_, task); }

  // For workers, which may call these at the same time.
  // The next blocks to run, or groups of them. There are none once the attempt has failed.
  std::pair<std::uint32_t, std::uint32_t> takeBlocks(unsigned worker);
  bool isShared() const { return workers_ > 1; }
  bool takesTurns() const { return isShared() && !shuffle; }
  // Whether a block's atomics may come before earlier blocks have ended.
  bool overlaps() const { return takesTurns() && stride_ == 1 && !precautions.inTurn; }
  // The part of an allocation that kernels may use at this address. Its size is 0 if there is none.
  Region regionAt(Address address, Arena& arena);
  // Whether all atomics on the variable or the allocation that starts here have had this size, or this operation and
  // type.
  bool agreesOnSize(Address start, unsigned size);
  bool agreesOnOperation(Address start, const Site& site);
  // False if the page cannot leave its cells.
  bool open(PageState& page, const Region& region, std::uint32_t number, Arena& arena);
  static void save(PageState& page, Arena& arena);
  const char* literalAt(Address address);
  const Site& derivedRead(const Site& call, std::uint16_t flags);
  const Site& siteOf(const BulkCopy& copy, bool writes);
  void doubt(const Doubt& doubt);
  void startAgain(const Precautions& more);
  void beginSigning(const Doubt& doubt);
  // Leaves a block out of the next attempt.
  void setAside(std::uint32_t block, std::uint32_t running);
  // False if the group is not to run wide.
  bool admits(std::uint32_t group);
  bool hasFailed() const { return failed_.load(std::memory_order_relaxed); }

  // Once they have all stopped.
  void gatherPages();
  void compareWorkers();
  enum class End : std::uint8_t { Clean, Doubted, NeedsPrecautions, LeavesMore };
  End end() const { return hasFailed() ? end_ : firstAside_ ? End::LeavesMore : End::Clean; }
  const std::optional<Doubt>& firstDoubt() const { return doubt_; }
  void undo();
  void commit();

  const Job& job;
  const Precautions precautions;
  std::optional<Shuffle> shuffle;
  Turns turns;
  UnsetSources unsetSources;
  std::optional<Division> division;
  std::atomic<std::uint64_t> printed = 0;  // bytes
  std::atomic<bool> waitedFirst = false;   // as in an Operation
  const bool leavesTraces = job.leavesTraces || division;

 private:
  void fail(End end);
  void markForeign(PageState& page, Arena& arena) const;
  void forEachPage(const std::function<void(const OpenPage&)>& visit);

  Precautions& nextPrecautions_;
  ThreadPool& pool_;
  const unsigned workers_;
  std::uint32_t stride_ = 1;  // how many blocks a worker takes at once
  std::atomic<bool> failed_ = false;
  End end_ = End::Clean;
  std::optional<Doubt> doubt_;
  std::optional<std::uint32_t> firstAside_;  // the group that was running
  alignas(64) std::atomic<std::uint64_t> nextBlock_ = 0;
  alignas(64) SpinLock lock_;
  // Workers open pages all the time, so those have many locks.
  struct alignas(64) Stripe {
    SpinLock lock;
    OpenPage* last = nullptr;
  };
  std::array<Stripe, 31> stripes_;
  std::vector<OpenPage*> pages_;
  std::vector<Address> seams_;
  std::map<Address, OpenPage**> opened_;  // by region
  std::map<Address, unsigned> atomicSizes_;
  std::map<Address, std::pair<AtomicOp, Type>> atomicOperations_;
};

}  // namespace heddle::wide
