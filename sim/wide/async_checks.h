// The check of an access to shared memory that leaves no thread's tag: a copy's, a product's, or an arrival's at
// another block's mbarrier.
#pragma once
#include "wide/regions.h"

namespace heddle::wide {

struct Member;

struct AsyncAccess {
  SharedSpan span;
  Class own;
  const Site* site;
  bool isProxied = true;  // so it is of one lane, and a proxy fence must lie between it and each ordinary write
};

// The lanes must follow each rival. It is enough that one has been executed, unless it
// is an ordinary write which no proxy fence has shown to them.
void checkAsync(Fiber& me, std::uint32_t lanes, const Member& owner, const AsyncAccess& access);

// The proxy fences of a block's warps, for shared memory.
class ProxyFences {
 public:
  void beginBlock() { warps_ = 0; }
  void forEachTime(const TimeVisitor& visit);
  void add(Fiber& me, std::uint32_t lanes);
  // Whether one lies between a write of the owner's, whose fences these are, and this lane.
  bool lieBetween(Tag write, const Member& owner, const Fiber& me, unsigned lane) const;

 private:
  // A warp's last.
  struct Fence {
    Tag tag;  // of its lanes, right after it
    std::uint32_t lanes;
    Horizon horizon;
  };

  std::array<Fence, kWarpSize> fences_{};
  std::uint32_t warps_ = 0;
};

}  // namespace heddle::wide
