// cp.async.bulk between global memory and the block's own shared memory, with and without a tensor map.
//
// The bytes move at once. In global memory nothing of the launch may conflict with them. In shared memory their tags
// are ordered with nothing until they are waited for.
#pragma once
#include "math/tensor_boxes.h"
#include "wide/regions.h"

namespace heddle::wide {

class BulkCopies {
 public:
  void beginBlock() { fencedWarps_ = 0, stores_.clear(); }

  void copyBytes(Fiber& me, std::uint32_t lanes, SiteWord word, BulkForm form);
  void copyTensor(Fiber& me, std::uint32_t lanes, SiteWord word, BulkForm form);
  void wait(Fiber& me, std::uint32_t lanes, std::uint32_t groupsLeft);
  void fenceProxy(Fiber& me, std::uint32_t lanes);

  // For any access of the async proxy. The lane must follow each rival, and a proxy fence must lie between it and each
  // ordinary write.
  void check(Fiber& me, unsigned lane, const SharedSpan& span, Class own, const Site* site) const;
  bool hasStores() const { return !stores_.empty(); }
  std::uint64_t segmentsPending(const Region& region) const;

 private:
  // A warp's last.
  struct Fence {
    Tag tag;  // of its lanes, right after it
    std::uint32_t lanes;
    Horizon horizon;
  };
  struct Store {
    SharedSpan source;
    std::uint32_t thread;
    std::uint32_t group;
  };

  static TensorMap readMap(Fiber& me, unsigned lane, SiteWord word, Address pointer);
  void begin(Fiber& me, SiteWord word, BulkForm form, Address barrier);
  void issue(Fiber& me, unsigned lane, SiteWord word);
  void findSpans(Fiber& me);
  bool isProxied(const Fiber& me, unsigned lane, Tag write) const;
  void move(Fiber& me, SiteWord word) const;

  BulkCopy copy_;
  std::vector<SharedSpan> spans_;  // its side in shared memory
  std::array<Fence, kWarpSize> fences_{};
  std::uint32_t fencedWarps_ = 0;
  std::vector<Store> stores_;
};

}  // namespace heddle::wide
