// One attempt to run a launch wide: what its workers share, and how it is kept or undone.
#pragma once
#include <atomic>
#include <deque>
#include <functional>
#include <mutex>
#include <set>

#include "base/thread_pool.h"
#include "wide/arena.h"
#include "wide/job.h"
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

class Attempt {
 public:
  // With a division or an access log it has one worker. With a division, it goes on after a doubt about one block.
  Attempt(const Job& job, Precautions& precautions, ThreadPool& pool, unsigned workers, std::optional<Division> given);
  unsigned workers() const { return turns.workers(); }
  // Runs the task for each worker.
  void run(const std::function<void(unsigned)>& task) { shuffle ? shuffle->run(task) : pool_.run(workers(), task); }

  // For workers, which may call these at the same time.
  // The next blocks to run, or groups of them. There are none once the attempt has failed.
  std::pair<std::uint32_t, std::uint32_t> takeBlocks(unsigned worker);
  bool isShared() const { return workers() > 1; }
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
  // For the tables of allocations and of sites.
  template <class Use>
  decltype(auto) withMemory(Use use) {
    const std::scoped_lock locked(lock_);
    return use(job.memory);
  }
  void doubt(const Doubt& doubt);
  void startAgain(const Precautions& more);
  // After a change to its division.
  void divideAgain(const Doubt& doubt);
  // Leaves a block out of the next attempt.
  void setAside(std::uint32_t block);
  // False if the group is not to run wide.
  bool admits(std::uint32_t group);
  bool hasFailed() const { return failed_.load(std::memory_order_relaxed); }

  // Once they have all stopped.
  void gatherPages();
  void compareWorkers();
  enum class End : std::uint8_t { Clean, Doubted, NeedsPrecautions, LeavesMore };
  End end() const { return hasFailed() ? end_ : firstAside_ ? End::LeavesMore : End::Clean; }
  const std::optional<Doubt>& firstDoubt() const { return doubt_; }
  void giveUp(const Doubt& doubt) { doubt_ = doubt, fail(End::Doubted); }
  void undo();
  void commit();

  const Job& job;
  const Precautions precautions;
  std::optional<Division> division;
  const bool leavesTraces = job.leavesTraces || division;
  const bool logsAccesses = leavesTraces && job.hasFlags;
  std::optional<Shuffle> shuffle;
  Turns turns;
  UnsetSources unsetSources;
  std::atomic<std::uint64_t> printed = 0;  // bytes
  std::atomic<bool> waitedFirst = false;   // as in an Operation

 private:
  bool needsOneWorker() const { return division || logsAccesses; }
  void fail(End end);
  void markForeign(PageState& page, Arena& arena) const;
  void forEachPage(const std::function<void(const OpenPage&)>& visit);

  Precautions& nextPrecautions_;
  ThreadPool& pool_;
  std::uint32_t stride_ = 1;  // how many blocks a worker takes at once
  std::atomic<bool> failed_ = false;
  End end_ = End::Clean;
  std::optional<Doubt> doubt_;
  std::uint32_t begun_ = 0;                  // groups, if it has a division
  std::optional<std::uint32_t> firstAside_;  // how many had begun before the one that was running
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
