// Where each warp has been in a shared variable since the last barrier, with accesses of one class.
//
// Lanes that scatter are dear to tag, and to compare with tags. But warps mostly keep to ranges of their own, and
// pass a __syncwarp() between one class and the next. A footprint shows that in one step. It holds all the bytes
// between its warp's lowest and highest, as if all its lanes had used them at the latest time, so whoever follows it
// follows each access that it stands for.
#pragma once
#include "wide/tags.h"

namespace heddle::wide {

class Footprints {
 public:
  void clear() { ends_ = {}; }
  void forEachTime(const TimeVisitor& visit) { std::ranges::for_each(latest_, std::cref(visit)); }
  HEDDLE_WIDE void add(unsigned warp, Tag tag, std::uint32_t begin, std::uint32_t end) {
    begins_[warp] = ends_[warp] != 0 ? std::min(begins_[warp], begin) : begin;
    ends_[warp] = std::max(ends_[warp], end);
    latest_[warp] = tag;
  }
  HEDDLE_WIDE bool precede(unsigned warp, Horizon horizon, std::uint32_t begin, std::uint32_t end) const {
    const std::uint32_t met = where(load(begins_) < end && load(ends_) > begin);
    return met == 0 || (met == 1U << warp && latest_[warp] < horizon.warp);
  }

 private:
  Row begins_{};
  Row ends_{};  // 0 if it has none
  Row latest_{};
};

}  // namespace heddle::wide
