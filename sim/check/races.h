// The race check: each access against the earlier ones to its bytes, by happens-before.
//
// Like FastTrack (Flanagan and Freund 2009), a cell keeps the last write and only as many reads as it must. Unlike it,
// the reads are a list of stamps and not a vector clock, and the shape of a launch lets two stand for thousands.
#pragma once
#include <unordered_set>

#include "check/callers.h"
#include "check/describe.h"
#include "check/log.h"
#include "check/ordering.h"
#include "check/site_table.h"
#include "check/use.h"
#include "memory/shadow.h"

namespace heddle {

struct Attempt {
  const Site* site = nullptr;
  Address address = 0;
  std::uint32_t size = 0;                 // at most 16
  const Thread* thread = nullptr;         // null for a copy, or for the host
  const Clock* streams = nullptr;         // without a thread: the work that it follows
  const HostStack* host = nullptr;        // for the host's own access, which leaves no stamp
  const unsigned char* before = nullptr;  // the bytes as they are now
  const unsigned char* after = nullptr;   // the bytes that it writes, if they are known
  std::uint32_t unset = 0;                // those of them that are uninitialised, a bit for each
  bool pending = false;                   // an asynchronous copy that has only begun
};

// The smallest unit that holds both accesses of a race.
enum class Distance : std::uint8_t { Warp, Block, Launch, Device };

class Races : public Listener {
 public:
  Races(Shadow& shadow, Operations& operations, Ordering& ordering, const SiteTable& sites, const Atlas& atlas,
        const Callers& callers)
      : shadow_(shadow),
        operations_(operations),
        ordering_(ordering),
        sites_(sites),
        atlas_(atlas),
        callers_(callers) {}

  // Where some races are accepted, an access must not stand in for one from another site, or it could hide a race.
  void keepEverySite(bool keep) { everySite_ = keep; }
  bool wantsSteps() const override { return everySite_; }
  void launchStarted(Grid& grid) override;
  void launchEnded(Grid& grid) override;

  // Checks and records an access to valid memory. Returns the bytes that were uninitialised, a bit for each.
  std::uint32_t access(const Attempt& attempt);
  // Removes the mark of an asynchronous copy that is about to land.
  void withdrawPending(const Site& site, const Thread& thread, Address address, std::uint32_t size);
  void markPolled(Address address) { polled_.insert(address / 4 | kWindowSize); }
  // The operation whose volatile or atomic write the host would see here, if there is one.
  const Operation* signallerOf(Address address);
  bool hasRaced(const Site* site) const { return racedSites_.contains(site); }
  void forgetRacedSites() { racedSites_.clear(); }
  void tidy() {
    if (shadow_.wantsCollection()) collect();
  }
  void collect();

  Log* log = nullptr;

 private:
  // An attempt as it meets one cell.
  struct Visit {
    const Attempt& attempt;
    Stamp stamp;
    Use use;
    std::uint8_t rivals;
    Time floor;
    bool shared;
    std::uint32_t offset;  // of the cell's bytes within the attempt
    std::uint32_t width;
    Stamp reported;  // so that one pair of accesses counts once, however many bytes they share
  };
  // A volatile conflict, which is no race if some loop turns out to poll its address.
  struct Doubt {
    Finding finding;
    std::unordered_map<Address, std::uint64_t> words;
  };

  // races.cpp
  bool visit(Cell& cell, Visit& visit);

  void compare(History& history, Visit& visit);
  void record(History& history, const Visit& visit);
  Relation relation(Stamp earlier, const Attempt& attempt) const;
  bool hasObserved(const Attempt& attempt) const;
  Use useOfStamp(Stamp stamp, bool shared) const { return useOf(sites_.of(stamp), polls_, shared); }
  void conflict(Stamp earlier, Relation relation, Visit& visit);

  // shortcuts.cpp
  bool follows(Stamp earlier, const Visit& visit) const;
  bool tryShortcuts(Cell& cell, const Visit& visit);
  bool tryJoinWitnesses(Cell& cell, const Visit& visit);
  bool tryAppend(History& history, const Visit& visit);

  // history.cpp
  History& open(Cell& cell, Time floor);
  void close(Cell& cell, History& history);
  void thin(History& history, const Visit* latest, bool shared);
  void keepWitnesses(std::vector<Stamp>& alike) const;
  // What two witnesses cover. With its site, the later one must be of the running block's epoch.
  Stamp roleOfPair(Stamp earlier, Stamp later, const Site* laterSite = nullptr) const;
  static Stamp pairRoleAt(const Site& site) {
    return (site.flags & kSealed) != 0 ? heddle_running.block->sealedPairRole : heddle_running.pairRole;
  }
  std::pair<Time, std::uint32_t> blockOf(Stamp stamp) const;

  // race_report.cpp
  static bool isLibrarysOwn(const Site& earlier, const Attempt& attempt);
  Distance distanceOf(Stamp earlier, const Attempt& attempt) const;
  Finding describe(Stamp earlier, Relation relation, bool sameValue, const Visit& visit) const;

  Shadow& shadow_;
  Operations& operations_;
  Ordering& ordering_;
  const SiteTable& sites_;
  const Atlas& atlas_;
  const Callers& callers_;
  const Grid* grid_ = nullptr;
  bool polls_ = false;
  bool everySite_ = false;
  History scratch_;
  std::vector<Stamp> alike_;
  std::vector<Stamp> kept_;
  bool overBudget_ = false;
  std::unordered_set<Address> polled_;
  std::map<FindingKey, Doubt> doubts_;
  std::unordered_set<const Site*> racedSites_;
};

}  // namespace heddle
