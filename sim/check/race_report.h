// Says what a race is, and what would order its two accesses.
#pragma once
#include "base/log.h"
#include "check/callers.h"
#include "check/checked_access.h"

namespace heddle {

class RaceReport {
 public:
  // The launch is that of the later access, if it has one.
  RaceReport(const Race& race, Memory& memory, const Operations& operations, const Launch* launch);

  const Site& earlierSite() const { return site_; }
  // Both accesses are a library's, in its own kernel.
  bool isLibrarysOwn() const;
  // Nothing comes of it, and the user could do nothing about it.
  bool isCompilersOwn() const;
  FindingKey key() const;
  Distance distance() const;
  Finding describe(const Callers& callers, bool showsStreams) const;

 private:
  bool isPending() const { return timeOf(earlier_) == Operations::kPending; }
  bool isSpareElement() const;
  bool isLibrarysLateWait() const;
  bool involves(Role role) const;
  bool isOutsideLifetime() const { return involves(Role::Allocates) || involves(Role::Frees); }
  bool isEqualByAccident() const;
  bool hidesRead() const;
  bool isMild() const;
  const Operation& earlierOperation() const;
  Location locateEarlier(const Callers& callers, std::optional<Type> type) const;
  Location locateLater(std::optional<Type> type) const;
  // It is empty unless the kinds of the two accesses say all.
  std::string fixedHelp() const;
  void addHelp(Finding& finding) const;

  const Stamp earlier_;
  const Relation relation_;
  const bool isAsLeft_;
  const bool wasRead_;
  const bool isStale_;
  const CheckedAccess& later_;
  Memory& memory_;
  const Operations& operations_;
  const Launch* launch_;
  const Site& site_;
  const bool sameValue_;
};

}  // namespace heddle
