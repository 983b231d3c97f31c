#include "units/unit.h"

namespace heddle {

void Units::attach(Launch& launch, Ordering& ordering, SiteTable& sites) {
  static const auto& kinds = *new std::vector([] {
    std::vector all(unitKinds().begin(), unitKinds().end());
    std::ranges::sort(all, {}, &UnitKind::name);
    return all;
  }());
  for (const UnitKind* kind : kinds) {
    if (Unit* unit = kind->attach({launch, ordering, sites, *this})) units_.emplace_back(kind, unit);
  }
}

}  // namespace heddle
