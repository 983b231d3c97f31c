// Accesses that the inlined check cannot decide, but that race with nothing and need no search for what covers what.
// Each shortcut leaves what the full check would, or more stamps than it would.
#pragma once
#include "check/checked_access.h"
#include "check/histories.h"

namespace heddle {

class Shortcuts {
 public:
  Shortcuts(Memory& memory, const Operations& operations) : memory_(memory), operations_(operations) {}

  // Records the access in the cell, unless the full check must decide.
  bool take(Cell& cell, const CheckedAccess& checked);

 private:
  bool follows(Stamp earlier, const CheckedAccess& checked) const {
    return checked.relation(earlier, operations_) == Relation::Ordered && !checked.lacksProxyFence(earlier);
  }
  bool isSealed(Stamp stamp, const CheckedAccess& checked) const;
  bool joinWitnesses(Cell& cell, const CheckedAccess& checked);
  bool append(History& history, const CheckedAccess& checked) const;

  Memory& memory_;
  const Operations& operations_;
  const Covering covering_{operations_};
};

}  // namespace heddle
