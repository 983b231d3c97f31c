#include "exec/block_pool.h"

#include <fmt/format.h>

#include "base/refusal.h"

namespace heddle {

Block& BlockPool::take() {
  if (!free_.empty()) return *blocks_[free_.extract(free_.begin()).value()];
  const Address slots = windows()[Area::Shared].size / windows().slotSize;
  if (blocks_.size() == slots)
    refuse(fmt::format("more than {} blocks are resident at once, which is all that the address space holds", slots));
  return *blocks_.emplace_back(std::make_unique<Block>(blocks_.size()));
}

}  // namespace heddle
