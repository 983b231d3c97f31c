// Atomics exclude each other only where they take the very same bytes. Those that overlap in part must be ordered.
#include <unordered_map>

#include "abi/atomic_ops.h"
#include "check/checker.h"
#include "check/describe.h"
#include "check/places.h"
#include "order/ordering.h"

namespace heddle {
namespace {

class AtomicSizes : public Listener {
 public:
  static bool isNeeded(const LaunchSpec& spec) { return mixesAtomicSizes(spec.features | spec.featuresBeside); }

  AtomicSizes(const Checking& checking, const Launch& launch, const Ordering& ordering)
      : checking_(checking), launch_(launch), ordering_(ordering) {}

  unsigned interests() const override { return kAccessEvents; }
  void blockEnded(Block& block) override { inShared_.erase(&block); }

  void accessing(Access& access) override {
    const Site& site = *access.site;
    if (!access.isAtomic() || access.time != 0 || site.op >= AtomicOp::BarrierInit || isLocal(access.address)) return;
    const Range bytes{dataAddress(access.address), access.size};
    if (access.owner == nullptr && launch_.spec().featuresBeside != 0) meetOtherLaunches(access);
    std::vector<Users>& near = (access.owner != nullptr ? inShared_[access.owner] : inGlobal_)[bytes.begin / 8];
    Users* own = nullptr;
    for (Users& users : near) {
      if (users.site == &site && users.bytes == bytes) own = &users;
      if (!users.bytes.meets(bytes) || !clash(*users.site, site)) continue;
      for (const Stamp stamp : users.latest) {
        if (!ordering_.comesAfter(stamp, *access.thread)) report(*users.site, access);
      }
    }
    if (own == nullptr) own = &near.emplace_back(Users{&site, bytes});
    if (own->latest[0] != access.thread->stamp) own->latest = {access.thread->stamp, own->latest[0]};
  }

 private:
  struct Users {
    const Site* site;
    Range bytes;
    std::array<Stamp, 2> latest{};
  };
  using Words = std::unordered_map<Address, std::vector<Users>>;

  // A compare-and-swap of the whole word is how a GPU itself updates a part of one.
  static bool clash(const Site& one, const Site& other) {
    const Site& wider = sizeOfAtomicElement(one.type) > sizeOfAtomicElement(other.type) ? one : other;
    return sizeOfAtomicElement(one.type) != sizeOfAtomicElement(other.type) &&
           (one.op != AtomicOp::Load || other.op != AtomicOp::Load) &&
           (wider.size != 4 || (wider.op != AtomicOp::CompareExchange && wider.op != AtomicOp::Load));
  }

  void meetOtherLaunches(const Access& access) {
    for (Address at = access.address; at < access.address + access.size; at += 4) {
      for (const Stamp stamp : checking_.histories.writesAt(at)) {
        const Site& site = checking_.memory.sites.of(stamp);
        if (site.isAtomic() && site.frame != nullptr && clash(site, *access.site) &&
            checking_.operations.serialAt(timeOf(stamp)) != ordering_.operation().serial &&
            !ordering_.comesAfter(stamp, *access.thread))
          report(site, access);
      }
    }
  }

  void report(const Site& earlier, const Access& access) {
    const Site& later = *access.site;
    checking_.log.add(
        {Kind::DataRace,
         Severity::Error,
         {std::min(addressOf(&earlier), addressOf(&later)), std::max(addressOf(&earlier), addressOf(&later))}},
        [&] {
          const auto label = [](const Site& site) { return "atomic of " + countOf(site.size, "byte"); };
          Finding finding = findingAt(launch_, later, "atomics that overlap in part race on", label(later),
                                      locate(earlier.frame, label(earlier)));
          placeOf(checking_.memory.allocations, &launch_, access.address, &later).appendTo(finding);
          finding.help = "atomics of different sizes are not atomic for each other: give both one size, or order them";
          return finding;
        });
  }

  const Checking& checking_;
  const Launch& launch_;
  const Ordering& ordering_;
  Words inGlobal_;
  std::unordered_map<const Block*, Words> inShared_;
};

constexpr CheckerKind kAtomicSizes{"atomic sizes", Stage::Inspects, listenerWithOrder<AtomicSizes>};
HEDDLE_REGISTER_IN(checkerKinds, kAtomicSizes);

}  // namespace
}  // namespace heddle
