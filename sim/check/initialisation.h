// Computing with bytes that nothing wrote.
//
// A read may come before its write only because the two race, and the race may show later. So these findings wait until
// the work has settled, and are dropped if their read took part in a race: one cause, one finding.
#pragma once
#include "abi/hooks.h"
#include "check/races.h"

namespace heddle {

class Initialisation : public Listener {
 public:
  Initialisation(Races& races, const Atlas& atlas) : races_(races), atlas_(atlas) {}

  void launchStarted(Grid& grid) override;
  void launchEnded(Grid& grid) override;

  // The running thread has read, copied or computed with uninitialised bytes.
  void read(const Site& site, Address address);
  void copied(Address destination) { copiedInto_.insert(regionOf(destination)); }
  void used(const Site& site, Undefined why);

  // Moves the findings that no race explains into the log.
  void conclude();
  void reset();

  Log* log = nullptr;
  // Called at once, in the guilty thread, though the finding may yet be dropped.
  std::function<void(Finding&)> onSuspicion;

 private:
  struct Source {
    const Site* site = nullptr;
    Address address = 0;
  };
  struct Suspicion {
    FindingKey key;
    Finding finding;
    const Site* read;
    Address region;
  };

  Address regionOf(Address address) const;
  Finding describe(const Site& site, Undefined why, const Source& source) const;

  Races& races_;
  const Atlas& atlas_;
  const Grid* grid_ = nullptr;
  std::unordered_map<const Thread*, Source> lastRead_;
  std::unordered_set<const Site*> readers_;
  std::unordered_set<Address> copiedInto_;
  std::unordered_set<Address> excused_;  // regions that received unset bytes which a race may explain
  std::map<FindingKey, std::size_t> index_;
  std::vector<Suspicion> suspicions_;
};

}  // namespace heddle
