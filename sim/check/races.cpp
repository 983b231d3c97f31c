// The race checker: brings accesses to the detector, and its races to the log.
#include "abi/hooks.h"
#include "check/checker.h"
#include "check/describe.h"
#include "check/flags.h"
#include "check/polled_words.h"
#include "check/race_detector.h"
#include "check/race_report.h"
#include "check/recurring_races.h"
#include "check/stale_copies.h"

namespace heddle {
namespace {

class Races : public Checker {
 public:
  explicit Races(const Checking& checking) : checking_(checking) {}

  void watch(Launch& launch, Ordering& ordering) override {
    if (checking_.operations.isOnlyUnsettled()) callers_.clear();
    launch.listen<OfLaunch>(*this, launch, ordering);
  }

  void transferring(const Transfer& transfer) override {
    const Site& site = checking_.memory.sites.bulk(transfer.action);
    const Use use = useOf(site, false, false);
    const CheckedAccess checked{
        .site = site,
        .address = transfer.address,
        .size = transfer.size,
        .stamp = transfer.operation != nullptr ? stampAt(transfer.operation->start) | stampOf(site) : 0,
        .use = use,
        .rivals = rivalsOf(use, false),
        .floor = checking_.operations.floor(),
        .operation = transfer.operation,
        .before = transfer.before,
        .after = transfer.after,
        .unset = transfer.unset,
        .known = transfer.follows,
        .host = transfer.host,
        .hostFlags = transfer.hostFlags};
    if ((transfer.hostFlags & kHostPolls) != 0) polled_.insert(Releases::wordOf(checked.address));
    for (const Race& race : detector_.check(checked, true)) {
      const Accessor earlier = accessorOf(race.earlier);
      const Accessor later(checked);
      const Excuse excuse = excuseFor(earlier, later, false);
      const bool excused = excuse == Excuse::Always ||
                           (excuse == Excuse::IfPolled && polled_.contains(Releases::wordOf(checked.address)));
      noteUnordered(earlier, later);
      if (!excused) report(reportOn(race, nullptr), site);
    }
  }

  bool sawUnorderedTransfer() const override { return sawUnorderedTransfer_; }

 private:
  class OfLaunch : public Listener {
   public:
    OfLaunch(Races& races, const Launch& launch, Ordering& ordering)
        : races_(races), checking_(races.checking_), launch_(launch), ordering_(ordering) {}

    unsigned interests() const override { return kAccessEvents | (operation_.keepsEverySite ? kStepEvents : 0); }

    void entered(const Thread& thread, const Site& site) override { races_.callers_.note(site, thread.calls); }

    void accessing(Access& access) override {
      if (isLocal(access.address)) return;
      CheckedAccess checked = checkedOf(access);
      if (!checked.shared() && !checking_.operations.isOnlyUnsettled()) meetOthers(checked);
      if (operation_.polls && !isPlain(checked.use)) {
        if (!checked.shared() && !launch_.spec().remainder.blocks.empty())
          polled_.recall(checked, checking_.histories, checking_.memory.sites, checking_.operations);
        if (const std::optional<Stamp> lost = polled_.note(checked, checking_.memory.sites, checking_.operations)) {
          const RaceReport race = races_.reportOn({*lost, Relation::Unordered, checked}, &launch_);
          if (!race.isLibrarysOwn()) defer(race, checked, true);
        }
        checked.rivals = rivalsOf(checked.use, polled_.isPolled(checked.address));
      }
      if (!checked.shared() && launch_.spec().has(kOrdersAnything | kPolls)) staleCopies_.note(checked);
      for (const Race& race : races_.detector_.check(checked, !launch_.checksInFull())) consider(race);
    }

    void fenced(Thread& thread, Order order, Scope scope) override {
      if (acquires(order) && scope >= Scope::Device) staleCopies_.emptyCache(thread);
    }
    void blockEnded(Block& block) override { staleCopies_.forget(block); }

    void landing(const Site& site, const Thread& issuer, Address address, std::uint32_t size) override {
      checking_.histories.withdraw(stampAt(Operations::kPending) | issuer.stamp % stampAt(1) | stampOf(site), address,
                                   size);
    }

    void launchEnded() override {
      polled_.conclude(checking_.log);
      recurring_.conclude();
    }

   private:
    CheckedAccess checkedOf(const Access& access) const {
      const Site& site = *access.site;
      const Thread& thread = *access.thread;
      const bool shared = isShared(access.address);
      const Use use = useOf(site, operation_.polls, shared);
      const Time time = access.pending                             ? Operations::kPending
                        : access.time != 0                         ? access.time
                        : (site.flags & kReadOnly) != 0 && !shared ? operation_.start
                                                                   : thread.time();
      return {
          .site = site,
          .address = access.address,
          .size = access.size,
          .stamp = stampAt(time) | thread.stamp % stampAt(1) | stampOf(site) | (use == Use::AtomicWrite ? kAtomic : 0),
          .use = use,
          .rivals = rivalsOf(use, false),
          .floor = shared && !launch_.spec().hasPeersOrProxy() ? thread.block->epoch : checking_.operations.floor(),
          .operation = &operation_,
          .before = access.bytes,
          .after = static_cast<const unsigned char*>(access.operands),
          .unset = access.written.bytes,
          .access = &access,
          .ordering = &ordering_};
    }

    // A strong access may read another operation's flag, or meet an atomic of another device.
    void meetOthers(const CheckedAccess& checked) {
      const Access& access = *checked.access;
      const bool hears = access.site->canAcquire() && launch_.spec().has(kPolls | kOrdersAnything);
      const bool mayClash = checked.use == Use::AtomicWrite && launch_.spec().machine.devices > 1;
      if (!hears && !mayClash) return;
      const Accessor own(checked);
      const Operation* heard = &operation_;
      for (const Stamp stamp : checking_.histories.writesAt(checked.address)) {
        const Operation& other = checking_.operations.operationAt(timeOf(stamp));
        if (&other == &operation_ || &other == heard || other.precedes(operation_.known.streams)) continue;
        const Accessor setter = races_.accessorOf(stamp);
        if (mayClash && setter.atomic && !setter.isHost && other.device != operation_.device &&
            std::min(setter.scope, own.scope) == Scope::Device &&
            ordering_.relation(stamp, *access.thread) == Relation::Unordered)
          races_.report(races_.reportOn({stamp, Relation::Unordered, checked}, &launch_), checked.site);
        if (!hears || !setter.signalsTo(own)) continue;
        races_.noteUnordered(setter, own);
        ordering_.hear(access, *(heard = &other));
      }
    }

    void consider(Race race) {
      const CheckedAccess& later = race.later;
      // A volatile read of released data is one more flag.
      if (race.relation == Relation::Unacquired && later.site.action == Action::Read &&
          (later.site.flags & kVolatile) != 0)
        return;
      race.isStale = race.relation == Relation::Unacquired && staleCopies_.isStale(race);
      const RaceReport report = races_.reportOn(race, &launch_);
      if (report.distance() == Distance::Device) {
        const Accessor earlier = races_.accessorOf(race.earlier);
        const Excuse excuse = excuseFor(earlier, Accessor(later), operation_.polls);
        races_.noteUnordered(earlier, Accessor(later));
        if (excuse == Excuse::None) races_.report(report, later.site);
        if (excuse == Excuse::IfPolled && !polled_.isPolled(later.address)) defer(report, later, false);
        return;
      }
      const Use use = useOf(report.earlierSite(), operation_.polls, later.shared());
      if (!isPlain(use) && !isPlain(later.use) && !(isAtomic(use) && isAtomic(later.use))) {
        defer(report, later, false);
      } else if (const auto error = races_.report(report, later.site, 1 + countInWideBlocks(report, later))) {
        if (!later.shared()) recurring_.note(report.earlierSite(), later.site, *error);
      }
    }

    // How often the race has come about in the blocks that have run wide, beyond what has been counted.
    std::uint64_t countInWideBlocks(const RaceReport& race, const CheckedAccess& later) {
      const Remainder& remainder = launch_.spec().remainder;
      if (remainder.blocks.empty()) return 0;
      if (later.shared()) return remainder.blocks.at(later.access->thread->block->id);
      const auto stores = repeatedStores_.find(&later.site);
      const bool isRepeat = &race.earlierSite() == &later.site && race.key().severity == Severity::Warning;
      return stores != repeatedStores_.end() && isRepeat ? std::exchange(stores->second, 0) : 0;
    }

    void defer(const RaceReport& race, const CheckedAccess& later, bool ifPolled) {
      polled_.defer(race.key(), later.address, ifPolled, [&] { return races_.describe(race); });
    }

    Races& races_;
    const Checking& checking_;
    const Launch& launch_;
    Ordering& ordering_;
    const Operation& operation_ = ordering_.operation();
    StaleCopies staleCopies_{checking_.histories, checking_.memory.sites, checking_.operations};
    RecurringRaces recurring_{checking_, launch_, operation_};
    PolledWords polled_{races_.polled_};
    std::map<const Site*, std::uint64_t> repeatedStores_ = launch_.spec().remainder.repeatedStores;
  };

  Accessor accessorOf(Stamp stamp) const { return {stamp, checking_.memory.sites, checking_.operations}; }

  void noteUnordered(const Accessor& a, const Accessor& b) {
    const auto isUnscheduled = [](const Accessor& one) { return one.isCopy || (one.isHost && !one.strong); };
    sawUnorderedTransfer_ =
        sawUnorderedTransfer_ || (!(a.isHost && b.isHost) && (isUnscheduled(a) || isUnscheduled(b)));
  }

  RaceReport reportOn(const Race& race, const Launch* launch) const {
    return {race, checking_.memory, checking_.operations, launch};
  }

  Finding describe(const RaceReport& race) const { return race.describe(callers_, checking_.options.timelines); }

  // Returns the finding's index, if it is an error.
  std::optional<std::uint32_t> report(const RaceReport& race, const Site& later, std::uint64_t count = 1) {
    if (race.isCompilersOwn()) return std::nullopt;
    const FindingKey key = race.key();
    const std::size_t known = checking_.log.findings().size();
    // The pair that is farthest apart says what it takes to order them all.
    const std::uint32_t index =
        checking_.log.add(key, [&] { return describe(race); }, count, static_cast<unsigned>(race.distance()));
    if (key.severity != Severity::Error || index == Log::kMuted) return std::nullopt;
    checking_.log.blame(&race.earlierSite(), index);
    checking_.log.blame(&later, index);
    if (Launch* launch = Launch::current(); launch != nullptr && index == known) {
      launch->tell(&Listener::raced, race.earlierSite(), later);
      for (const Site* site : {&race.earlierSite(), &later}) {
        checking_.log.suspect(index, asSource(*site, *launch));
        checking_.log.depend(index, sourcesOf(*site, *launch));
      }
    }
    return index;
  }

  const Checking checking_;
  RaceDetector detector_{checking_.memory, checking_.operations, checking_.histories};
  Callers callers_;
  std::unordered_set<Address>& polled_ = checking_.releases.polled;
  bool sawUnorderedTransfer_ = false;
};

constexpr CheckerKind kRaces{"races", Stage::Records, [](const Checking& checking) -> std::unique_ptr<Checker> {
                               return std::make_unique<Races>(checking);
                             }};
HEDDLE_REGISTER_IN(checkerKinds, kRaces);

}  // namespace
}  // namespace heddle
