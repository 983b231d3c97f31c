// Unset values that wide code only copies.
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

inline constexpr Origin kEarlierOrigin = Origin{1} << 31;
constexpr std::uint32_t importOf(Origin origin) { return (origin >> 1) - kFirstSource; }

class UnsetSources {
 public:
  // Workers may call it at the same time.
  void note(std::uint32_t import, std::uint32_t block, const Provenance& provenance);
  void commit(std::span<OpenPage* const> pages, Memory& memory) const;

 private:
  SpinLock lock_;
  std::map<std::uint32_t, std::pair<std::uint32_t, Provenance>> first_;  // by import, with its block
};

void markUnset(Fiber& me, std::uint32_t lanes, SiteWord word, std::uint64_t unused);

}  // namespace heddle::wide
