#include "exec/block_pool.h"

#include <fmt/format.h>

#include "base/refusal.h"

namespace heddle {

Block& BlockPool::take() {
  if (!free_.empty()) return *blocks_[free_.extract(free_.begin()).value()];
  if (blocks_.size() == kMostResidentBlocks)
    refuse(fmt::format("more than {} blocks are resident at once", kMostResidentBlocks));
  return *blocks_.emplace_back(std::make_unique<Block>(blocks_.size()));
}

}  // namespace heddle
