#include "engine/mbarriers.h"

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
  if ((before ^ after) >> kBarrierPhaseShift == 0) return;
  ++barrier.phases;
  barrier.previous = std::exchange(barrier.current, {});
  barrier.completed = barrier.gathered.knowledge;
}

void Mbarriers::stored(const Access& access) {
  const Site& site = *access.site;
  if (!access.isAtomic() || site.op < AtomicOp::BarrierInit || access.owner == nullptr) return;
  Thread& thread = *access.thread;
  Barrier& barrier = barriers_[access.address];
  if (site.op == AtomicOp::BarrierInit) {
    barrier = {.block = access.owner, .init = thread.stamp | stampOf(site)};
    return;
  }
  checkInitialised(barrier, access.address, site);
  const auto* operands = static_cast<const Bits*>(access.operands);
  if (const auto bytes = static_cast<std::int32_t>(operands[1]); bytes > 0) {
    barrier.current.expected += bytes;
    barrier.current.expectedAt = &site;
  } else {
    barrier.current.delivered -= bytes;
  }
  if (launch_.spec().sharesWidely() && (access.owner != thread.block || !releases(site.order)))
    barrier.gathered.add(ordering_.snapshot(thread).asExecuted());
  const std::uint64_t before = wordAt(access.address);
  update(barrier, before, applyAtomic(site.op, site.type, before, operands[0], operands[1]));
}

// Atomics do not race with each other, but nothing may overtake this one.
void Mbarriers::checkInitialised(const Barrier& barrier, Address address, const Site& site) {
  const Thread& thread = Launch::running();
  if (!launch_.spec().sharesWidely() || barrier.block == nullptr || ordering_.comesAfter(barrier.init, thread, false))
    return;
  const bool isExecuted = ordering_.comesAfter(barrier.init, thread);
  const Site& init = memory_.sites.of(barrier.init);
  log_.add(keyAt(Kind::DataRace, &init, isExecuted ? Severity::Warning : Severity::Error), [&] {
    Finding finding = findingAt(launch_, site, nameOf(address) + " is used, and nothing has released its init", "used");
    finding.locations.insert(finding.locations.begin(), locate(init.frame, "initialised"));
    finding.help = isExecuted
                       ? "the arrival between the two is relaxed: put a fence.mbarrier_init.release.cluster before it"
                   : barrier.block == thread.block ? "put a __syncthreads() between the two"
                                                   : "put a cluster.sync() between the two";
    return finding;
  });
}

void Mbarriers::tested(Address address, bool isOver) {
  const auto entry = barriers_.find(address);
  if (entry == barriers_.end()) return;
  Barrier& barrier = entry->second;
  barrier.current.isAwaited = barrier.current.isAwaited || !isOver;
  if (isOver && !barrier.completed.empty()) ordering_.learn(Launch::running(), barrier.completed);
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
    if (arrivals != 0 || phase.expectedAt == nullptr || !finding.help.empty()) continue;
    finding.locations.push_back(locate(phase.expectedAt->frame, "expects " + countOf(phase.expected, "byte")));
    finding.help =
        "a phase ends only when its copies have brought exactly the bytes that it expects; a tensor's box counts in "
        "full, even where it is filled";
  }
}

}  // namespace heddle
