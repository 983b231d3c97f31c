// When accesses stand for others, which then need no record. This is the only place that says so.
//
// A set of witnesses covers an access of the same use if whatever races with it races with one of them. Besides the
// plain case, in which the access happens before a witness, there are two:
//
// - A pair, made by units that cannot order each other. Nothing follows both until a barrier, or the launch, has ended,
//   and then it follows all that lay in between too.
// - One witness whose time is uniform: it is over, and no release has told its threads apart. Whoever learns of it
//   learns of all that its block did until then.
#pragma once
#include <vector>

#include "order/operations.h"
#include "order/use.h"

namespace heddle {

// The role of a pair this far apart, within one epoch if they share a block.
constexpr Stamp roleOfPair(Distance apart, Distance reach) {
  if (apart <= reach || apart == Distance::Device) return kWitness;
  return apart == Distance::Launch ? kCoversLaunch : kCoversEpoch;
}

class Covering {
 public:
  explicit Covering(const Operations& operations) : operations_(operations) {}

  // Neither may be settled or pending. After a sealed witness, its thread orders nothing until the next barrier.
  Stamp roleOf(Stamp earlier, Stamp later, bool laterIsSealed = false) const;
  // Whether a pair with this role, of which `member` is one, covers the third.
  bool covers(Stamp role, Stamp member, Stamp third) const;
  // Whether a witness covers one of the same use that happens before it.
  bool coversEarlier(Stamp later, Stamp earlier, Use use) const {
    return isPlain(use) || !operations_.operationAt(timeOf(later)).hasBlockAtomics ||
           operations_.distance(earlier, later) <= Distance::Block;
  }
  // Drops the witnesses that others cover, and leaves the rest in the order in which they were made, block by block.
  void thin(std::vector<Stamp>& alike) const;

 private:
  bool isUniform(Stamp stamp) const;

  const Operations& operations_;
};

}  // namespace heddle
