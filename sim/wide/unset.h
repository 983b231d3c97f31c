// Unset values that wide code copies, or whose uses it counts.
//
// There an origin names the site that declared the variable or read the unwritten bytes, by its number among the
// imports, or else holds an origin that an earlier launch has left in memory. Once the attempt is kept, each site's
// first such read stands for all of them.
#pragma once
#include <map>

#include "base/thread_pool.h"
#include "memory/memory.h"
#include "wide/regions.h"

namespace heddle::wide {

class Worker;

inline constexpr Origin kEarlierOrigin = Origin{1} << 31;
constexpr std::uint32_t importOf(Origin origin) { return (origin >> 1) - kFirstSource; }

// Of an atomic: nothing depends on what it finds.
constexpr bool onlyStores(const Site& site) {
  return site.op == AtomicOp::Store || (site.op == AtomicOp::Exchange && (site.flags & kResultUnused) != 0);
}

class UnsetSources {
 public:
  // Workers may call it at the same time.
  void note(std::uint32_t import, std::uint32_t block, const Provenance& provenance);
  // Of an origin in an attempt that has one worker.
  Provenance provenanceOf(Origin origin, Worker& worker) const;
  void commit(std::span<OpenPage* const> pages, Memory& memory) const;

 private:
  SpinLock lock_;
  std::map<std::uint32_t, std::pair<std::uint32_t, Provenance>> first_;  // by import, with its block
};

void markUnset(Fiber& me, std::uint32_t lanes, SiteWord word, std::uint64_t unused);
void useUnset(Fiber& me, std::uint32_t lanes, SiteWord word, std::uint64_t decision);

}  // namespace heddle::wide
