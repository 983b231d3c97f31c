// Help for a race. Before it names a barrier, a fence or a wait, it looks at those that are there already, and says why
// they are not enough.
#pragma once
#include "check/checked_access.h"
#include "check/flags.h"
#include "check/ways.h"

namespace heddle {

// Fills in a finding's help and its remedies. The finding has its two locations.
class Helper {
 public:
  struct Side {
    const Site& site;
    const Operation* operation;  // may be null for the host
    Accessor accessor;
  };

  Helper(Finding& finding, Side earlier, Side later, Relation relation, Distance apart)
      : finding_(finding), earlier_(earlier), later_(later), relation_(relation), apart_(apart) {}

  // help_barriers.cpp: for threads that one of these barriers could order.
  void withinBlock();
  void withinCluster();
  // help_fences.cpp: for threads that only a flag can.
  void betweenBlocks();
  void forPlainFlag();
  // help_waits.cpp
  void forPendingCopy(bool isOwn);
  void forAsyncAccess();
  void forProxyFence(bool shared);
  void forDependentLaunch();
  void betweenStreams(const std::deque<Wait>& waits, const HostStack& laterAt);

  void say(std::string help) const { finding_.help = std::move(help); }

 private:
  // Null unless both accesses are in one function.
  const Outline* outline() const {
    return earlier_.site.outline == later_.site.outline ? later_.site.outline : nullptr;
  }
  std::string lineOf(const Outline& outline, const Landmark& landmark) const {
    return lineText(placeOf(outline, landmark), finding_);
  }
  std::string lineOf(const Site& site) const {
    return lineText(finding_.locations[&site == &later_.site ? 1 : 0], finding_);
  }
  // Adds a remedy at each of these gaps, the likeliest first. Returns the advice for that one, if there is one.
  std::string offer(const std::string& change, const Outline& outline, const Landmarks& gaps) const;
  // The reason, if there is one, and then the advice.
  void say(const std::string& reason, const std::string& advice) const {
    say(reason.empty() ? advice : reason + ": " + advice);
  }

  struct Leg;
  std::vector<Leg> legs(Signs closed) const;
  std::string offerBarrier(const Leg& leg, bool inCluster) const;
  std::string whyBarriersFail(const Leg& leg) const;
  void withBarrier(bool inCluster) const;
  std::string withoutBarrier() const;

  std::string releaseHelp(Scope needed) const;
  std::string acquireHelp(Scope needed) const;
  bool withFlags(Scope needed) const;

  Finding& finding_;
  const Side earlier_;
  const Side later_;
  const Relation relation_;
  const Distance apart_;
};

}  // namespace heddle
