// One attempt to run a launch wide: what its workers share, and how it is kept or undone.
#pragma once
#include <atomic>
#include <deque>
#include <functional>
#include <mutex>
#include <set>

#include "base/crew.h"
#include "base/gauge.h"
#include "exec/launch_spec.h"
#include "memory/memory.h"
#include "order/operations.h"
#include "wide/arena.h"
#include "wide/regions.h"

namespace heddle::wide {

// Where bets have been lost. It only changes how fast a launch runs.
struct Care {
  std::set<std::uint32_t> ports;
  std::set<Address> regions;
  bool inTurn = false;  // a block's atomics wait until all earlier blocks have ended
};

// The later access of a race whose lines the user accepts.
struct AcceptedRace {
  const Site* site;
  const Variable* shared;  // if it is one, the address is an offset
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

class Attempt {
 public:
  Attempt(const Job& job, Care& care, Crew& crew, unsigned workers);

  // For workers, which may call these at the same time.
  // The next blocks to run. There are none once the attempt has failed.
  std::pair<std::uint32_t, std::uint32_t> takeBlocks(unsigned worker);
  bool isShared() const { return workers_ > 1; }
  // Whether a block's atomics may come before earlier blocks have ended.
  bool overlaps() const { return isShared() && stride_ == 1 && !care.inTurn; }
  // The part of an allocation that kernels may use at this address. Its size is 0 if there is none.
  Region regionAt(Address address, Arena& arena);
  // Whether all atomics on the variable or the allocation that starts here have had this size.
  bool agreesOnAtomics(Address start, unsigned size);
  // False if the page cannot leave its cells.
  bool open(Sheet& sheet, const Region& region, std::uint32_t number, Arena& arena);
  static void save(Sheet& sheet, Arena& arena);
  // Without a reason, it is to start again with more care.
  void fail(std::optional<Reason> reason, const Care& more = {});
  bool hasFailed() const { return failed_.load(std::memory_order_relaxed); }

  // Once they have all stopped.
  void compareWorkers();
  std::optional<Reason> reason() const { return reason_; }
  void undo();
  void commit();

  const Job& job;
  const Care care;
  Turns turns;

 private:
  void markForeign(Sheet& sheet, Arena& arena) const;
  void forEachPage(const std::function<void(const OpenPage&)>& visit);

  Care& nextCare_;
  Crew& crew_;
  const unsigned workers_;
  std::uint32_t stride_ = 1;  // how many blocks a worker takes at once
  std::atomic<bool> failed_ = false;
  std::optional<Reason> reason_;
  alignas(64) std::atomic<std::uint64_t> nextBlock_ = 0;
  alignas(64) SpinLock lock_;
  std::vector<OpenPage*> pages_;
  std::map<Address, OpenPage**> opened_;  // by region
  std::map<Address, unsigned> atomicSizes_;
};

}  // namespace heddle::wide
