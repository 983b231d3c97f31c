// One attempt to run a launch wide: what its workers share, and how it is kept or undone.
#pragma once
#include <atomic>
#include <deque>
#include <functional>
#include <mutex>
#include <set>

#include "base/gauge.h"
#include "exec/launch_spec.h"
#include "memory/memory.h"
#include "order/operations.h"
#include "wide/arena.h"
#include "wide/regions.h"

namespace heddle::wide {

// Where loose accesses have met rivals. It only changes how fast a launch runs.
struct Care {
  std::set<std::uint32_t> ports;
  std::set<Address> regions;
};

// The later access of a race whose lines the user accepts.
struct AcceptedRace {
  const Site* site;
  Address address;
  std::uint32_t block;
  std::uint32_t rank;
};

struct Job {
  const LaunchSpec& spec;
  Memory& memory;
  Operations& operations;
  Operation& operation;
  Gauge& gauge;
  bool leavesTraces;  // not all later work will follow it
  bool checks;
  std::function<bool(const Site&, const Site&)> accepts;  // a race between these
  WideEntry* entry = nullptr;
};

struct OpenPage {
  Page* page;
  unsigned char* bytes;
  unsigned length;
  Sheet* sheets = nullptr;
  bool saved = false;
  const unsigned char* copy = nullptr;  // null if it held zeros
};

class Attempt {
 public:
  Attempt(const Job& job, Care& care, Arena& arena, unsigned workers);

  // For workers, which may call these at the same time.
  // The next blocks to run. There are none once the attempt has failed.
  std::pair<std::uint32_t, std::uint32_t> takeBlocks(unsigned worker);
  // Atomics take effect in the order of their blocks, so that the number of workers changes no result.
  void awaitEarlierBlocks(unsigned worker) const;
  // The worker takes no more blocks.
  void retire(unsigned worker) { positions_[worker].block = ~0U; }
  bool isShared() const { return positions_.size() > 1; }
  // The part of an allocation that kernels may use at this address. Its size is 0 if there is none.
  Region regionAt(Address address);
  // False if the page cannot leave its cells.
  bool open(Sheet& sheet, const Region& region, std::uint32_t number, Arena& arena);
  void save(Sheet& sheet, Arena& arena);
  // Without a reason, it is to start again with more care.
  void fail(std::optional<Reason> reason, const Care& more = {});
  bool hasFailed() const { return failed_.load(std::memory_order_relaxed); }

  // Once they have all stopped.
  void compareWorkers();
  std::optional<Reason> reason() const { return reason_; }
  void undo();
  // A trace's time is its block's number.
  void commit(const std::vector<std::pair<Sheet*, Trace>>& traces);

  const Job& job;
  const Care care;

 private:
  struct alignas(64) Position {
    std::atomic<std::uint32_t> block = 0;  // the worker has ended all of its own before this
  };

  void dropSuperseded(Sheet& sheet) const;
  void markForeign(Sheet& sheet, Arena& arena) const;

  Care& nextCare_;
  Arena& arena_;
  std::mutex lock_;
  std::unordered_map<Page*, OpenPage*> pages_;
  std::vector<Position> positions_;
  std::uint32_t stride_ = 1;  // how many blocks a worker takes at once
  std::atomic<std::uint64_t> nextBlock_ = 0;
  std::atomic<bool> failed_ = false;
  std::optional<Reason> reason_;
};

}  // namespace heddle::wide
