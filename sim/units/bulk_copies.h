// The copy engine: cp.async.bulk in all its forms, st.async and red.async.
//
// A copy's accesses are checked when it is issued, with the time of a channel. Its bytes move then too, or, if the
// schedule says so, only when something waits for them.
#pragma once
#include <deque>

#include "math/tensor_boxes.h"
#include "units/mbarriers.h"

namespace heddle {

class BulkCopies : public Unit {
 public:
  static const UnitKind kKind;
  static bool isNeeded(const LaunchSpec& spec) { return spec.has(kUsesAsyncCopies) && spec.hasPeersOrProxy(); }
  using Unit::Unit;

  void idling() override { landThrough(late_.size()); }
  void blockEnding(Block& block) override;

  // All for the running thread.
  void issue(const BulkCopy& copy);
  void commit();
  void wait(std::uint32_t groupsLeft, bool onlyReads);
  // The phase that it tested is not over.
  void hurry(Address barrier);

 private:
  struct Flight {
    BulkCopy copy;  // its pieces have the addresses of the bytes themselves
    Transaction transaction;
    const Thread* issuer;
  };
  // What a thread's bulk groups, up to some point, have read and written.
  struct Done {
    Knowledge reads;
    Knowledge writes;
  };
  struct Groups {
    Channel reads;
    Channel writes;
    Done issued;
    std::deque<Done> committed;  // the oldest are dropped
  };
  // A recent store. Where the lanes of a warp all issue the same one, as CUTLASS's do, they share the first's times.
  struct Store {
    std::vector<BulkCopy::Piece> asIssued;
    BulkCopy checked;
    Time readTime;
    Done done;
    std::uint32_t lanes;
  };

  // True if another lane has issued the same.
  bool issueInGroup(Flight& flight);
  void check(Flight& flight, Time readTime, Time writeTime);
  void land(const Flight& flight);
  void landThrough(std::size_t count);

  std::deque<Flight> late_;  // they land in this order
  std::map<const Thread*, Groups> groups_;
  std::map<const Thread*, std::deque<Store>> stores_;  // by the first lane of a warp
};

}  // namespace heddle
