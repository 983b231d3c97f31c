#include "units/mbarriers.h"

#include <fmt/format.h>

#include <cstring>

#include "check/describe.h"
#include "check/places.h"
#include "math/atomics.h"

namespace heddle {
namespace {

std::uint64_t wordAt(Address address) {
  std::uint64_t word = 0;
  std::memcpy(&word, bytesAt(address), sizeof word);
  return word;
}

}  // namespace

std::string Mbarriers::nameOf(Address address) const {
  static constexpr Site kWord{.size = 8};
  return "the mbarrier at " + placeOf(memory_.allocations, &launch_, address, &kWord).text;
}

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

// A race with the init may explain it.
void Mbarriers::report(Kind kind, const Site& site, const std::string& message, const char* help) {
  blameFrom(*Launch::running().block, reportAt(log_, launch_, kind, site, message, "used", help, true));
}

void Mbarriers::requireShared(const Site& site, Address address, bool mustBeOwn) {
  if (isShared(address) && (!mustBeOwn || address - Launch::running().block->sharedBase() < windows().slotSize)) return;
  if (isShared(address)) {
    report(Kind::InvalidPointer, site, nameOf(address) + " is another block's",
           "another block's mbarrier can be arrived at, but not initialised or waited for");
  } else {
    report(Kind::InvalidPointer, site, "an mbarrier is not in shared memory", "declare it __shared__");
  }
  launch_.fault(Fault::AddressSpace);
}

// The race check sees to the order of an init, and takes one that has been executed for good enough.
void Mbarriers::checkInitialised(Barrier& barrier, Address address, const Site& site) {
  const Thread& thread = Launch::running();
  if (barrier.block == nullptr || barrier.isInvalidated || barrier.word != wordAt(address)) {
    if (std::exchange(barrier.isMisused, true) || Shadow::unsetBytes(address, 8) != 0) return;
    return report(Kind::ApiMisuse, site,
                  nameOf(address) + (barrier.block == nullptr ? " has not been initialised"
                                     : barrier.isInvalidated  ? " is used after its inval"
                                                              : " has been overwritten by an ordinary store"),
                  "use an mbarrier only between its init and its inval, and let nothing else write to it");
  }
  if (!launch_.spec().hasPeersOrProxy() || ordering_.comesAfter(barrier.init, thread, false) ||
      !ordering_.comesAfter(barrier.init, thread) ||
      ordering_.sideCovers(&SideOrders::releasedInits, barrier.init, thread) ||
      ordering_.sideCovers(&SideOrders::inShared, barrier.init, thread))
    return;
  const Site& init = memory_.sites.of(barrier.init);
  log_.add(keyAt(Kind::DataRace, &init, Severity::Warning), [&] {
    Finding finding = findingAt(launch_, site, nameOf(address) + " is used, and nothing has released its init", "used");
    finding.locations.insert(finding.locations.begin(), locate(init.frame, "initialised"));
    finding.help = "the arrival between the two is relaxed: put a fence.mbarrier_init.release.cluster before it";
    return finding;
  });
}

void Mbarriers::checkArrival(Barrier& barrier, Address address, const Site& site, std::uint64_t count) {
  if (barrier.isMisused) return;
  if (const std::uint32_t pending = pendingArrivals(barrier.word); count > pending) {
    barrier.isMisused = true;
    return report(
        Kind::ApiMisuse, site,
        fmt::format("{} gets {}, and its phase lacks only {}", nameOf(address), countOf(count, "arrival"), pending),
        "give the init the count of all that arrive in a phase, and wait for one phase before arriving in the next");
  }
  if (barrier.phases == 0) return;
  const Thread& thread = Launch::running();
  const auto& waits = barrier.previous.waits;
  if ((barrier.block == thread.block && waits.contains(thread.rank)) ||
      std::ranges::any_of(waits, [&](const auto& wait) { return ordering_.comesAfter(wait.second, thread); }))
    return;
  // It does no harm until something waits.
  if (waits.empty()) return void(barrier.overtaken = &site);
  reportOvertaking(barrier, address, site, barrier.lastWait);
}

void Mbarriers::reportOvertaking(Barrier& barrier, Address address, const Site& arrival, const Site* wait) {
  barrier.isMisused = true;
  const std::uint32_t index = log_.add(keyAt(Kind::ApiMisuse, &arrival), [&] {
    return Finding{
        .message =
            fmt::format("{} may go on to a further phase before a wait has seen the last one end", nameOf(address)),
        .kernel = launch_.spec().kernel->name,
        .locations = {locate(arrival.frame, "arrives"), locate(wait->frame, "waits")},
        .help =
            "a wait knows a phase only by its parity, and could miss it: give the init the count of all that arrive "
            "in a phase, or make the arrival wait for the waiter"};
  });
  blameFrom(*Launch::running().block, index);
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
  if (barrier.overtaken != nullptr && !barrier.isMisused) reportOvertaking(barrier, address, *barrier.overtaken, &site);
  barrier.current.isAwaited = barrier.current.isAwaited || !isOver;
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
    log_.add(
        keyAt(Kind::DataRace, transaction.site),
        [&] {
          Finding finding{.kernel = launch_.spec().kernel->name};
          finding.message = fmt::format(
              "phase {} of {} expects {}, and copies bring it {}, so it may end before they have landed",
              barrier.phases - 1, nameOf(transaction.barrier), countOf(previous.expected, "byte"), previous.delivered);
          if (previous.expectedAt != nullptr)
            finding.locations.push_back(locate(previous.expectedAt->frame, "expects the bytes"));
          finding.locations.push_back(locate(transaction.site->frame, "brings more"));
          finding.help =
              "expect the bytes of all the phase's copies; if this one is for the next phase, wait for the end of this "
              "one first";
          return finding;
        },
        1, previous.delivered);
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
  constexpr std::size_t kMostNotes = 64;
  if (!isHang(finding.kind)) return;
  for (const auto& [address, barrier] : barriers_) {
    const Phase& phase = barrier.current;
    if (!phase.isAwaited || barrier.block == nullptr || finding.notes.size() >= kMostNotes) continue;
    const auto& index = barrier.block->index;
    std::string note = fmt::format("{} of block ({}, {}, {}) is in phase {}, and ", nameOf(address), index[0], index[1],
                                   index[2], barrier.phases);
    const std::uint32_t arrivals = pendingArrivals(wordAt(address));
    note += arrivals != 0 ? "waits for " + countOf(arrivals, "more arrival") : "all have arrived";
    if (phase.expected != phase.delivered)
      note += fmt::format("; it expects {}, and has had {}", countOf(phase.expected, "byte"), phase.delivered);
    finding.notes.push_back(std::move(note));
    if (barrier.lapped && arrivals != 0) {
      finding.help = fmt::format(
          "thread {} did not wait for {}, and a parity names only the latest: if it was left behind, make the arriving "
          "thread wait for it in each round, by a __syncwarp(), a barrier or a second mbarrier",
          *barrier.lapped, countOf(barrier.waiters.at(*barrier.lapped).missed, "phase"));
    }
    if (arrivals != 0 || phase.expectedAt == nullptr || !finding.help.empty()) continue;
    finding.locations.push_back(locate(phase.expectedAt->frame, "expects " + countOf(phase.expected, "byte")));
    finding.help =
        "a phase ends only when its copies have brought exactly the bytes that it expects; a tensor's box counts in "
        "full, even where it is filled";
  }
}

}  // namespace heddle
