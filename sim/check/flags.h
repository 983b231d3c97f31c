// Flags between operations: the accesses by which a launch, a copy and the host signal to each other without a race.
#pragma once
#include "check/checked_access.h"
#include "memory/site_table.h"

namespace heddle {

// One access, whoever made it.
struct Accessor {
  // The operation may be null for the host.
  Accessor(const Site& site, const Operation* operation, unsigned hostFlags);
  explicit Accessor(const CheckedAccess& checked) : Accessor(checked.site, checked.operation, checked.hostFlags) {}
  Accessor(Stamp stamp, const SiteTable& sites, const Operations& operations)
      : Accessor(sites.of(stamp), &operations.operationAt(timeOf(stamp)),
                 operations.operationAt(timeOf(stamp)).hostFlags) {}

  // Whether a strong read that sees this write learns of all that its operation followed.
  bool signalsTo(const Accessor& reader) const { return strong || ((isHost || isCopy) && reader.polls); }

  bool isHost;
  bool isCopy;
  bool writes;
  bool atomic;
  bool strong;
  bool polls;
  Scope scope;
};

enum class Excuse : std::uint8_t { None, IfPolled, Always };

// For unordered accesses of two operations. `laterPolls` if a loop of the later one's polls anything.
Excuse excuseFor(const Accessor& earlier, const Accessor& later, bool laterPolls);

}  // namespace heddle
