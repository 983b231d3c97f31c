// A worker's supply of tags and bits for the pages of global memory. Tags serve one block, and then the next.
#pragma once
#include <array>
#include <vector>

#include "wide/regions.h"

namespace heddle::wide {

class MarkSupply {
 public:
  explicit MarkSupply(Arena& arena) : arena_(arena) {}
  // The arena is empty.
  void beginAttempt();
  void beginBlock(Tag start);

  PageBits* takeBits();
  // Gives the marks this block's tags, with a unit no larger than 2 to this power. New ones are of no time in the
  // block.
  void giveTags(PageState::Marks& marks, unsigned shift);
  // Those that this block has taken.
  void forEachTrack(const std::function<void(std::span<Tag>)>& visit);
  // Makes all tags 0.
  void forgetTimes();

 private:
  struct Tags {
    std::vector<Tag*> all;
    std::size_t used = 0;
  };

  Arena& arena_;
  Tag block_ = 0;
  std::array<Tags, 5> tags_;  // by shift
  std::vector<PageState::Marks*> tagged_;
  std::vector<PageBits*> spareBits_;
  PageBits* everyByte_ = nullptr;  // stands for the bits of each page that is marked throughout
};

}  // namespace heddle::wide
