// Which blocks of a grid have started, and which of those have not ended.
#pragma once
#include <unordered_set>

#include "exec/block_pool.h"
#include "exec/clusters.h"
#include "exec/launch_spec.h"

namespace heddle {

class Residents {
 public:
  Residents(const LaunchSpec& spec, BlockPool& pool);
  Residents(const Residents&) = delete;
  Residents& operator=(const Residents&) = delete;
  ~Residents();

  // Oldest first.
  std::span<Block* const> blocks() const { return resident_; }
  std::uint64_t threadCount() const { return resident_.size() * volume(spec_.block); }
  bool anyReady() const;
  Block* find(std::uint32_t id) const;

  bool hasRoom() const {
    return admitted_ < spec_.blockCount() && resident_.size() + spec_.clusterSize() <= spec_.residency;
  }
  // A block that has run wide counts as one that has come and gone.
  bool wasAdmitted(std::uint32_t id) const {
    return id < firstUnadmitted_ || admittedEarly_.contains(id) || (!left().empty() && !left().contains(id));
  }
  std::uint32_t admittedCount() const { return admitted_; }
  std::uint32_t firstUnadmitted() const { return firstUnadmitted_; }
  std::uint64_t exits() const;

  // Adds the block with the rest of its cluster, by rank. They have their places, and their threads have not been
  // started.
  std::span<Block* const> add(std::uint32_t id);
  void remove(Block& block);

 private:
  const std::map<std::uint32_t, std::uint32_t>& left() const { return spec_.remainder.blocks; }
  Block& seat(std::uint32_t id);

  const LaunchSpec& spec_;
  BlockPool& pool_;
  std::vector<Block*> resident_;
  std::vector<Block*> idle_;  // shaped for this launch
  std::uint32_t admitted_ = 0;
  std::uint32_t firstUnadmitted_ = 0;
  std::unordered_set<std::uint32_t> admittedEarly_;  // all above `firstUnadmitted_`
};

}  // namespace heddle
