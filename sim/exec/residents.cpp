#include "exec/residents.h"

#include <algorithm>
#include <cassert>

#include "exec/pointers.h"

namespace heddle {

Residents::Residents(const LaunchSpec& spec, BlockPool& pool) : spec_(spec), pool_(pool) {
  if (left().empty()) return;
  admitted_ = spec.blockCount() - left().size();
  firstUnadmitted_ = left().begin()->first;
}

Residents::~Residents() {
  for (const auto* blocks : {&resident_, &idle_}) {
    for (Block* block : *blocks) pool_.give(*block);
  }
}

bool Residents::anyReady() const { return std::ranges::any_of(resident_, &Block::hasReady); }

Block* Residents::find(std::uint32_t id) const {
  const auto block = std::ranges::find(resident_, id, &Block::id);
  return block != resident_.end() ? *block : nullptr;
}

std::uint64_t Residents::exits() const {
  std::uint64_t count = (admitted_ - resident_.size()) * volume(spec_.block);
  for (const Block* block : resident_) count += block->exited;
  return count;
}

std::span<Block* const> Residents::add(std::uint32_t id) {
  assert(hasRoom());
  const ClusterGrid shape{spec_.grid, spec_.cluster};
  const std::uint32_t size = spec_.clusterSize();
  const std::uint32_t index = size > 1 ? shape.clusterOf(id) : id;
  const auto threads = static_cast<std::uint32_t>(size * volume(spec_.block));
  const auto cluster = spec_.hasClusters() ? std::make_shared<Cluster>(Cluster{index, {}, threads, threads}) : nullptr;
  for (std::uint32_t rank = 0; rank < size; ++rank) {
    Block& block = seat(size > 1 ? shape.blockOf(index, rank) : id);
    block.clusterRank = rank;
    block.sharedPointer = sharedPointerOf(spec_.blocksBefore + std::uint64_t{index} * size + rank);
    block.cluster = cluster;
    if (cluster) cluster->members.push_back(&block);
  }
  return blocks().last(size);
}

Block& Residents::seat(std::uint32_t id) {
  assert(!wasAdmitted(id));
  if (idle_.empty()) {
    Block& fresh = *idle_.emplace_back(&pool_.take());
    fresh.seat = resident_.size();
    fresh.reshape(spec_.block, spec_.stackSize);
  }
  Block& block = *resident_.emplace_back(idle_.back());
  idle_.pop_back();
  ++admitted_;
  if (id == firstUnadmitted_) {
    const auto after = [&](std::uint32_t block) {
      const auto next = left().upper_bound(block);
      return left().empty() ? block + 1 : next != left().end() ? next->first : spec_.blockCount();
    };
    do firstUnadmitted_ = after(firstUnadmitted_);
    while (!admittedEarly_.empty() && admittedEarly_.erase(firstUnadmitted_) != 0);
  } else {
    admittedEarly_.insert(id);
  }
  block.id = id;
  std::ranges::copy(coordinates(id, spec_.grid), block.index);
  return block;
}

void Residents::remove(Block& block) {
  if (block.cluster) block.cluster->members[block.clusterRank] = nullptr;
  std::erase(resident_, &block);
  idle_.push_back(&block);
}

}  // namespace heddle
