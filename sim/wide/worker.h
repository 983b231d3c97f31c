// Runs the blocks of an attempt, one at a time. Each warp is a fiber, and runs until its next barrier.
#pragma once
#include <chrono>
#include <map>

#include "base/context.h"
#include "math/tiles.h"
#include "wide/attempt.h"

namespace heddle::wide {

class Worker;
// It decides only how many workers there are.
using Stopwatch = std::chrono::steady_clock;

// A cp.async of some lanes that has not been waited for.
struct PendingCopy {
  Region* region;
  Row offsets;
  std::uint32_t lanes;
  std::uint32_t size;
  std::uint32_t group;
  std::uint64_t strips;
};

// Where a warp's access lies in its region.
struct Reach {
  std::uint32_t least;
  std::uint32_t most;
  bool isStraight;  // each lane is as far from the first as their numbers say
};

struct Fiber : WideWarp {
  Worker* worker;
  Context context;
  Reach reach;  // of the access at hand
  Tag tag;      // of its first lane
  std::uint32_t lanes;
  bool isFresh;
  bool copies;  // the access at hand is a cp.async's
  std::uint32_t groups;
  std::uint32_t polls;  // since it last changed memory
  std::vector<PendingCopy> pending;
};

class Worker {
 public:
  explicit Worker(unsigned number);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  // For one that may be left out of the next attempt.
  void rest() { steps_ = 0, busy_ = {}; }
  void run(Attempt& attempt);
  std::uint64_t steps() const { return steps_; }
  // How long it has run blocks, and not waited for its turn.
  Stopwatch::duration busy() const { return busy_; }

  // The rest is for routines. These two give the attempt up.
  [[noreturn]] void leave(Reason reason);
  [[noreturn]] void startAgain(const Region& careful);
  // Returns when all the block's threads have come, with the number of their votes and of the threads.
  std::pair<std::uint32_t, std::uint32_t> arrive(Fiber& me, std::uint32_t site, std::uint32_t votes);
  Tag tick() {
    if (now_ >= kOrderedWithNothing - 2 * kTick) leave(Reason::Waiting);
    return now_ += kTick;
  }
  // A cp.async's site has a second port, for its destination.
  Port& port(PortWord word, bool second = false) { return ports_[2 * word.index + (second ? 1 : 0)]; }
  // Points the port at the region that holds this address.
  void aim(Port& port, Address address, Class plain, bool copies);
  // Brings a shared variable to this epoch.
  void refresh(Region& region);
  Sheet& open(Region& region, std::uint32_t number);
  void save(Sheet& sheet) { Attempt::save(sheet, arena); }
  // Before an atomic or volatile access to global memory.
  void awaitTurn(Region& region, const Row& offsets) {
    if (turn_ != Turn::Alone) takeTurn(region, offsets);
  }
  // They are of no time in this block, unless they are ordered with nothing.
  Tag* takeTags();
  void trace(Sheet& sheet, Trace trace);
  Tiles& tiles();
  void noteAccepted(const Site& site, const Region& region, std::uint32_t offset, std::uint32_t rank) {
    accepted.push_back({&site, region.variable, offset + (region.variable != nullptr ? 0 : region.base), block_, rank});
  }

  Attempt* attempt = nullptr;
  Arena arena;
  bool checks = true;
  bool leavesTraces = false;
  Tag blockStart = 0;
  Tag epoch = 0;
  std::vector<AcceptedRace> accepted;  // the first of each site

 private:
  static void runFibers();
  void prepare();
  void takeTurn(Region& region, const Row& offsets);
  void enterPhase(std::uint32_t phase);
  void forgetTags();
  void runBlock(std::uint32_t id);
  // The warp to run after this one, which has stopped. Null if the block has ended.
  Fiber* after(const Fiber& me);
  Context& contextOf(Fiber& fiber);
  // Whether its races with itself, and with all that have passed this test, are accepted.
  bool tolerates(const Site& site);
  Region& sharedAt(const Site& site, Address address);

  const unsigned number_;
  char* stacks_;
  Context caller_{};
  std::vector<Fiber> fibers_;
  Fiber* running_ = nullptr;
  std::vector<Port> ports_;
  std::map<const Site*, bool> tolerated_;
  Region nowhere_;
  std::vector<Region> shared_;
  std::map<Address, Region> global_;  // by where each ends
  std::vector<Tag*> spareTags_;
  std::size_t usedTags_ = 0;
  std::unique_ptr<Tiles> tiles_;
  std::int64_t allowance_ = 0;  // of steps, for each warp
  std::uint64_t steps_ = 0;
  Tag now_ = 0;
  std::uint32_t block_ = 0;
  std::uint32_t liveWarps_ = 0;
  std::uint32_t phase_ = 0;
  enum class Turn : std::uint8_t { Awaited, Claiming, Alone } turn_ = Turn::Alone;
  Stopwatch::duration waited_{};
  Stopwatch::duration busy_{};
  struct Meeting {
    std::uint32_t site = 0;
    std::uint32_t votes = 0;
    std::uint32_t threads = 0;
  } meeting_, lastMeeting_;
};

}  // namespace heddle::wide
