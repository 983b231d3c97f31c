// cp.async.bulk between global and shared memory, with and without a tensor map, and st.async.
//
// The bytes move at once. In global memory nothing of the launch may conflict with them. In shared memory their tags
// are ordered with nothing until they are waited for.
#pragma once
#include "math/tensor_boxes.h"
#include "wide/regions.h"

namespace heddle::wide {

struct Member;
class Worker;

class BulkCopies {
 public:
  void beginBlock() { stores_.clear(); }

  void copyBytes(Fiber& me, std::uint32_t lanes, SiteWord word, BulkForm form);
  void copyTensor(Fiber& me, std::uint32_t lanes, SiteWord word, BulkForm form);
  void storeAsync(Fiber& me, std::uint32_t lanes, SiteWord word, BulkForm form);
  void wait(Fiber& me, std::uint32_t lanes, std::uint32_t groupsLeft);
  bool hasStores() const { return !stores_.empty(); }
  std::uint64_t segmentsPending(const Region& region) const;

 private:
  struct Store {
    SharedSpan source;
    std::uint32_t thread;
    std::uint32_t group;
  };

  static TensorMap readMap(Fiber& me, unsigned lane, SiteWord word, Address pointer);
  void begin(Fiber& me, unsigned lane, SiteWord word, BulkForm form, Address barrier);
  void nameTraces(Worker& worker, SiteWord word) const;
  // To the blocks of the cluster that it names, if it multicasts.
  void issueToAll(Fiber& me, unsigned lane, SiteWord word, std::uint32_t blocks);
  void issue(Fiber& me, unsigned lane, SiteWord word);
  void findSpans(Fiber& me, Member& owner);
  void load(Fiber& me, SiteWord word) const;
  void store(Fiber& me, SiteWord word) const;

  BulkCopy copy_;
  std::vector<SharedSpan> spans_;  // its side in shared memory
  std::vector<Store> stores_;
};

}  // namespace heddle::wide
