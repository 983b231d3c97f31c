// Whether a load that has not acquired could be served an old copy.
//
// A multiprocessor's cache holds sectors of 32 bytes, and hears nothing of other multiprocessors' stores. On an H200, a
// plain load gave the old value every time that its block had made a plain load from the sector before the store. It
// never did without one, or after a fence of device scope, which empties the cache. Blocks share a multiprocessor, so
// another's load does the same. The manual promises nothing, so what is not stale by this test is still a warning.
#pragma once
#include <map>

#include "check/checked_access.h"
#include "check/histories.h"

namespace heddle {

class StaleCopies {
 public:
  StaleCopies(Histories& histories, const SiteTable& sites, const Operations& operations)
      : histories_(histories), sites_(sites), operations_(operations) {}

  // For each access to global memory, before it is recorded.
  void note(const CheckedAccess& checked);
  void emptyCache(const Thread& thread);
  void forget(const Block& block);
  // For a race whose relation is Unacquired.
  bool isStale(const Race& race);

 private:
  static constexpr Address kSector = 32;
  // For each word of a sector, the write that a load has surely seen.
  using Copy = std::array<Stamp, kSector / 4>;
  struct Cache {
    Time emptiedAt = 0;
    Stamp flagReadAt = 0;                // the latest strong read
    std::uint64_t lastHeard = 0;         // its number
    std::map<Time, std::uint64_t> told;  // the number of the first strong write at each time
    std::map<Address, Copy> copies;
  };

  // With the number of each one's word.
  template <class Visit>
  void forEachStampInSector(Address address, Visit visit);
  // The block whose cache this access has filled, if it is such a load of this launch.
  std::optional<std::uint32_t> loaderOf(Stamp stamp, const Operation& launch) const;
  // Whether another block has loaded from the sector, and could not yet have heard of the write.
  bool isLeftByOther(const Race& race);
  bool precedesFlag(Stamp load, const Cache& cache) const;

  Histories& histories_;
  const SiteTable& sites_;
  const Operations& operations_;
  std::map<std::uint32_t, Cache> blocks_;
  std::uint64_t signals_ = 0;  // strong accesses, which this numbers in the order in which they have run
};

}  // namespace heddle
