// Accesses that the inlined check cannot decide, but that race with nothing and need no search for what covers what.
// Each shortcut leaves what the full check would, or more stamps than it would.
#pragma once
#include "check/attempt.h"
#include "check/histories.h"

namespace heddle {

class Shortcuts {
 public:
  Shortcuts(Memory& memory, const Operations& operations) : memory_(memory), operations_(operations) {}

  // Records the attempt in the cell, unless the full check must decide.
  bool take(Cell& cell, const Attempt& attempt);

 private:
  bool follows(Stamp earlier, const Attempt& attempt) const {
    return attempt.relation(earlier, operations_) == Relation::Ordered && !attempt.lacksProxyFence(earlier);
  }
  bool isSealed(Stamp stamp, const Attempt& attempt) const;
  bool joinWitnesses(Cell& cell, const Attempt& attempt);
  bool append(History& history, const Attempt& attempt) const;

  Memory& memory_;
  const Operations& operations_;
  const Covering covering_{operations_};
};

}  // namespace heddle
