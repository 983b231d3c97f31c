#include "order/weak_ordering.h"

#include <algorithm>
#include <cstring>

#include "math/atomics.h"
#include "order/keys.h"

namespace heddle {
namespace {

constexpr std::size_t kMostStores = 32;
constexpr std::size_t kMostReaders = 64;

std::uint64_t valueAt(const void* bytes, std::uint32_t size) {
  std::uint64_t value = 0;
  std::memcpy(&value, bytes, size);
  return value;
}

std::uint64_t valueStored(const Access& access, std::uint64_t old) {
  if (!access.isAtomic()) return valueAt(access.operands, access.size);
  const auto* operands = static_cast<const Bits*>(access.operands);
  const std::uint64_t result =
      applyAtomic(access.site->op, access.site->type, old, operands[0], operands[1], !isShared(access.address));
  return valueAt(&result, access.size);
}

}  // namespace

WeakOrdering::WeakOrdering(Launch& launch, Operation& operation, Operations& operations, Releases& releases,
                           bool allWillFollow, WeakMemory& memory)
    : Ordering(launch, operation, operations, releases, allWillFollow), running_(launch), memory_(memory) {
  if (operations.isOnlyUnsettled()) memory = {};
}

void WeakOrdering::blockStarted(Block& block) {
  Ordering::blockStarted(block);
  if (seats_.size() <= block.seat) seats_.resize(block.seat + 1);
  seats_[block.seat] = {};
}

WordHistory* WeakOrdering::historyFor(const Access& access) {
  if (isLocal(access.address)) return nullptr;
  const Site& site = *access.site;
  const Address address = dataAddress(access.address);
  WordHistories& words = isShared(address) ? seats_[access.owner->seat].shared : memory_.words;
  // An mbarrier, and a vector that moves in one piece, are always seen as they are now.
  const bool isFollowed = access.mayLag && access.size <= 8 && (site.flags & kContinues) == 0 &&
                          !(access.isAtomic() && site.op >= AtomicOp::BarrierInit) &&
                          (access.site->isStrong() || !launch_.spec().machine.mildlyWeak);
  const bool onlyReads = access.reads() && !access.site->updates();
  if ((!isFollowed || onlyReads) && !words.contains(address / 16)) return nullptr;
  if (!isFollowed && onlyReads && !access.site->isStrong()) return nullptr;

  std::vector<WordHistory>& near = words[address / 16];
  std::erase_if(near, [&](const WordHistory& other) {
    const bool overlaps = other.address < address + access.size && address < other.address + other.size;
    const bool same = other.address == address && other.size == access.size;
    return (site.flags & kContinues) != 0 ||
           (overlaps && !(isFollowed && same && other.stores.back().value == valueAt(access.bytes, access.size)));
  });
  if (!isFollowed) return nullptr;
  if (const auto own = std::ranges::find(near, address, &WordHistory::address); own != near.end()) return &*own;
  if (onlyReads) return nullptr;
  Store first{
      .value = valueAt(access.bytes, access.size), .writer = launch_.idOf(*access.thread), .device = operation_.device};
  if (releases_.words.contains(address))
    first.released = std::make_shared<Released>(releasedAt(*access.thread, address));
  return &near.emplace_back(WordHistory{address, access.size, {std::move(first)}});
}

bool WeakOrdering::isVisible(Stamp earlier, const Access& access) const {
  const Thread& thread = *access.thread;
  if (timeOf(earlier) < operations_.floor()) return true;
  const Relation order = relation(earlier, thread);
  if (order == Relation::Ordered) return true;
  // Working code is full of volatile loads of what was released and not acquired.
  if (order == Relation::Unacquired && !access.isAtomic() && launch_.spec().machine.mildlyWeak) return true;
  const Operation& operation = operations_.operationAt(timeOf(earlier));
  const Keys keys{operation, operations_.blockAt(timeOf(earlier))};
  const BlockOrder& block = blocks_[thread.block->seat];
  return keys.covers(block.known.fenced, earlier) || keys.covers(operation_.known.fenced, earlier) ||
         (thread.rank < block.threads.size() && keys.covers(block.threads[thread.rank].known.fenced, earlier)) ||
         (&operation != &operation_ && operation.precedes(fencedStreams_));
}

bool WeakOrdering::isOwn(Stamp stamp, const Thread& thread) const {
  return timeOf(stamp) >= operations_.floor() && operations_.distance(stamp, thread.stamp) == Distance::Thread;
}

std::size_t WeakOrdering::oldestFor(const WordHistory& history, const Access& access) {
  const std::vector<Store>& stores = history.stores;
  const auto visible = [&](Stamp stamp) { return isVisible(stamp, access); };
  for (std::size_t place = stores.size() - 1;; --place) {
    const Store& store = stores[place];
    // A loop that polls gets somewhere with each pass.
    const auto polledIt = [&](Stamp stamp) {
      return (stamp & kSiteMask) == stampOf(*access.site) && isOwn(stamp, *access.thread);
    };
    if ((access.site->flags & kPolled) != 0 && std::ranges::any_of(store.readers, polledIt))
      return std::min(place + 1, stores.size() - 1);
    if (store.readers.size() >= kMostReaders && place != 0) {
      running_.tell(&Listener::beyondScheduling, "a store had more readers than weak memory remembers");
      return place;
    }
    if (visible(store.stamp) || std::ranges::any_of(store.readers, visible)) return place;
    if (place != 0) continue;
    if (history.trimmed)
      running_.tell(&Listener::beyondScheduling, "a word had more stores than weak memory remembers");
    return 0;
  }
}

std::size_t WeakOrdering::choosePlace(const WordHistory& history, const Access& access) {
  const std::vector<Store>& stores = history.stores;
  const bool writes = !access.reads() || access.site->updates();
  const auto isOpen = [&](const Store& next) { return !writes || !next.updates; };
  if (!launch_.scheduled() || std::none_of(stores.begin() + 1, stores.end(), isOpen)) return stores.size() - 1;
  std::vector<std::size_t> places{stores.size() - 1};
  for (std::size_t next = stores.size() - 1, oldest = oldestFor(history, access); next > oldest; --next) {
    if (isOpen(stores[next])) places.push_back(next - 1);
  }
  return places[places.size() > 1 ? running_.chooser().choose(writes ? Choice::Store : Choice::Load, places.size())
                                  : 0];
}

void WeakOrdering::acquireFrom(const WordHistory& history, std::size_t place, const Access& access) {
  const ThreadId me = launch_.idOf(*access.thread);
  if (const Store& store = history.stores[place]; store.released) {
    const bool isNear = store.device == operation_.device;
    const Knowledge& released = isNear ? store.released->toDevice : store.released->toSystem;
    take(access, released, isNear ? Scope::Device : Scope::System);
    if (store.writer.launch != me.launch) operation_.heard.join(released);
  }
  // Each store has only what the sequence has released within its own block, and its own cluster.
  const ClusterGrid clusters{operation_.grid, operation_.cluster};
  for (;; --place) {
    const Store& store = history.stores[place];
    if (store.released && store.writer.launch == me.launch && store.writer.block == me.block)
      take(access, store.released->toBlock, Scope::Block);
    if (hasPeers_ && store.released && store.writer.launch == me.launch &&
        clusters.clusterOf(store.writer.block) == clusters.clusterOf(me.block))
      take(access, store.released->toCluster, Scope::Cluster);
    if (place == 0 || !store.updates) return;
  }
}

void WeakOrdering::read(WordHistory& history, std::size_t place, const Access& access) {
  const Thread& thread = *access.thread;
  const Stamp mine = thread.stamp | stampOf(*access.site);
  const auto isMine = [&](Stamp stamp) { return isOwn(stamp, thread); };
  std::vector<Stamp>& readers = history.stores[place].readers;
  if (readers.size() < kMostReaders && std::ranges::find(readers, mine) == readers.end()) readers.push_back(mine);
  if (!access.site->canAcquire()) return;
  acquireFrom(history, place, access);
  // An acquire also completes the pattern that an earlier read of the same word began.
  for (std::size_t earlier = 0; acquires(access.site->order) && earlier < place; ++earlier) {
    if (std::ranges::any_of(history.stores[earlier].readers, isMine)) acquireFrom(history, earlier, access);
  }
}

void WeakOrdering::accessing(Access& access) {
  WordHistory* history = storing_ = historyFor(access);
  if (history == nullptr) return Ordering::accessing(access);
  std::vector<Store>& stores = history->stores;
  const std::size_t place = choosePlace(*history, access);
  const std::uint64_t old = stores[place].value;
  if (const Store& newest = stores.back(); place + 1 == stores.size()) {
    Ordering::accessing(access);
  } else {
    std::memcpy(older_.data(), &old, sizeof old);
    access.newest = std::exchange(access.bytes, older_.data());
    const bool released = relation(newest.stamp, *access.thread) == Relation::Unacquired;
    running_.tell(&Listener::missed, Miss{newest.site, newest.writer, newest.value, released});
  }
  if (access.reads()) read(*history, place, access);

  // A poll that changes nothing would soon crowd out the stores that do.
  const bool idles = access.site->updates() && (access.site->flags & kPolled) != 0 && valueStored(access, old) == old;
  if (idles || (access.reads() && !access.site->updates())) {
    storing_ = nullptr;
    return;
  }
  place_ = place + 1;
  stores.insert(stores.begin() + static_cast<std::ptrdiff_t>(place_),
                {.value = valueStored(access, old),
                 .stamp = access.thread->stamp,
                 .site = access.site,
                 .writer = launch_.idOf(*access.thread),
                 .device = operation_.device,
                 .updates = access.site->updates(),
                 .released = access.site->updates() ? stores[place].released : nullptr});
  // What the sequence has released within another block is not this one's.
  Store& made = stores[place_];
  if (const Store& before = stores[place];
      made.released && (before.writer.launch != made.writer.launch || before.writer.block != made.writer.block)) {
    const bool isNear = before.device == made.device;
    made.released = std::make_shared<Released>(
        Released{{}, isNear ? made.released->toDevice : Knowledge{}, made.released->toSystem});
  }
  if (stores.size() > kMostStores && place_ > 1) {
    stores.erase(stores.begin());
    history->trimmed = true;
    --place_;
  }
}

void WeakOrdering::stored(const Access& access) {
  if (storing_ == nullptr || !access.site->isStrong()) {
    if (access.newest == nullptr) Ordering::stored(access);
    return;
  }
  Thread& thread = *access.thread;
  const Site& site = *access.site;
  Store& store = storing_->stores[place_];
  Released released = releaseOf(thread, site.order, reachAt(access.address, site.scope));
  if (releases(site.order)) store.own = std::make_shared<Released>(released);
  // A store also completes the pattern that its thread's earlier release of the same word began.
  for (const Store& earlier : std::span(storing_->stores).first(place_)) {
    if (earlier.own && earlier.writer == store.writer) released.join(*earlier.own);
  }
  if (access.newest == nullptr && !access.site->updates()) releases_.words.erase(dataAddress(access.address));
  if (released.toBlock.empty()) return;
  if (access.newest == nullptr) add(thread, access.address, released);
  if (store.released) released.join(*store.released);
  store.released = std::make_shared<Released>(std::move(released));
}

void WeakOrdering::fenced(Thread& thread, Order order, Scope scope) {
  if (order != Order::Sequential) return Ordering::fenced(thread, order, scope);
  FenceOrder& ofBlock = seats_[thread.block->seat].fences;
  const std::array all{&ofBlock, hasPeers_ ? &clusterFences_[thread.block->cluster->index] : &ofBlock,
                       &memory_.devices[operation_.device], &memory_.system};
  const std::span within(all.data(), 1 + static_cast<unsigned>(scope));
  for (const FenceOrder* earlier : within) {
    learn(thread, {.fenced = earlier->threads});
    fencedStreams_.join(earlier->streams);
  }
  Ordering::fenced(thread, order, scope);
  const Knowledge& own = fencedFor(thread)->toBlock;
  for (FenceOrder* later : within) {
    later->threads.join(own.acquired);
    later->threads.join(own.fenced);
    later->streams.join(own.streams);
    later->streams.join(fencedStreams_);
  }
}

}  // namespace heddle
