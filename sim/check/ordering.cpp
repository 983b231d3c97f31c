#include "check/ordering.h"

#include <algorithm>

#include "exec/grid.h"

namespace heddle {
namespace {

// Each launch has an entry for each block, warp and thread. Those of blocks and their first threads lie together,
// because it is usually that thread which releases. The others lie block by block, so one block's clock is a small
// subtree.
struct Keys {
  const Operation& launch;
  std::uint32_t block;

  Clock::Key member(std::uint64_t index) const {
    return launch.firstKey + 2 * volume(launch.grid) + block * (volume(launch.block) + kWarpSize) + index;
  }
  Clock::Key wholeBlock() const { return launch.firstKey + 2 * Clock::Key{block}; }
  Clock::Key warp(std::uint32_t index) const { return member(index); }
  Clock::Key thread(std::uint32_t rank) const { return rank == 0 ? wholeBlock() + 1 : member(kWarpSize + rank); }
  bool covers(const Clock& clock, Stamp stamp) const {
    const Time time = timeOf(stamp);
    return !clock.empty() && (time < clock[wholeBlock()] || time < clock[thread(threadOf(stamp))] ||
                              time < clock[warp(threadOf(stamp) / kWarpSize)]);
  }
};

bool acquires(Order order) { return order == Order::Acquire || order == Order::AcquireRelease; }
bool releases(Order order) { return order == Order::Release || order == Order::AcquireRelease; }

}  // namespace

void Ordering::Knowledge::join(const Knowledge& other, const Knowledge& covered) {
  const bool twins = sure.sharesAllWith(hoped) && other.sure.sharesAllWith(other.hoped);
  sure.join(other.sure, covered.sure);
  if (twins) {
    hoped = sure;
  } else {
    hoped.join(other.hoped, covered.hoped);
  }
}

void Ordering::launchStarted(Grid& grid) {
  grid_ = &grid;
  const Launch& launch = grid.launch();
  const bool ordersWarps = (launch.features & kOrdersWarps) != 0 || grid.options().lockstep;
  reach_ = (launch.features & kOrdersAnything) != 0 ? Reach::Anything : ordersWarps ? Reach::Warp : Reach::Thread;
  Operation& operation = operations_.current();
  if (operations_.isOnlyUnsettled()) {
    releases_.clear();
    nextKey_ = 0;
  }
  operation.kernel = launch.kernel;
  operation.grid = launch.grid;
  operation.block = launch.block;
  operation.firstKey = nextKey_;
  nextKey_ += volume(launch.grid) * (volume(launch.block) + 2 + kWarpSize);
  gridEpoch_ = 0;
  heddle_running.deviceFloor = Floor::at(operations_.floor());
  heddle_running.launchStart = stampAt(operation.start);
  heddle_running.pairRole = reach_ == Reach::Thread ? kCoversEpoch : kWitness;
}

void Ordering::launchEnded(Grid& grid) {
  for (Block* block : grid.resident()) blockEnded(*block);
  grid_ = nullptr;
}

void Ordering::blockStarted(Block& block) {
  if (blocks_.size() <= block.slot) blocks_.resize(block.slot + 1);
  BlockOrder& order = blocks_[block.slot];
  order.chunks.assign(1, operations_.takeChunk(block.id));
  order.exposedUpTo = order.latest = block.epoch = order.chunks.front();
  block.sealedPairRole = grid_->options().lockstep ? kWitness : kCoversEpoch;
  if (order.warps.size() < block.warps.size()) order.warps.resize(block.warps.size());
}

void Ordering::blockEnded(Block& block) {
  BlockOrder& order = blocks_[block.slot];
  if (!order.usesClocks) return;
  order.usesClocks = order.learnt = false;
  order.known = {};
  order.threads.clear();
  order.releases.clear();
  order.namedBarriers.clear();
}

Ordering::ThreadOrder& Ordering::orderOf(const Thread& thread) {
  BlockOrder& order = blocks_[thread.block->slot];
  order.usesClocks = true;
  if (order.threads.size() <= thread.rank) order.threads.resize(thread.rank + 1);
  return order.threads[thread.rank];
}

// The block's next time.
Time Ordering::after(const Block& block, Time time) {
  BlockOrder& order = blocks_[block.slot];
  Time next = time + 1;
  if (next % Operations::kChunk == 0) {
    if (time > order.chunks.back()) order.chunks.push_back(operations_.takeChunk(block.id));
    next = *std::ranges::upper_bound(order.chunks, time);
  }
  order.latest = std::max(order.latest, next);
  return next;
}

// A thread that has acquired something may follow one witness of a pair and be the other, so sealing no longer helps.
void Ordering::noteLearning(Block& block) {
  blocks_[block.slot].learnt = true;
  block.sealedPairRole = kWitness;
}

void Ordering::advance(Thread& thread, Time time) {
  thread.setTime(time);
  if (heddle_running.thread == &thread) heddle_running.stamp = thread.stamp;
}

void Ordering::barrierReleased(Block& block) {
  BlockOrder& order = blocks_[block.slot];
  order.exposedUpTo = block.epoch = after(block, order.latest);
  order.chunks.erase(order.chunks.begin(), order.chunks.end() - 1);
  if (!std::exchange(order.learnt, false)) return;
  if (!grid_->options().lockstep) block.sealedPairRole = kCoversEpoch;
  for (ThreadOrder& thread : order.threads) order.known.join(std::exchange(thread.known, {}));
}

void Ordering::gridBarrierReleased(Grid& grid) {
  Knowledge all;
  for (Block* block : grid.resident()) {
    barrierReleased(*block);
    all.join(blocks_[block->slot].known);
  }
  gridEpoch_ = operations_.now();
  for (Block* block : grid.resident()) {
    blockStarted(*block);
    blocks_[block->slot].known = all;
    blocks_[block->slot].usesClocks = true;
  }
  if (!settles_ || !operations_.isOnlyUnsettled()) return;
  operations_.raiseFloor(gridEpoch_);
  heddle_running.deviceFloor = Floor::at(gridEpoch_);
  heddle_running.launchStart = stampAt(gridEpoch_);
}

Time Ordering::knownOfLane(const Thread& thread, unsigned lane) const {
  const WarpOrder& warp = blocks_[thread.block->slot].warps[thread.warp()];
  return warp.lastPartial > warp.floor ? std::max(warp.floor, warp.lanes[thread.lane()][lane]) : warp.floor;
}

void Ordering::lanesSynchronised(Block& block, unsigned warp, std::uint32_t lanes) {
  BlockOrder& order = blocks_[block.slot];
  WarpOrder& own = order.warps[warp];
  const bool whole = lanes == block.lanesOf(warp);
  Time latest = block.epoch;
  forEachBit(lanes, [&](unsigned lane) { latest = std::max(latest, block.lane(warp, lane).time()); });
  const Time time = after(block, latest);
  forEachBit(lanes, [&](unsigned lane) { advance(block.lane(warp, lane), time); });

  if (whole) {
    own.floor = time;
  } else {
    own.lanes.resize(kWarpSize);
    std::array<Time, kWarpSize> known{};
    forEachBit(lanes, [&](unsigned lane) {
      for (unsigned other = 0; other < kWarpSize; ++other)
        known[other] = std::max(known[other], own.lanes[lane][other]);
      known[lane] = time;
    });
    forEachBit(lanes, [&](unsigned lane) { own.lanes[lane] = known; });
    own.lastPartial = std::max(own.lastPartial, time);
  }
  if (!order.learnt) return;
  Knowledge pooled;
  forEachBit(lanes, [&](unsigned lane) { pooled.join(orderOf(block.lane(warp, lane)).known); });
  forEachBit(lanes, [&](unsigned lane) { orderOf(block.lane(warp, lane)).known = pooled; });
}

void Ordering::namedBarrierReached(Block& block, unsigned warp, std::uint64_t number) {
  const std::uint32_t lanes = block.lanesOf(warp);
  lanesSynchronised(block, warp, lanes);
  const Knowledge released = snapshot(block.lane(warp, std::countr_zero(lanes)), false);
  blocks_[block.slot].namedBarriers[number].join(released);
}

void Ordering::namedBarrierReleased(Block& block, std::uint32_t warps, std::uint64_t number) {
  BlockOrder& order = blocks_[block.slot];
  const Knowledge released = std::move(order.namedBarriers.extract(number).mapped());
  noteLearning(block);
  forEachBit(warps, [&](unsigned warp) {
    forEachBit(block.warps[warp].live, [&](unsigned lane) { orderOf(block.lane(warp, lane)).known.join(released); });
  });
}

// All that is ordered before the thread's next step.
Ordering::Knowledge Ordering::snapshot(Thread& thread, bool withOwnTime) {
  const Block& block = *thread.block;
  Knowledge result = orderOf(thread).known;
  BlockOrder& order = blocks_[block.slot];
  const Keys keys{operations_.current(), block.id};
  if (order.known.sure[keys.wholeBlock()] < block.epoch) {
    Knowledge own;
    own.sure.raise(keys.wholeBlock(), block.epoch);
    own.sure.storeTail();
    own.hoped = own.sure;
    order.known.join(own);
  }
  result.join(order.known);
  if (withOwnTime) advance(thread, after(block, thread.time()));
  for (; order.exposedUpTo < thread.time(); order.exposedUpTo = after(block, order.exposedUpTo)) {
    operations_.expose(order.exposedUpTo);
  }

  const WarpOrder& warp = order.warps[thread.warp()];
  const auto addOwn = [&](Clock& clock) {
    if (withOwnTime) clock.raise(keys.thread(thread.rank), thread.time());
    if (warp.floor > block.epoch) clock.raise(keys.warp(thread.warp()), warp.floor);
    const Time floor = std::max(warp.floor, block.epoch);
    for (unsigned lane = 0; warp.lastPartial > floor && lane < kWarpSize; ++lane) {
      const Time known = knownOfLane(thread, lane);
      if (known > floor) clock.raise(keys.thread(thread.warp() * kWarpSize + lane), known);
    }
  };
  const bool twins = result.sure.sharesAllWith(result.hoped);
  addOwn(result.sure);
  if (twins) {
    result.hoped = result.sure;
  } else {
    addOwn(result.hoped);
  }
  return result;
}

void Ordering::fence(Thread& thread, Order order, Scope scope) {
  ThreadOrder& own = orderOf(thread);
  if (acquires(order) && !(own.seenInBlock.empty() && own.seenInDevice.empty())) {
    own.known.join(std::exchange(own.seenInBlock, {}));
    if (scope != Scope::Block) own.known.join(std::exchange(own.seenInDevice, {}));
    noteLearning(*thread.block);
  }
  if (!releases(order)) return;
  own.releasedToBlock = snapshot(thread, true);
  if (scope != Scope::Block) own.releasedToDevice = own.releasedToBlock;
}

void Ordering::observe(const Thread& thread, Address address, Order order, Scope scope) {
  const auto release = releases_.find(address | kWindowSize);
  if (release == releases_.end()) return;
  ThreadOrder& own = orderOf(thread);
  BlockOrder& block = blocks_[thread.block->slot];
  const auto take = [&](const Knowledge& released, Knowledge& seen, bool inScope) {
    if (released.empty()) return;
    noteLearning(*thread.block);
    if (acquires(order) && inScope) {
      own.known.join(released);
    } else {
      seen.join(released);
      own.known.hoped.join(released.hoped);
    }
  };
  take(release->second.knowledge, own.seenInDevice, scope != Scope::Block);
  const auto local = block.releases.find(address | kWindowSize);
  if (local != block.releases.end() && local->second.generation == release->second.generation) {
    take(local->second.knowledge, own.seenInBlock, true);
  }
}

void Ordering::publish(Thread& thread, Address address, Order order, Scope scope, bool continues) {
  if (!continues) overwrite(address);
  BlockOrder& block = blocks_[thread.block->slot];
  if (!releases(order) && (thread.rank >= block.threads.size() || block.threads[thread.rank].releasedToBlock.empty()))
    return;
  const Knowledge now = releases(order) ? snapshot(thread, true) : Knowledge{};
  const ThreadOrder& own = orderOf(thread);
  Release& release = releases_[address | kWindowSize];
  if (release.generation == 0) release.generation = ++generations_;
  if (scope != Scope::Block && !isShared(address)) release.add(releases(order) ? now : own.releasedToDevice);
  Release& local = block.releases[address | kWindowSize];
  if (local.generation != release.generation) local = {release.generation, {}};
  local.add(releases(order) ? now : own.releasedToBlock);
}

Relation Ordering::relation(Stamp earlier, const Thread& thread) const {
  const Time time = timeOf(earlier);
  if (time == Operations::kPending) return Relation::Unordered;
  if (operations_.precedesCurrent(time)) return Relation::Ordered;
  const Operation& operation = operations_.operationAt(time);
  const std::uint32_t owner = operations_.blockAt(time);
  const std::uint32_t rank = threadOf(earlier);
  if (&operation != &operations_.current()) {
    if (operation.kernel == nullptr) return Relation::Unordered;
  } else if (time < gridEpoch_) {
    return Relation::Ordered;
  } else if (owner == thread.block->id) {
    if (time < thread.block->epoch || rank == thread.rank) return Relation::Ordered;
    if (rank / kWarpSize == thread.warp() && time < knownOfLane(thread, rank % kWarpSize)) return Relation::Ordered;
  }
  const BlockOrder& block = blocks_[thread.block->slot];
  if (!block.usesClocks) return Relation::Unordered;
  const Keys keys{operation, owner};
  const auto covered = [&](Clock Knowledge::* clock) {
    return keys.covers(block.known.*clock, earlier) ||
           (thread.rank < block.threads.size() && keys.covers(block.threads[thread.rank].known.*clock, earlier));
  };
  if (covered(&Knowledge::sure)) return Relation::Ordered;
  return covered(&Knowledge::hoped) ? Relation::Unacquired : Relation::Unordered;
}

bool Ordering::isUniform(Time time) const {
  if (time == Operations::kPending || operations_.isExposed(time)) return false;
  if (grid_ == nullptr || time < operations_.current().start) return true;
  const std::uint32_t owner = operations_.blockAt(time);
  return std::ranges::none_of(grid_->resident(),
                              [&](const Block* block) { return block->id == owner && time >= block->epoch; });
}

}  // namespace heddle
