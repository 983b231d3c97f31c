#include "units/mbarriers.h"

#include <cstring>

#include "math/atomics.h"

namespace heddle {
namespace {

using State = misuse::Mbarrier::State;

std::uint64_t wordAt(Address address) {
  std::uint64_t word = 0;
  std::memcpy(&word, bytesAt(address), sizeof word);
  return word;
}

}  // namespace

void Mbarriers::update(Barrier& barrier, std::uint64_t before, std::uint64_t after) {
  barrier.word = after;
  if ((before ^ after) >> kBarrierPhaseShift == 0) return;
  ++barrier.phases;
  barrier.previous = std::exchange(barrier.current, {});
  barrier.completed = barrier.gathered.knowledge;
}

void Mbarriers::stored(const Access& access) {
  const Site& site = *access.site;
  if (!access.isAtomic() || site.op < AtomicOp::BarrierInit) return;
  requireShared(site, access.address, site.initialisesBarrier());
  Thread& thread = *access.thread;
  thread.company = {0};
  Barrier& barrier = barriers_[access.address];
  const auto* operands = static_cast<const Bits*>(access.operands);
  if (site.initialisesBarrier()) {
    barrier = {.block = access.owner,
               .init = thread.stamp | stampOf(site),
               .word = applyAtomic(site.op, site.type, 0, operands[0], 0),
               .isInvalidated = operands[0] == 0};
    return;
  }
  barrier.isMisused = barrier.isMisused || access.read.origin != 0;
  checkInitialised(barrier, access.address, site);
  if (operands[0] != 0) checkArrival(barrier, access.address, site, operands[0]);
  if (const auto bytes = static_cast<std::int32_t>(operands[1]); bytes > 0) {
    barrier.current.expected += bytes;
    barrier.current.expectedAt = &site;
  } else {
    barrier.current.delivered -= bytes;
  }
  if (launch_.spec().hasPeersOrProxy() && (access.owner != thread.block || !releases(site.order)))
    barrier.gathered.add(ordering_.snapshot(thread).asExecuted());
  const std::uint64_t before = wordAt(access.address);
  update(barrier, before, applyAtomic(site.op, site.type, before, operands[0], operands[1]));
}

void Mbarriers::requireShared(const Site& site, Address address, bool mustBeOwn) {
  if (isShared(address) && (!mustBeOwn || address - Launch::running().block->sharedBase() < windows().slotSize)) return;
  tell(misuse::Mbarrier{site, address, isShared(address) ? State::AnotherBlocks : State::NotShared});
  launch_.fault(Fault::AddressSpace);
}

// The race check sees to the order of an init, and takes one that has been executed for good enough.
void Mbarriers::checkInitialised(Barrier& barrier, Address address, const Site& site) {
  const Thread& thread = Launch::running();
  if (barrier.block == nullptr || barrier.isInvalidated || barrier.word != wordAt(address)) {
    if (std::exchange(barrier.isMisused, true) || Shadow::unsetBytes(address, 8) != 0) return;
    return tell(misuse::Mbarrier{site, address,
                                 barrier.block == nullptr ? State::Uninitialised
                                 : barrier.isInvalidated  ? State::Invalidated
                                                          : State::Overwritten});
  }
  if (!launch_.spec().hasPeersOrProxy() || ordering_.comesAfter(barrier.init, thread, false) ||
      !ordering_.comesAfter(barrier.init, thread) ||
      ordering_.sideCovers(&SideOrders::releasedInits, barrier.init, thread) ||
      ordering_.sideCovers(&SideOrders::inShared, barrier.init, thread))
    return;
  tell(misuse::UnreleasedInit{site, address, barrier.init});
}

void Mbarriers::checkArrival(Barrier& barrier, Address address, const Site& site, std::uint64_t count) {
  if (barrier.isMisused) return;
  if (const std::uint32_t pending = pendingArrivals(barrier.word); count > pending) {
    barrier.isMisused = true;
    return tell(misuse::TooManyArrivals{site, address, count, pending});
  }
  if (barrier.phases == 0) return;
  const Thread& thread = Launch::running();
  const auto& waits = barrier.previous.waits;
  if ((barrier.block == thread.block && waits.contains(thread.rank)) ||
      std::ranges::any_of(waits, [&](const auto& wait) { return ordering_.comesAfter(wait.second, thread); }))
    return;
  // It does no harm until something waits.
  if (waits.empty()) return void(barrier.overtaken = &site);
  noteOvertaking(barrier, address, site, barrier.lastWait);
}

void Mbarriers::noteOvertaking(Barrier& barrier, Address address, const Site& arrival, const Site* wait) {
  barrier.isMisused = true;
  tell(misuse::OvertakingArrival{arrival, address, *wait});
}

void Mbarriers::use(const Site& site, Address address) {
  requireShared(site, address, true);
  checkInitialised(barriers_[address], address, site);
}

void Mbarriers::tested(const Site& site, Address address, bool isOver) {
  use(site, address);
  Barrier& barrier = barriers_[address];
  const Thread& thread = Launch::running();
  barrier.lastWait = &site;
  if (barrier.overtaken != nullptr && !barrier.isMisused) noteOvertaking(barrier, address, *barrier.overtaken, &site);
  barrier.current.isAwaited = barrier.current.isAwaited || !isOver;
  if (barrier.waiters.size() <= thread.rank) barrier.waiters.resize(thread.block->threads.size());
  Waiter& waiter = barrier.waiters[thread.rank];
  waiter.missed += std::max(barrier.phases, waiter.seen + 1) - (waiter.seen + 1);
  waiter.seen = barrier.phases;
  if (!isOver && waiter.missed != 0 && !barrier.lapped) barrier.lapped = thread.rank;
  if (!isOver) return;
  if (barrier.lapped == thread.rank) barrier.lapped.reset();
  barrier.previous.waits.try_emplace(thread.rank, thread.stamp);
  if (!barrier.completed.empty()) ordering_.learn(thread, barrier.completed);
}

Transaction Mbarriers::begin(const Site& site, Address address, std::uint32_t bytes) {
  Barrier& barrier = barriers_[address];
  Thread& thread = Launch::running();
  checkInitialised(barrier, address, site);
  const Time last = barrier.previous.last;
  const Time time = ordering_.channels().next(barrier.channel);
  Transaction made{&site,
                   address,
                   bytes,
                   time,
                   last != 0 && ordering_.comesAfter(stampAt(last), thread) ? last : 0,
                   ordering_.snapshot(thread).asExecuted()};
  made.completion.join(ordering_.channels().completionOf(time));
  return made;
}

void Mbarriers::complete(const Transaction& transaction) {
  Barrier& barrier = barriers_[transaction.barrier];
  // The phase before this one was complete without it, and its issuer could not know that.
  if (Phase& previous = barrier.previous; transaction.knew < previous.last) {
    previous.delivered += transaction.bytes;
    tell(misuse::TooManyBytes{*transaction.site, transaction.barrier, barrier.phases - 1, previous.expected,
                              previous.delivered, previous.expectedAt});
  }
  barrier.current.delivered += transaction.bytes;
  barrier.current.last = transaction.time;
  barrier.gathered.add(transaction.completion);
  const std::uint64_t before = wordAt(transaction.barrier);
  const std::uint64_t after = applyAtomic(AtomicOp::BarrierArrive, Type::U64, before, 0, -Bits{transaction.bytes});
  std::memcpy(bytesAt(transaction.barrier), &after, sizeof after);
  update(barrier, before, after);
  launch_.parking().wakePollers(bytesAt(transaction.barrier), nullptr);
}

void Mbarriers::blockEnded(Block& block) {
  barriers_.erase(barriers_.lower_bound(block.sharedBase()),
                  barriers_.lower_bound(block.sharedBase() + windows().slotSize));
}

void Mbarriers::found(Finding& finding) {
  if (!isHang(finding.kind)) return;
  for (const auto& [address, barrier] : barriers_) {
    const Phase& phase = barrier.current;
    if (!phase.isAwaited || barrier.block == nullptr) continue;
    AwaitedMbarrier awaited{address,        *barrier.block,  barrier.phases,  pendingArrivals(wordAt(address)),
                            phase.expected, phase.delivered, phase.expectedAt};
    if (barrier.lapped) awaited.lapped = {*barrier.lapped, barrier.waiters[*barrier.lapped].missed};
    launch_.tell(&Listener::stillAwaited, awaited, finding);
  }
}

constexpr UnitKind Mbarriers::kKind{"mbarriers", attachIfNeeded<Mbarriers>};
constexpr const UnitKind& kMbarriers = Mbarriers::kKind;
HEDDLE_REGISTER_IN(unitKinds, kMbarriers);

}  // namespace heddle
