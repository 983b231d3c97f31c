// The lifetime of a block's shared memory, by happens-before. Another block's access must follow its start and precede
// its end, and so must the end of an asynchronous one.
#include <fmt/format.h>

#include "check/checker.h"
#include "check/describe.h"
#include "check/places.h"

namespace heddle {
namespace {

class Lifetimes : public Listener {
 public:
  static bool isNeeded(const LaunchSpec& spec) { return spec.hasPeersOrProxy(); }

  Lifetimes(const Checking& checking, const Launch& launch, const Ordering& ordering)
      : checking_(checking), launch_(launch), ordering_(ordering) {}

  unsigned interests() const override { return kAccessEvents; }

  void accessing(Access& access) override {
    const Thread& thread = *access.thread;
    const Site& site = *access.site;
    const bool isRemote = access.owner != thread.block;
    if (access.owner == nullptr || (!isRemote && access.time == 0)) return;
    const Stamp stamp = access.time != 0 ? stampAt(access.time) : thread.stamp;
    const decltype(latest_) own{stamp, &site, access.owner};
    if (std::exchange(latest_, own) == own) return;
    if (isRemote) inspect(access);
    // An owner that polls a flag has seen the store, in no order that clocks could show.
    const bool onBarrier = access.isAtomic() && site.op >= AtomicOp::BarrierInit;
    if (access.time == 0 && access.site->isStrong() && access.stores() && !onBarrier && launch_.spec().has(kPolls))
      return;
    const std::uint64_t visitor = std::uint64_t{checking_.operations.blockAt(timeOf(stamp))} << 10 | threadOf(stamp);
    visits_[access.owner][visitor] = {stamp, &site, access.address, launch_.idOf(thread)};
  }

  void blockEnding(Block& block) override {
    const auto entry = visits_.extract(&block);
    if (!entry || launch_.firstFault()) return;
    const Thread* witness = &block.threads.front();
    for (const auto& [visitor, visit] : entry.mapped()) {
      const auto follows = [&](const Thread& thread) {
        return ordering_.comesAfter(visit.stamp, *(witness = &thread));
      };
      if (!follows(*witness) && std::ranges::none_of(block.threads, follows)) reportOutliving(block, visit);
    }
  }

 private:
  // The latest access by one thread or one channel.
  struct Visit {
    Stamp stamp;
    const Site* site;
    Address address;
    ThreadId thread;
  };

  void inspect(const Access& access) {
    const Site& site = *access.site;
    const auto report = [&](const char* rest, const char* help) {
      checking_.log.add({Kind::DataRace, Severity::Error, {addressOf(&site), addressOf(help)}}, [&] {
        Finding finding = findingAt(launch_, site, describeAction(site) + " of another block's", describeAction(site));
        placeOf(checking_.memory.allocations, &launch_, access.address, &site).appendTo(finding);
        finding.message += rest;
        finding.help = help;
        return finding;
      });
    };
    if (!ordering_.knowsStartOf(*access.owner, *access.thread))
      report(", when that block may not have started",
             "call cluster.sync() before the first access to another block's shared memory");
    if (access.isAtomic() && site.scope == Scope::Block && site.op < AtomicOp::BarrierInit)
      report(", which its scope leaves out", "use cluster scope or wider, such as atomicAdd() for atomicAdd_block()");
  }

  // A GPU lets a block's own copies finish, though the manual does not promise it.
  void reportOutliving(const Block& block, const Visit& visit) {
    const bool isOwn = visit.thread.block == block.id;
    const Site& site = *visit.site;
    checking_.log.add(keyAt(Kind::UseAfterFree, &site, isOwn ? Severity::Warning : Severity::Error), [&] {
      Finding finding{.kernel = launch_.spec().kernel->name};
      finding.message = fmt::format("block ({}, {}, {}) may exit before this {} of its", block.index[0], block.index[1],
                                    block.index[2], describeAction(site));
      placeOf(checking_.memory.allocations, &launch_, visit.address, &site).appendTo(finding);
      Location& location = finding.locations.emplace_back(locate(site.frame, describeAction(site)));
      location.thread = coordinates(visit.thread.rank, launch_.spec().block);
      location.block = coordinates(visit.thread.block, launch_.spec().grid);
      finding.help = (site.flags & kAsynchronous) != 0
                         ? fmt::format("a block's shared memory goes when it exits, and the {} lasts until {}",
                                       site.name, describeWait(site))
                         : kClusterLifetimeHelp;
      return finding;
    });
  }

  const Checking& checking_;
  const Launch& launch_;
  const Ordering& ordering_;
  std::tuple<Stamp, const Site*, const Block*> latest_;
  std::unordered_map<const Block*, std::map<std::uint64_t, Visit>> visits_;
};

constexpr CheckerKind kLifetimes{"lifetimes", Stage::Inspects, listenerWithOrder<Lifetimes>};
HEDDLE_REGISTER_IN(checkerKinds, kLifetimes);

}  // namespace
}  // namespace heddle
