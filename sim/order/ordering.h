// Happens-before, as the threads of one launch see it.
//
// A block's threads share a run of rising times. A barrier gives them all a new one, the block's epoch, so order
// through barriers needs no clocks: whatever the block did before its epoch is ordered. __syncwarp keeps a small table
// for each warp. Vector clocks appear only where a fence or an atomic releases something. The rules for those follow
// the PTX memory model's release and acquire patterns (Lustig, Sahasrabuddhe and Giroux 2019), over a memory that is
// sequentially consistent. weak_ordering.h adds one that is not.
#pragma once
#include <map>

#include "exec/launch.h"
#include "order/channels.h"
#include "order/releases.h"
#include "order/use.h"

namespace heddle {

enum class Relation : std::uint8_t {
  Ordered,
  Unacquired,  // it was released, and the flag was read, but nothing acquired
  Unlanded,    // a lagging copy, whose call has returned
  Unfenced,    // ordered, but no proxy fence shows it to the async proxy
  Unordered,
};

// Fills in the operation of a launch that has begun.
void describeLaunch(const LaunchSpec& spec, Operation& operation, const Operations& operations, Releases& releases);

class Ordering : public Listener {
 public:
  // The operation has been described. `allWillFollow` says that all other work follows it, so a grid barrier may raise
  // the floor.
  Ordering(const Launch& launch, Operation& operation, Operations& operations, Releases& releases, bool allWillFollow);

  unsigned interests() const override {
    return operation_.reach == Distance::Launch || operation_.polls ? kAccessEvents : 0;
  }
  void launchResumed() override;
  void launchEnded() override;
  void blockStarted(Block& block) override;
  void blockEnded(Block& block) override;
  void barrierReleased(Block& block) override;
  void gridBarrierReleased() override;
  void clusterReached(Thread& thread, bool releases, bool isLast) override;
  void clusterPassed(Thread& thread) override;
  void lanesSynchronised(Block& block, unsigned warp, std::uint32_t lanes) override;
  void namedBarrierReached(Block& block, unsigned warp, std::uint64_t number) override;
  void namedBarrierReleased(Block& block, std::uint32_t warps, std::uint64_t number) override;
  void accessing(Access& access) override;
  void checked(const Access& access) override;
  void stored(const Access& access) override;
  void fenced(Thread& thread, Order order, Scope scope) override;

  Operation& operation() const { return operation_; }
  // How an earlier access, at or above the floor, stands to what this thread does next.
  Relation relation(Stamp earlier, const Thread& thread) const;
  // Whether a plain access follows the atomic writes to its bytes, because its thread, or one that it follows, has
  // seen their result. That is the PTX model's observation order.
  bool hasObserved(const Access& access) const;
  // Adds what the thread has released to the word's release sequence.
  void publish(Thread& thread, Address address, Order order, Scope scope);
  // The thread reads a flag that another operation has set, so what that one followed is over.
  void hear(const Access& access, const Operation& setter);
  // The thread has waited for this.
  void learn(const Thread& thread, const Knowledge& known);
  // All that is ordered before the thread's next step.
  Knowledge snapshot(Thread& thread, bool withOwnTime = true);

  // The rest is for launches with clusters or the async proxy, and is in hopper_ordering.cpp.
  Channels& channels() { return channels_; }
  void fenceProxy(Thread& thread, bool shared, bool global);
  void releaseMaps(Thread& thread);
  void acquireMap(Thread& thread, Address map);
  // The two halves of a restricted fence.
  void releaseOnly(Thread& thread, Clock SideOrders::* accesses);
  void acquireShared(Thread& thread);
  // These five take what `relation` takes. The last two are true of all but this launch's own threads' accesses.
  bool sideCovers(Clock SideOrders::* clock, Stamp earlier, const Thread& thread) const;
  bool hasExecuted(Stamp earlier, const Thread& thread) const;
  bool isHeldAtWgmma(Stamp earlier, const Thread& thread) const;
  bool isProxied(Stamp earlier, const Thread& thread, bool shared) const;
  bool isInAcquiredMap(Stamp earlier, const Thread& thread, Address address) const;
  // By a release, acquired or not, or by execution. The access may be settled.
  bool comesAfter(Stamp earlier, const Thread& thread, bool executedWillDo = true) const;
  bool knowsStartOf(const Block& block, const Thread& thread) const;

 protected:
  struct ThreadOrder {
    Knowledge known;
    Fencing fencing;
    std::vector<std::pair<Address, Released>>
        lastReleases;  // its own later store to such a word carries the release on
  };
  struct Gathered {
    Knowledge known;
    Fencing fencing;
  };

  struct WarpOrder {
    Time floor = 0;  // of the last synchronisation of all its lanes
    Time lastPartial = 0;
    std::vector<std::array<Time, kWarpSize>> lanes;  // what each lane knows of each other, after partial ones
  };
  struct ClusterOrder {
    ReleaseSequence arrivals;
    Knowledge passed;  // as of the barrier's last phase
    std::unordered_map<Address, ReleaseSequence> releases;
  };
  struct BlockOrder {
    std::map<Address, Clock> acquiredMaps;  // each multiprocessor keeps its own copies
    std::vector<Time> chunks;               // those with open times, rising
    Time latest = 0;
    Time exposedUpTo = 0;
    bool usesClocks = false;
    bool learnt = false;     // some thread knows more than the block
    bool hasFenced = false;  // some thread, since the last barrier
    Knowledge known;
    Fencing fencing;    // of all its threads, before that barrier
    Clock seenStreams;  // by any of its threads, acquired or not
    std::vector<ThreadOrder> threads;
    std::vector<WarpOrder> warps;
    std::unordered_map<Address, ReleaseSequence> releases;
    std::unordered_map<std::uint64_t, Gathered> namedBarriers;
    std::shared_ptr<ClusterOrder> cluster;  // if the launch has clusters
  };

  ThreadOrder& orderOf(const Thread& thread);
  // What fences have made ready for the thread's next strong store to release. It may be null.
  const Released* fencedFor(const Thread& thread) const;
  Time after(const Block& block, Time time);
  void closeTimes(BlockOrder& order, Time bound);
  void setLearnt(Block& block, bool learnt);
  template <class Predicate>
  bool anyKnows(const Thread& thread, Predicate knows) const {
    const BlockOrder& block = blocks_[thread.block->seat];
    return block.usesClocks &&
           (knows(block.known) || (thread.rank < block.threads.size() && knows(block.threads[thread.rank].known)));
  }
  bool needsNoProxyFence(Stamp earlier) const;
  bool covers(const Clock& clock, Stamp earlier) const;
  // The widest scope that matters to a flag at this address.
  Scope reachAt(Address address, Scope scope) const {
    return !isShared(address) ? scope : std::min(scope, hasPeers_ ? Scope::Cluster : Scope::Block);
  }
  // What a strong store of this order and scope would release.
  Released releaseOf(Thread& thread, Order order, Scope scope);
  // Publishes a strong store, with what its thread has released through the same word before.
  void carryRelease(const Access& access);
  void add(const Thread& thread, Address address, const Released& released);
  // What the word's newest store gives to this thread.
  Released releasedAt(const Thread& thread, Address address) const;
  void acquire(const Access& access, const Releases::Word& word);
  // The access reads what was released to those within this scope.
  void take(const Access& access, const Knowledge& released, Scope scope);
  Time knownOfLane(const Thread& thread, unsigned lane) const;
  bool follows(Time time) const;

  const Launch& launch_;
  Operation& operation_;
  Operations& operations_;
  Releases& releases_;
  const bool allWillFollow_;
  const bool hasPeers_ = launch_.spec().clusterSize() > 1;
  Channels channels_{operation_, operations_};
  std::vector<BlockOrder> blocks_;  // by seat
  Time gridEpoch_ = 0;
  mutable std::array<std::uint32_t, 2> followed_{};  // the serials of the operations that `follows` found last
};

}  // namespace heddle
