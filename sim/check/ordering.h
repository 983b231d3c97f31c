// Happens-before between the threads of a launch.
//
// A block's threads share a run of rising times. A barrier gives them all a new one, the block's epoch, so order
// through barriers needs no clocks: whatever the block did before its epoch is ordered. __syncwarp keeps a small table
// for each warp. Vector clocks appear only where a fence or an atomic releases something. The rules for those follow
// the PTX memory model's release and acquire patterns (Lustig, Sahasrabuddhe and Giroux 2019), over a memory that is
// always sequentially consistent.
#pragma once
#include <unordered_map>

#include "check/operations.h"
#include "exec/listener.h"

namespace heddle {

enum class Relation : std::uint8_t {
  Ordered,
  Unacquired,  // it was released, and the flag was read, but nothing acquired
  Unordered,
};

// The widest group whose members this launch can order among themselves without a block barrier.
enum class Reach : std::uint8_t { Thread, Warp, Anything };

class Ordering : public Listener {
 public:
  explicit Ordering(Operations& operations) : operations_(operations) {}

  void launchStarted(Grid& grid) override;
  void launchEnded(Grid& grid) override;
  void blockStarted(Block& block) override;
  void blockEnded(Block& block) override;
  void barrierReleased(Block& block) override;
  void gridBarrierReleased(Grid& grid) override;
  void lanesSynchronised(Block& block, unsigned warp, std::uint32_t lanes) override;
  void namedBarrierReached(Block& block, unsigned warp, std::uint64_t number) override;
  void namedBarrierReleased(Block& block, std::uint32_t warps, std::uint64_t number) override;

  // Whether all that is still to come will follow the next launch, so that a grid barrier may raise the floor.
  void expectToSettle(bool settles) { settles_ = settles; }

  // Time has started over.
  void restart() { blocks_.clear(); }

  Reach reach() const { return reach_; }
  // How an earlier access, at or above the floor, stands to what this thread does next.
  Relation relation(Stamp earlier, const Thread& thread) const;
  // Whether no thread will ever be able to tell this time's accesses apart: it is over, and nothing was released in it.
  bool isUniform(Time time) const;

  void fence(Thread& thread, Order order, Scope scope);
  // The two halves of an atomic or volatile access. A read-modify-write continues the releases that came before it.
  void observe(const Thread& thread, Address address, Order order, Scope scope);
  void publish(Thread& thread, Address address, Order order, Scope scope, bool continues);
  void overwrite(Address address) {
    if (!releases_.empty()) releases_.erase(address | kWindowSize);
  }

 private:
  // An entry is the first time that is not known to be over. `hoped` also holds what was released but not acquired.
  struct Knowledge {
    Clock sure;
    Clock hoped;

    bool empty() const { return hoped.empty(); }
    void join(const Knowledge& other) { join(other, {}); }
    void join(const Knowledge& other, const Knowledge& covered);
  };
  struct ThreadOrder {
    Knowledge known;
    Knowledge releasedToBlock;  // as of its last fence
    Knowledge releasedToDevice;
    Knowledge seenInBlock;  // through relaxed reads, for its next fence to acquire
    Knowledge seenInDevice;
  };
  struct WarpOrder {
    Time floor = 0;  // of the last synchronisation of all its lanes
    Time lastPartial = 0;
    std::vector<std::array<Time, kWarpSize>> lanes;  // what each lane knows of each other, after partial ones
  };
  struct Release {
    std::uint64_t generation = 0;  // a plain store starts a new one
    Knowledge knowledge;
    Knowledge latest;  // the last that was added, which the next will much resemble

    void add(const Knowledge& released) {
      knowledge.join(released, latest);
      latest = released;
    }
  };
  struct BlockOrder {
    std::vector<Time> chunks;
    Time latest = 0;
    Time exposedUpTo = 0;
    bool usesClocks = false;
    bool learnt = false;  // some thread knows more than the block
    Knowledge known;
    std::vector<ThreadOrder> threads;
    std::vector<WarpOrder> warps;
    std::unordered_map<Address, Release> releases;
    std::unordered_map<std::uint64_t, Knowledge> namedBarriers;
  };

  ThreadOrder& orderOf(const Thread& thread);
  Time after(const Block& block, Time time);
  void noteLearning(Block& block);
  void advance(Thread& thread, Time time);
  Knowledge snapshot(Thread& thread, bool withOwnTime);
  Time knownOfLane(const Thread& thread, unsigned lane) const;

  Operations& operations_;
  std::vector<BlockOrder> blocks_;  // by slot
  std::unordered_map<Address, Release> releases_;
  std::uint64_t generations_ = 0;
  const Grid* grid_ = nullptr;
  Reach reach_ = Reach::Thread;
  bool settles_ = false;
  Time gridEpoch_ = 0;
  Clock::Key nextKey_ = 0;
};

}  // namespace heddle
