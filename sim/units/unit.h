// A unit works beside a kernel's threads, in the launches that need it. It makes no finding, and tells of each misuse.
#pragma once
#include "base/registry.h"
#include "order/ordering.h"

namespace heddle {

class Units;

class Unit : public Listener {
 public:
  struct Surroundings {
    Launch& launch;
    Ordering& ordering;
    SiteTable& sites;
    const Units& units;
  };
  explicit Unit(const Surroundings& own)
      : launch_(own.launch), ordering_(own.ordering), sites_(own.sites), units_(own.units) {}

 protected:
  void tell(const Misuse& misuse) { launch_.tell(&Listener::misused, misuse); }

  Launch& launch_;
  Ordering& ordering_;
  SiteTable& sites_;
  const Units& units_;
};

// Each kind of unit has one, as its `kKind`. They hear events in the order of their names.
struct UnitKind {
  std::string_view name;
  Unit* (*attach)(const Unit::Surroundings&);  // gives null if the launch needs none
};
HEDDLE_REGISTRY(UnitKind, unitKinds)

template <class Kind>
Unit* attachIfNeeded(const Unit::Surroundings& own) {
  return Kind::isNeeded(own.launch.spec()) ? &own.launch.listen<Kind>(own) : nullptr;
}

// Those of one launch.
class Units {
 public:
  void attach(Launch& launch, Ordering& ordering, SiteTable& sites);

  template <class Kind>
  Kind& get() const {
    const auto found = std::ranges::find(units_, &Kind::kKind, &std::pair<const UnitKind*, Unit*>::first);
    assert(found != units_.end());
    return static_cast<Kind&>(*found->second);
  }

 private:
  std::vector<std::pair<const UnitKind*, Unit*>> units_;
};

}  // namespace heddle
