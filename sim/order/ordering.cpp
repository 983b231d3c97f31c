#include "order/ordering.h"

#include <algorithm>
#include <cstring>

#include "order/covering.h"
#include "order/keys.h"

namespace heddle {
namespace {

void advance(Thread& thread, Time time) {
  thread.setTime(time);
  if (__heddle_running.thread == &thread) __heddle_running.stamp = thread.stamp;
}

// What a block's or a cluster's own threads have released through the word, since its last plain store.
const Knowledge& releasedAmong(const std::unordered_map<Address, ReleaseSequence>& near, Address address,
                               const Releases::Word& word) {
  static const Knowledge& nothing = *new Knowledge;  // kernels may still run while the program exits
  const auto found = near.find(dataAddress(address));
  return found != near.end() && found->second.generation == word.toSystem.generation ? found->second.knowledge
                                                                                     : nothing;
}

// Two threads of one warp are the nearest that the inlined check takes for a pair.
constexpr Stamp roleOfAnyPair(Distance reach) { return roleOfPair(Distance::Warp, reach); }

}  // namespace

void describeLaunch(const LaunchSpec& spec, Operation& operation, const Operations& operations, Releases& releases) {
  if (operations.isOnlyUnsettled()) {
    if (!releases.words.empty()) releases.words.clear();
    if (!releases.polled.empty()) releases.polled = {};
    releases.nextKey = 0;
  }
  operation.kernel = spec.kernel;
  operation.device = spec.device;
  operation.keepsEverySite = spec.has(kHasAcceptedSites);
  operation.grid = spec.grid;
  operation.block = spec.block;
  operation.cluster = spec.cluster;
  operation.dynamicSharedSize = spec.dynamicSharedSize;
  operation.reach = spec.has(kOrdersAnything)                         ? Distance::Launch
                    : spec.has(kOrdersWarps) || spec.machine.lockstep ? Distance::Warp
                                                                      : Distance::Thread;
  operation.polls = spec.has(kPolls);
  operation.hasBlockAtomics = spec.has(kHasBlockAtomics);
  operation.firstKey = releases.nextKey;
  releases.nextKey +=
      volume(spec.grid) * (volume(spec.block) + 2 + kWarpSize) + (spec.has(kUsesAsyncProxy) ? Channels::kMost : 0);
}

Ordering::Ordering(const Launch& launch, Operation& operation, Operations& operations, Releases& releases,
                   bool allWillFollow)
    : launch_(launch),
      operation_(operation),
      operations_(operations),
      releases_(releases),
      allWillFollow_(allWillFollow) {}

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
  order.acquiredMaps.clear();
  order.chunks.assign(1, operations_.takeChunk(operation_, block.id));
  order.exposedUpTo = order.latest = block.epoch = order.chunks.front();
  setLearnt(block, false);
  if (operation_.reach != Distance::Thread) order.warps.resize(block.warps.size());
  if (!block.cluster || order.cluster) return;
  order.cluster =
      block.clusterRank == 0 ? std::make_shared<ClusterOrder>() : blocks_[block.cluster->members[0]->seat].cluster;
}

void Ordering::closeTimes(BlockOrder& order, Time bound) {
  for (const Time chunk : order.chunks) operations_.close(chunk, bound);
  order.chunks.erase(order.chunks.begin(), order.chunks.end() - 1);
}

void Ordering::blockEnded(Block& block) {
  BlockOrder& order = blocks_[block.seat];
  closeTimes(order, operations_.now());
  order.cluster.reset();
  if (!order.usesClocks) return;
  order.usesClocks = order.learnt = order.hasFenced = false;
  order.known = {};
  order.fencing = {};
  order.seenStreams = {};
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

const Released* Ordering::fencedFor(const Thread& thread) const {
  const BlockOrder& block = blocks_[thread.block->seat];
  const Released* own =
      thread.rank < block.threads.size() ? block.threads[thread.rank].fencing.released.get() : nullptr;
  return own != nullptr ? own : block.fencing.released.get();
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
  if (std::exchange(order.hasFenced, false) || order.learnt) {
    for (ThreadOrder& thread : order.threads) order.fencing.join(std::exchange(thread.fencing, {}));
  }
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
  // No barrier orders a store with a load through the read-only path, or waits for the async proxy.
  if (!allWillFollow_ || !operations_.isOnlyUnsettled() || launch_.spec().has(kLoadsReadOnly | kUsesAsyncProxy)) return;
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
  if (!order.learnt && !order.hasFenced) return;
  Gathered pooled;
  forEachBit(lanes, [&](unsigned lane) {
    const ThreadOrder& one = orderOf(block.lane(warp, lane));
    pooled.known.join(one.known);
    pooled.fencing.join(one.fencing);
  });
  forEachBit(lanes, [&](unsigned lane) {
    ThreadOrder& one = orderOf(block.lane(warp, lane));
    one.known = pooled.known;
    one.fencing = pooled.fencing;
  });
}

void Ordering::namedBarrierReached(Block& block, unsigned warp, std::uint64_t number) {
  const std::uint32_t lanes = block.lanesOf(warp);
  lanesSynchronised(block, warp, lanes);
  Thread& first = block.lane(warp, std::countr_zero(lanes));
  const Knowledge released = snapshot(first, false);
  Gathered& gathered = blocks_[block.seat].namedBarriers[number];
  if (number >= kWarpgroupBarrier) return gathered.known.ownSide().heldAtWgmma.join(released.released);
  gathered.known.join(released);
  gathered.fencing.join(orderOf(first).fencing);
}

void Ordering::namedBarrierReleased(Block& block, std::uint32_t warps, std::uint64_t number) {
  BlockOrder& order = blocks_[block.seat];
  const Gathered gathered = std::move(order.namedBarriers.extract(number).mapped());
  setLearnt(block, true);
  forEachBit(warps, [&](unsigned warp) {
    forEachBit(block.warps[warp].live, [&](unsigned lane) {
      ThreadOrder& one = orderOf(block.lane(warp, lane));
      one.known.join(gathered.known);
      if (number < kWarpgroupBarrier) one.fencing = gathered.fencing;
    });
  });
}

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
    if (!operations_.isOnlyUnsettled()) own.join(operation_.known);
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
  BlockOrder& block = blocks_[thread.block->seat];
  if (acquires(order) && (own.fencing.seen || block.fencing.seen)) {
    for (const Scope from : {Scope::Block, Scope::Cluster, Scope::Device, Scope::System}) {
      for (Released* seen : {own.fencing.seen.get(), block.fencing.seen.get()}) {
        if (from <= scope && seen != nullptr && !seen->within(from).empty()) own.known.join(seen->within(from));
      }
    }
    setLearnt(*thread.block, true);
    if (own.fencing.seen && scope >= Scope::Device && own.fencing.seen->toSystem.empty()) own.fencing.seen.reset();
  }
  if (!releases(order)) return;
  block.hasFenced = true;
  if (!own.fencing.released) own.fencing.released = block.fencing.released;
  Released& released = Fencing::own(own.fencing.released);
  released.toBlock = snapshot(thread, true);
  if (scope != Scope::Block && hasPeers_) released.toCluster = released.toBlock;
  if (scope >= Scope::Device) released.toDevice = released.toBlock;
  if (scope == Scope::System) released.toSystem = released.toBlock;
}

void Ordering::learn(const Thread& thread, const Knowledge& known) {
  orderOf(thread).known.join(known);
  setLearnt(*thread.block, true);
}

void Ordering::take(const Access& access, const Knowledge& released, Scope scope) {
  if (released.empty()) return;
  const Thread& thread = *access.thread;
  if (acquires(access.site->order) && access.site->scope >= scope) return learn(thread, released);
  ThreadOrder& own = orderOf(thread);
  setLearnt(*thread.block, true);
  Fencing::own(own.fencing.seen).within(scope).join(released);
  own.known.released.join(released.released);
  blocks_[thread.block->seat].seenStreams.join(released.streams);
}

void Ordering::hear(const Access& access, const Operation& setter) {
  Knowledge known = setter.known;
  if (setter.kernel == nullptr) known.streams.raise(setter.stream, setter.sequence);
  operation_.heard.join(known);
  // A copy's bytes are the device's own by the time that they can be read.
  const bool isNear =
      setter.role != Role::HostAccess && (setter.device == operation_.device || setter.kernel == nullptr);
  take(access, known, isNear ? Scope::Device : Scope::System);
}

void Ordering::accessing(Access& access) {
  if (!access.site->canAcquire()) return;
  const auto found = releases_.words.find(dataAddress(access.address));
  if (found == releases_.words.end()) return;
  // What an mbarrier itself passes on cannot show that it was initialised in time.
  access.acquiresLate = found->second.init != 0 && !comesAfter(found->second.init, *access.thread);
  if (!access.acquiresLate) acquire(access, found->second);
}

void Ordering::checked(const Access& access) { acquire(access, releases_.words.at(dataAddress(access.address))); }

void Ordering::acquire(const Access& access, const Releases::Word& word) {
  const Address address = dataAddress(access.address);
  const bool isOwn = word.launch == operation_.serial;
  if (operation_.device < word.toDevices.size()) {
    take(access, word.toDevices[operation_.device].knowledge, Scope::Device);
    if (!isOwn) operation_.heard.join(word.toDevices[operation_.device].knowledge);
  }
  if (!isOwn && word.toDevices.size() + operation_.device > 1) {
    take(access, word.toSystem.knowledge, Scope::System);
    operation_.heard.join(word.toSystem.knowledge);
  }
  const BlockOrder& block = blocks_[access.thread->block->seat];
  take(access, releasedAmong(block.releases, address, word), Scope::Block);
  if (hasPeers_) take(access, releasedAmong(block.cluster->releases, address, word), Scope::Cluster);
}

Released Ordering::releasedAt(const Thread& thread, Address address) const {
  const auto found = releases_.words.find(dataAddress(address));
  if (found == releases_.words.end()) return {};
  const Releases::Word& word = found->second;
  Released released{.toSystem = word.toSystem.knowledge};
  if (operation_.device < word.toDevices.size()) released.toDevice = word.toDevices[operation_.device].knowledge;
  const BlockOrder& block = blocks_[thread.block->seat];
  released.toBlock = releasedAmong(block.releases, address, word);
  if (hasPeers_) released.toCluster = releasedAmong(block.cluster->releases, address, word);
  return released;
}

void Ordering::stored(const Access& access) {
  if (isLocal(access.address)) return;
  if (!access.site->updates() && !releases_.words.empty()) releases_.words.erase(dataAddress(access.address));
  const Site& site = *access.site;
  if (site.initialisesBarrier()) return void(releases_.words[dataAddress(access.address)].init = access.thread->stamp);
  if (access.isAtomic() && site.op >= AtomicOp::BarrierInit)
    return publish(*access.thread, access.address, site.order, site.scope);
  if (access.site->isStrong()) carryRelease(access);
}

Released Ordering::releaseOf(Thread& thread, Order order, Scope scope) {
  const Released* fenced = fencedFor(thread);
  Released released = fenced != nullptr ? *fenced : Released{};
  if (releases(order)) {
    released.toBlock = released.toDevice = snapshot(thread, true);
    if (hasPeers_) released.toCluster = released.toBlock;
    if (scope == Scope::System) released.toSystem = released.toBlock;
  }
  // Programs set a flag for the host with any atomic, so there only the fence's scope counts.
  if (scope < Scope::Device) released.toDevice = released.toSystem = {};
  if (scope == Scope::Block) released.toCluster = {};
  return released;
}

void Ordering::publish(Thread& thread, Address address, Order order, Scope scope) {
  const Released* fenced = fencedFor(thread);
  scope = reachAt(address, scope);
  if (releases(order) || (fenced != nullptr && scope < Scope::Device)) {
    add(thread, address, releaseOf(thread, order, scope));
  } else if (fenced != nullptr) {
    add(thread, address, *fenced);
  }
}

void Ordering::carryRelease(const Access& access) {
  constexpr std::size_t kMostWords = 8;
  Thread& thread = *access.thread;
  const Site& site = *access.site;
  const Address data = dataAddress(access.address);
  const Scope scope = reachAt(access.address, site.scope);
  if (!releases(site.order) && thread.rank >= blocks_[thread.block->seat].threads.size())
    return publish(thread, access.address, site.order, scope);
  auto& last = orderOf(thread).lastReleases;
  const auto own = std::ranges::find(last, data, &std::pair<Address, Released>::first);
  if (releases(site.order)) {
    if (own != last.end() || last.size() == kMostWords) last.erase(own != last.end() ? own : last.begin());
    return add(thread, access.address, last.emplace_back(data, releaseOf(thread, site.order, scope)).second);
  }
  if (own != last.end())
    add(thread, access.address, scope >= Scope::Device ? own->second : Released{own->second.toBlock});
  publish(thread, access.address, site.order, scope);
}

void Ordering::add(const Thread& thread, Address address, const Released& released) {
  const Releases::Word& word = releases_.add(address, operation_, released.toDevice, released.toSystem);
  const auto addNear = [&](ReleaseSequence& near, const Knowledge& known) {
    if (near.generation != word.toSystem.generation) near = {word.toSystem.generation, {}};
    near.add(known);
  };
  BlockOrder& block = blocks_[thread.block->seat];
  addNear(block.releases[dataAddress(address)], released.toBlock);
  if (!released.toCluster.empty()) addNear(block.cluster->releases[dataAddress(address)], released.toCluster);
}

// Whether the time belongs to an operation that stream order puts before this launch.
bool Ordering::follows(Time time) const {
  const std::uint32_t serial = operations_.serialAt(time);
  if (serial == followed_[0] || serial == followed_[1]) return true;
  if (serial == operation_.serial || !operations_.operationAt(time).precedes(operation_.known.streams)) return false;
  followed_ = {serial, followed_[0]};
  return true;
}

Relation Ordering::relation(Stamp earlier, const Thread& thread) const {
  const Time time = timeOf(earlier);
  if (time == Operations::kPending) return Relation::Unordered;
  if (follows(time)) return Relation::Ordered;
  const std::uint32_t owner = operations_.blockAt(time);
  const Operation& operation = operations_.operationAt(time);
  const std::uint32_t rank = threadOf(earlier);
  if (&operation == &operation_ && owner < Operations::kFirstChannel && time < gridEpoch_) {
    return Relation::Ordered;
  }
  if (&operation == &operation_ && owner == thread.block->id) {
    if (time < thread.block->epoch || rank == thread.rank) return Relation::Ordered;
    if (rank / kWarpSize == thread.warp() && time < knownOfLane(thread, rank % kWarpSize)) return Relation::Ordered;
  }
  const BlockOrder& block = blocks_[thread.block->seat];
  const Keys keys{operation, owner};
  const bool isOther = &operation != &operation_;
  const auto hasAcquired = [&](const Knowledge& known) {
    return keys.covers(known.acquired, earlier) || (isOther && operation.precedes(known.streams));
  };
  if (anyKnows(thread, hasAcquired) || (isOther && keys.covers(operation_.known.acquired, earlier)))
    return Relation::Ordered;
  if (anyKnows(thread, [&](const Knowledge& known) { return keys.covers(known.released, earlier); }) ||
      (isOther && operation.precedes(block.seenStreams)))
    return Relation::Unacquired;
  return operation.wasIssuedBefore(operation_.known.streams) ? Relation::Unlanded : Relation::Unordered;
}

// That is why the last block to draw a ticket may reset the counter with a plain store.
bool Ordering::hasObserved(const Access& access) const {
  const Address data = dataAddress(access.address);
  const LastUpdate& last = __heddle_running.lastUpdateNear(data);
  // The value cannot tell of an update that has left it as it was, and a store would race with that one.
  return std::ranges::any_of(access.thread->block->threads, [&](const Thread& thread) {
    const Observation& seen = thread.observation;
    return seen.address == data && timeOf(seen.stamp) >= operations_.floor() &&
           !(access.stores() && last.isKnownToFollow(seen)) && access.size <= sizeof seen.value &&
           std::memcmp(access.bytes, &seen.value, access.size) == 0 &&
           relation(seen.stamp, *access.thread) == Relation::Ordered;
  });
}

}  // namespace heddle
