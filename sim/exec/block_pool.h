// Blocks outlive launches, because their stacks and queues are costly to make. Each has a slot of shared memory.
#pragma once
#include <set>

#include "exec/block.h"

namespace heddle {

class BlockPool {
 public:
  // The free block with the lowest slot.
  Block& take();
  void give(Block& block) { free_.insert(block.slot); }
  // No block may be in use.
  void clear() { *this = {}; }

 private:
  std::vector<std::unique_ptr<Block>> blocks_;  // by slot
  std::set<std::uint32_t> free_;
};

}  // namespace heddle
