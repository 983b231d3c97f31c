// An access as the race check sees it, whoever makes it.
#pragma once
#include "order/keys.h"
#include "order/ordering.h"
#include "order/use.h"

namespace heddle {

struct CheckedAccess {
  const Site& site;
  Address address;
  std::uint32_t size;  // at most 16
  Stamp stamp;         // 0 if it need leave none
  Use use;
  std::uint8_t rivals;
  Time floor;
  const Operation* operation;             // null likewise
  const unsigned char* before = nullptr;  // the bytes as they are now
  const unsigned char* after = nullptr;   // the bytes that it writes, if they are known
  std::uint32_t unset = 0;                // which of those are unset, a bit for each

  // For a kernel's thread.
  const Access* access = nullptr;
  const Ordering* ordering = nullptr;
  // For all others.
  const Knowledge* known = nullptr;
  const HostStack* host = nullptr;
  unsigned hostFlags = 0;

  bool shared() const { return isShared(address); }
  bool pending() const { return timeOf(stamp) == Operations::kPending; }
  bool readOnly() const { return (site.flags & kReadOnly) != 0 && !shared(); }
  bool keepsEverySite() const { return operation != nullptr && operation->keepsEverySite; }
  bool readsTensorMap() const { return (site.flags & (kProxied | kAsynchronous)) == kProxied; }

  // For an earlier access that is not settled.
  bool hasExecuted(Stamp earlier) const { return access != nullptr && ordering->hasExecuted(earlier, *access->thread); }
  bool lacksProxyFence(Stamp earlier) const {
    if ((site.flags & kProxied) == 0 || timeOf(earlier) < floor) return false;
    return readsTensorMap() ? !ordering->isInAcquiredMap(earlier, *access->thread, access->pointer)
                            : !ordering->isProxied(earlier, *access->thread, shared());
  }

  // How an earlier access stands to this one.
  Relation relation(Stamp earlier, const Operations& operations) const {
    const Time time = timeOf(earlier);
    if (time < floor) return Relation::Ordered;
    if (access == nullptr) {
      if (time == Operations::kPending) return Relation::Ordered;
      const Operation& other = operations.operationAt(time);
      if (&other == operation || follows(*known, earlier, operations)) return Relation::Ordered;
      return other.wasIssuedBefore(known->streams) ? Relation::Unlanded : Relation::Unordered;
    }
    if (readOnly() && time != Operations::kPending && operations.serialAt(time) == operation->serial)
      return Relation::Unordered;
    const Relation order = time == access->time ? Relation::Ordered : ordering->relation(earlier, *access->thread);
    const bool isRestricted =
        order != Relation::Ordered && shared() && ordering->sideCovers(&SideOrders::inShared, earlier, *access->thread);
    return isRestricted ? Relation::Ordered : order;
  }
};

// An access, and an earlier access that nothing orders before it.
struct Race {
  Stamp earlier;
  Relation relation;
  const CheckedAccess& later;
  bool isAsLeft = false;  // the bytes are still those that the earlier access read or wrote
  bool wasRead = false;   // an ordinary load has come to those bytes since they were written
  bool isStale = false;   // the later access has not acquired, and its multiprocessor may have older bytes in its cache
};

}  // namespace heddle
