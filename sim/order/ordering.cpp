#include "order/ordering.h"

#include <algorithm>
#include <cstring>

#include "order/covering.h"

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

void advance(Thread& thread, Time time) {
  thread.setTime(time);
  if (__heddle_running.thread == &thread) __heddle_running.stamp = thread.stamp;
}

// Two threads of one warp are the nearest that the inlined check takes for a pair.
constexpr Stamp roleOfAnyPair(Distance reach) { return roleOfPair(Distance::Warp, reach); }

}  // namespace

Ordering::Ordering(const Launch& launch, Operation& operation, Operations& operations, Releases& releases,
                   bool allWillFollow)
    : launch_(launch),
      operation_(operation),
      operations_(operations),
      releases_(releases),
      allWillFollow_(allWillFollow) {
  const LaunchSpec& spec = launch.spec();
  if (operations.isOnlyUnsettled()) {
    if (!releases.words.empty()) releases.words.clear();
    releases.nextKey = 0;
  }
  operation.kernel = spec.kernel;
  operation.grid = spec.grid;
  operation.block = spec.block;
  operation.reach = spec.has(kOrdersAnything)                     ? Distance::Launch
                    : spec.has(kOrdersWarps) || launch.lockstep() ? Distance::Warp
                                                                  : Distance::Thread;
  operation.polls = spec.has(kPolls);
  operation.hasBlockAtomics = spec.has(kHasBlockAtomics);
  operation.firstKey = releases.nextKey;
  releases.nextKey += volume(spec.grid) * (volume(spec.block) + 2 + kWarpSize);
}

void Ordering::launchResumed() {
  Running& running = __heddle_running;
  const bool isLatest = operations_.now() == operation_.start + Operations::kChunk;
  running.deviceFloor = Floor::at(operations_.floor());
  running.resumedAt = stampAt(isLatest ? operation_.start : operations_.now());
  running.readOnlyStamp = stampAt(operation_.start);
  running.pairRole = roleOfAnyPair(operation_.reach);
}

void Ordering::launchEnded() {
  for (Block* block : launch_.residents().blocks()) blockEnded(*block);
}

void Ordering::blockStarted(Block& block) {
  if (blocks_.size() <= block.seat) blocks_.resize(block.seat + 1);
  BlockOrder& order = blocks_[block.seat];
  order.chunks.assign(1, operations_.takeChunk(operation_, block.id));
  order.exposedUpTo = order.latest = block.epoch = order.chunks.front();
  setLearnt(block, false);
  if (operation_.reach != Distance::Thread) order.warps.resize(block.warps.size());
}

void Ordering::closeTimes(BlockOrder& order, Time bound) {
  for (const Time chunk : order.chunks) operations_.close(chunk, bound);
  order.chunks.erase(order.chunks.begin(), order.chunks.end() - 1);
}

void Ordering::blockEnded(Block& block) {
  BlockOrder& order = blocks_[block.seat];
  closeTimes(order, operations_.now());
  if (!order.usesClocks) return;
  order.usesClocks = order.learnt = false;
  order.known = {};
  order.threads.clear();
  order.releases.clear();
  order.namedBarriers.clear();
}

Ordering::ThreadOrder& Ordering::orderOf(const Thread& thread) {
  BlockOrder& order = blocks_[thread.block->seat];
  order.usesClocks = true;
  if (order.threads.size() <= thread.rank) order.threads.resize(thread.rank + 1);
  return order.threads[thread.rank];
}

// The block's next time.
Time Ordering::after(const Block& block, Time time) {
  BlockOrder& order = blocks_[block.seat];
  Time next = time + 1;
  if (next % Operations::kChunk == 0) {
    if (time > order.chunks.back()) order.chunks.push_back(operations_.takeChunk(operation_, block.id));
    next = *std::ranges::upper_bound(order.chunks, time);
  }
  order.latest = std::max(order.latest, next);
  return next;
}

// A thread that has acquired something may follow one witness of a pair and be the other, so sealing no longer helps.
void Ordering::setLearnt(Block& block, bool learnt) {
  blocks_[block.seat].learnt = learnt;
  block.sealedPairRole = roleOfAnyPair(learnt || launch_.lockstep() ? Distance::Launch : Distance::Thread);
}

void Ordering::barrierReleased(Block& block) {
  BlockOrder& order = blocks_[block.seat];
  order.exposedUpTo = block.epoch = after(block, order.latest);
  closeTimes(order, block.epoch);
  if (!order.learnt) return;
  setLearnt(block, false);
  for (ThreadOrder& thread : order.threads) order.known.join(std::exchange(thread.known, {}));
}

void Ordering::gridBarrierReleased() {
  Knowledge all;
  for (Block* block : launch_.residents().blocks()) {
    barrierReleased(*block);
    closeTimes(blocks_[block->seat], operations_.now());
    all.join(blocks_[block->seat].known);
  }
  gridEpoch_ = operations_.now();
  for (Block* block : launch_.residents().blocks()) {
    blockStarted(*block);
    blocks_[block->seat].known = all;
    blocks_[block->seat].usesClocks = true;
  }
  // No barrier orders a store with a load through the read-only path.
  if (!allWillFollow_ || !operations_.isOnlyUnsettled() || launch_.spec().has(kLoadsReadOnly)) return;
  operations_.raiseFloor(gridEpoch_);
  __heddle_running.deviceFloor = Floor::at(gridEpoch_);
}

Time Ordering::knownOfLane(const Thread& thread, unsigned lane) const {
  if (operation_.reach == Distance::Thread) return 0;
  const WarpOrder& warp = blocks_[thread.block->seat].warps[thread.warp()];
  return warp.lastPartial > warp.floor ? std::max(warp.floor, warp.lanes[thread.lane()][lane]) : warp.floor;
}

void Ordering::lanesSynchronised(Block& block, unsigned warp, std::uint32_t lanes) {
  BlockOrder& order = blocks_[block.seat];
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
  blocks_[block.seat].namedBarriers[number].join(released);
}

void Ordering::namedBarrierReleased(Block& block, std::uint32_t warps, std::uint64_t number) {
  BlockOrder& order = blocks_[block.seat];
  const Knowledge released = std::move(order.namedBarriers.extract(number).mapped());
  setLearnt(block, true);
  forEachBit(warps, [&](unsigned warp) {
    forEachBit(block.warps[warp].live, [&](unsigned lane) { orderOf(block.lane(warp, lane)).known.join(released); });
  });
}

// All that is ordered before the thread's next step.
Knowledge Ordering::snapshot(Thread& thread, bool withOwnTime) {
  const Block& block = *thread.block;
  Knowledge result = orderOf(thread).known;
  BlockOrder& order = blocks_[block.seat];
  const Keys keys{operation_, block.id};
  if (order.known.acquired[keys.wholeBlock()] < block.epoch) {
    Knowledge own;
    own.acquired.raise(keys.wholeBlock(), block.epoch);
    own.acquired.storeTail();
    own.released = own.acquired;
    order.known.join(own);
  }
  result.join(order.known);
  if (withOwnTime) advance(thread, after(block, thread.time()));
  for (; order.exposedUpTo < thread.time(); order.exposedUpTo = after(block, order.exposedUpTo)) {
    operations_.expose(order.exposedUpTo);
  }

  const WarpOrder& warp = order.warps[thread.warp()];
  result.update([&](Clock& clock) {
    if (withOwnTime) clock.raise(keys.thread(thread.rank), thread.time());
    if (warp.floor > block.epoch) clock.raise(keys.warp(thread.warp()), warp.floor);
    const Time floor = std::max(warp.floor, block.epoch);
    for (unsigned lane = 0; warp.lastPartial > floor && lane < kWarpSize; ++lane) {
      const Time known = knownOfLane(thread, lane);
      if (known > floor) clock.raise(keys.thread(thread.warp() * kWarpSize + lane), known);
    }
  });
  return result;
}

void Ordering::fenced(Thread& thread, Order order, Scope scope) {
  ThreadOrder& own = orderOf(thread);
  if (acquires(order) && !(own.seenInBlock.empty() && own.seenInDevice.empty())) {
    own.known.join(std::exchange(own.seenInBlock, {}));
    if (scope != Scope::Block) own.known.join(std::exchange(own.seenInDevice, {}));
    setLearnt(*thread.block, true);
  }
  if (!releases(order)) return;
  own.releasedToBlock = snapshot(thread, true);
  if (scope != Scope::Block) own.releasedToDevice = own.releasedToBlock;
}

void Ordering::accessing(Access& access) {
  const Order order = access.site->order;
  const Scope scope = access.site->scope;
  // A thread that drops an atomic's result cannot know whose release came before it.
  if (!access.isStrong() || !access.reads() || ((access.site->flags & kResultUnused) != 0 && order == Order::Relaxed))
    return;
  const Thread& thread = *access.thread;
  const Address address = access.address;
  const auto release = releases_.words.find(address | kWindowSize);
  if (release == releases_.words.end()) return;
  ThreadOrder& own = orderOf(thread);
  BlockOrder& block = blocks_[thread.block->seat];
  const auto take = [&](const Knowledge& released, Knowledge& seen, bool inScope) {
    if (released.empty()) return;
    setLearnt(*thread.block, true);
    if (acquires(order) && inScope) {
      own.known.join(released);
    } else {
      seen.join(released);
      own.known.released.join(released.released);
    }
  };
  take(release->second.knowledge, own.seenInDevice, scope != Scope::Block);
  const auto local = block.releases.find(address | kWindowSize);
  if (local != block.releases.end() && local->second.generation == release->second.generation) {
    take(local->second.knowledge, own.seenInBlock, true);
  }
}

void Ordering::stored(const Access& access) {
  const Site& site = *access.site;
  const bool continues = access.isAtomic() && site.op != AtomicOp::Store && site.op != AtomicOp::BarrierInit;
  if (!continues && !releases_.words.empty()) releases_.words.erase(access.address | kWindowSize);
  if (access.isStrong() && !isLocal(access.address)) publish(*access.thread, access.address, site.order, site.scope);
}

void Ordering::publish(Thread& thread, Address address, Order order, Scope scope) {
  BlockOrder& block = blocks_[thread.block->seat];
  if (!releases(order) && (thread.rank >= block.threads.size() || block.threads[thread.rank].releasedToBlock.empty()))
    return;
  const Knowledge now = releases(order) ? snapshot(thread, true) : Knowledge{};
  const ThreadOrder& own = orderOf(thread);
  ReleaseSequence& release = releases_.words[address | kWindowSize];
  if (release.generation == 0) release.generation = ++releases_.generations;
  if (scope != Scope::Block && !isShared(address)) release.add(releases(order) ? now : own.releasedToDevice);
  ReleaseSequence& local = block.releases[address | kWindowSize];
  if (local.generation != release.generation) local = {release.generation, {}};
  local.add(releases(order) ? now : own.releasedToBlock);
}

// Whether the time belongs to an operation that stream order puts before this launch.
bool Ordering::follows(Time time) const {
  const std::uint32_t serial = operations_.serialAt(time);
  if (serial == followed_[0] || serial == followed_[1]) return true;
  if (serial == operation_.serial || !operations_.operationAt(time).precedes(operation_.after)) return false;
  followed_ = {serial, followed_[0]};
  return true;
}

Relation Ordering::relation(Stamp earlier, const Thread& thread) const {
  const Time time = timeOf(earlier);
  if (time == Operations::kPending) return Relation::Unordered;
  if (follows(time)) return Relation::Ordered;
  const std::uint32_t owner = operations_.blockAt(time);
  if (owner == Operations::kNoBlock) return Relation::Unordered;
  const Operation& operation = operations_.operationAt(time);
  const std::uint32_t rank = threadOf(earlier);
  if (&operation == &operation_ && time < gridEpoch_) {
    return Relation::Ordered;
  }
  if (&operation == &operation_ && owner == thread.block->id) {
    if (time < thread.block->epoch || rank == thread.rank) return Relation::Ordered;
    if (rank / kWarpSize == thread.warp() && time < knownOfLane(thread, rank % kWarpSize)) return Relation::Ordered;
  }
  const BlockOrder& block = blocks_[thread.block->seat];
  if (!block.usesClocks) return Relation::Unordered;
  const Keys keys{operation, owner};
  const auto covered = [&](Clock Knowledge::* clock) {
    return keys.covers(block.known.*clock, earlier) ||
           (thread.rank < block.threads.size() && keys.covers(block.threads[thread.rank].known.*clock, earlier));
  };
  if (covered(&Knowledge::acquired)) return Relation::Ordered;
  return covered(&Knowledge::released) ? Relation::Unacquired : Relation::Unordered;
}

// That is why the last block to draw a ticket may reset the counter with a plain store.
bool Ordering::hasObserved(const Access& access) const {
  return std::ranges::any_of(access.thread->block->threads, [&](const Thread& thread) {
    const Observation& seen = thread.observation;
    const Time time = timeOf(seen.stamp);
    return seen.address == (access.address | kWindowSize) && time >= operations_.floor() &&
           access.size <= sizeof seen.value && std::memcmp(access.bytes, &seen.value, access.size) == 0 &&
           relation(seen.stamp, *access.thread) == Relation::Ordered;
  });
}

}  // namespace heddle
