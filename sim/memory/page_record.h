// The pages that one launch has touched: how it found them, and how it left those that it changed.
#pragma once
#include <map>
#include <memory>

#include "base/fingerprint.h"
#include "memory/memory.h"

namespace heddle {

class PageRecord {
 public:
  struct Entry {
    Fingerprint before;
    Fingerprint after;
    bool isWritten = false;              // by wide code, perhaps with the bytes that it had
    std::vector<unsigned char> bytes;    // if it has changed; none stands for zeros
    std::unique_ptr<PageBits> unset;     // likewise
    std::unique_ptr<LeftTraces> traces;  // if later work need not follow the launch
  };
  // Whether the launch may come to a page that has these traces.
  using Admits = std::function<bool(Page&, const Entry&)>;

  // The page is compact, and the launch has not touched it yet. A moment is as for a pool's pieces.
  void open(const Memory& memory, const Allocation& allocation, std::uint32_t number, std::uint64_t moment);
  // Of a page that is open. Workers may ask side by side.
  Entry& entryOf(const Allocation& allocation, std::uint32_t number) {
    return buffers_.at(allocation.base).pages.at(number);
  }
  // The launch has ended, and no stamp below `floor` matters. False if what it has left cannot be kept, or if
  // that would take more than so many bytes.
  bool close(Memory& memory, Time floor, std::uint64_t room);

  // Whether all the pages are as the launch found them. `admits` may be null.
  bool holds(Memory& memory, Time floor, std::uint64_t moment, const Admits& admits);
  // Once it holds: makes their bytes as the launch left them.
  void apply(Memory& memory) const;
  // The buffers must be live.
  void forEachBuffer(Memory& memory, const std::function<void(const Allocation&)>& visit) const;
  void forEachTraced(Memory& memory, const std::function<void(Page&, const LeftTraces&)>& visit) const;

  bool changesAny() const { return changesAny_; }
  bool leavesTheSameAs(const PageRecord& other) const { return left_ == other.left_; }
  std::uint64_t size() const { return size_; }

 private:
  struct Buffer {
    Fingerprint rules;
    // Its count of changes when its pages were last known to be as the launch found them.
    std::optional<std::uint64_t> heldAt;
    bool changes = false;
    std::map<std::uint32_t, Entry> pages;
  };

  std::map<Address, Buffer> buffers_;
  Fingerprint left_;
  std::uint64_t size_ = 0;
  bool changesAny_ = false;
  bool isComplete_ = true;
};

}  // namespace heddle
