// wgmma, for whole warps. Whatever units/warpgroups.h might report is a doubt here.
//
// The four warps meet, and the last works out the sums of all. Several warpgroups may read one operand at a time, which
// a tag cannot say. So each operand is kept as a range of bytes, and whatever changes shared memory near one looks at
// them. The range may have more bytes than are read, which can only raise a doubt.
#pragma once
#include <vector>

#include "exec/wgmma_groups.h"
#include "math/wgmma.h"
#include "wide/regions.h"

namespace heddle::wide {

struct Fiber;
class Worker;

class Warpgroups {
 public:
  void beginBlock();
  void multiply(Fiber& me, std::uint32_t lanes, const Site* site, WgmmaForm form);
  void mind(Fiber& me, std::uint32_t lanes, const Site* site, GroupStep step);
  // These lanes are about to change bytes in the span. The rank is this block's, which may not be theirs.
  void requireOver(const Fiber& me, std::uint32_t lanes, unsigned rank, const SharedSpan& span, const Site* site) const;
  void forEachTime(const TimeVisitor& visit) {
    for (Read& read : reads_) visit(read.over);
  }
  bool hasReads() const { return !reads_.empty(); }
  bool isReading() const;
  std::uint64_t segmentsRead(const Region& region, Tag epoch) const;

 private:
  struct Meeting {
    unsigned warps = 0;
    Wgmma product{};
    std::uint32_t group = 0;
  };
  struct Read {
    SharedSpan span;
    unsigned warpgroup;
    std::uint32_t group;
    Tag over;  // ordered with nothing, until a wait has seen it
  };

  // Has the operand's bytes taken, and returns where they lie.
  SharedSpan fetch(Fiber& me, const Wgmma& product, bool isB, unsigned warp);
  void note(const Worker& worker, const Read& read);
  void workOut(Fiber& me, const Meeting& meeting);
  void wait(Fiber& me, std::uint32_t groups);

  std::vector<WgmmaGroups> warps_;
  std::array<Meeting, kWarpSize / 4> meetings_{};
  std::vector<Read> reads_;
  std::vector<Wgmma::Piece> pieces_;
};

}  // namespace heddle::wide
