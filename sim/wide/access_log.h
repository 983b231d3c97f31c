// Tells later accesses exactly what a launch with flags has done, where its traces alone could not.
//
// The usual traces keep the first access of each kind, which is enough for whoever follows all of a launch or none of
// it. One who acquires a flag follows a part. So here a block's accesses to global memory are kept until it ends, when
// it is known which of its releases cover each. If those sets of releases are nested, each set becomes one of the
// block's times, and a release is a vector clock like any other. Otherwise the launch has a doubt, as it has where
// wide/clocks.h may know less than order/ordering.h would.
#pragma once
#include <map>
#include <unordered_map>

#include "order/releases.h"
#include "wide/member.h"

namespace heddle::wide {

struct Job;

class AccessLog {
 public:
  void beginAttempt();
  void beginBlock() { entries_.clear(), hasCopies_ = false; }
  // When those are over is not in the log.
  bool hasCopies() const { return hasCopies_; }
  // The access has been checked.
  void add(const Fiber& me, const SiteState& state, std::uint32_t lanes, unsigned size);
  void forEachTime(const TimeVisitor& visit);
  // Turns the entries into traces. False if traces and clocks cannot stand for them.
  bool endBlock(Worker& worker);
  // For a launch that has ended cleanly.
  void publish(const Job& job, const Clocks& clocks) const;

 private:
  using Cover = std::uint32_t;  // a bit for each of the block's releases that has an access
  struct Entry {
    PageState* page;
    Trace trace;  // of some lanes of one warp, at its block's first time
    Tag time;
    Use use;
    bool isCoverable;
    Cover cover = 0;
  };
  // The bytes that have a trace.
  using Traced = std::map<std::tuple<const PageState*, Cover, Use>, PageBits>;

  std::vector<Entry> split(std::span<const Clocks::Standing> releases) const;
  bool leaveTraces(Worker& worker, std::span<const Entry> entries, std::span<const Cover> covers);

  std::vector<Entry> entries_;
  bool hasCopies_ = false;
  Traced uncovered_;  // of any block. Nothing follows those before the launch ends, so they stand for later ones
  std::unordered_map<const ReleaseSequence*, Clock> released_;
  std::vector<Address> polled_;
};

}  // namespace heddle::wide
