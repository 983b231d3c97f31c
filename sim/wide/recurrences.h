// Mistakes that come again in block after block: a race in global memory, or a use of an unset value. The first block
// that makes each is left to threads, and the others go on wide and count it.
//
// Unlike a doubt, what is counted must be certain. A use is, since wide code follows the same bits as threads do. A
// race is if only barriers and __syncwarp() of whole warps order the launch, and all accesses to the word have one
// size: a tag then names a thread that the access does not follow only if there is such a thread.
//
// Two uses are the same mistake if they have one source, as their findings do. Two races are if they are at one site,
// and the same rival sites have come to their words. To know those, each word of a region that has had a race has a bit
// for each site.
#pragma once
#include <map>
#include <set>

#include "exec/remainder.h"

namespace heddle::wide {

enum class Class : std::uint8_t;
struct Fiber;
struct SiteState;

class Recurrences {
 public:
  enum class Verdict : std::uint8_t { Counted, First, Uncertain };

  void beginAttempt();
  // Once it is kept.
  void addTo(Remainder& remainder) const;

  // By the bases of regions.
  std::set<Address> watched;
  // Before the check of an access to one of those. False if too many sites have come there.
  bool note(Fiber& me, SiteState& state, std::uint32_t lanes, unsigned size);
  // For lanes of that access which do not follow a rival. With `onlyKnown`, no race becomes the first.
  Verdict countRace(const Fiber& me, const SiteState& state, Class rival, std::uint32_t lanes, bool onlyKnown = false);
  bool isOnlyWriter(const Fiber& me, const SiteState& state, std::uint32_t lanes) const;
  bool knowsRaceAt(const Site& site) const;

  Verdict countUse(const Fiber& me, const Site& site, std::uint32_t lanes, const Provenance& source, Decision decision);

 private:
  using Accessors = std::uint32_t;  // a bit for each
  struct Accessor {
    const Site* site;
    unsigned size;
    Class own;
    friend bool operator==(const Accessor&, const Accessor&) = default;
  };

  template <class Test>
  Accessors those(Test test) const;
  // Those that have come to the lane's bytes.
  Accessors metBy(const Fiber& me, const SiteState& state, unsigned lane) const;

  std::vector<Accessor> accessors_;
  // In the order in which they were met, which is the same in every run.
  std::vector<RecurringRace> races_;
  std::vector<RecurringUse> uses_;
  std::map<std::pair<unsigned, Accessors>, std::size_t> placesOfRaces_;
};

}  // namespace heddle::wide
