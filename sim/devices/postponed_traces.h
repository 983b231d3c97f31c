// The traces of repeated launches that later work need not follow, kept out of their pages until someone looks at one.
//
// The launches here form a chain, each following the one before. A launch's traces take the place of those of an equal
// one that it follows, so each record is kept once. And if nothing else has come to a record's pages since it was found
// clear of others' traces, it still is for a launch that follows the whole chain.
#pragma once
#include <functional>
#include <memory>
#include <vector>

#include "memory/memory.h"
#include "memory/page_record.h"
#include "order/operations.h"

namespace heddle {

class PostponedTraces {
 public:
  PostponedTraces(Memory& memory, Operations& operations) : memory_(memory), operations_(operations) {}
  PostponedTraces(const PostponedTraces&) = delete;
  PostponedTraces& operator=(const PostponedTraces&) = delete;

  // Whether no trace in the record's pages races with the launch. False if that is not known.
  bool isClear(const PageRecord& record, const Operation& launch) const;
  // The record has been found clear.
  void add(std::shared_ptr<const PageRecord> record, Operation& launch, std::uint32_t blocks);
  // Puts the traces in their pages, and forgets the chain.
  void end();

  // While this is set, whoever looks at a page adds no trace to it.
  bool isOnlyLooking = false;

 private:
  struct Link {
    std::shared_ptr<const PageRecord> record;
    Time first;  // of its blocks
    bool isInPages = false;
  };
  static constexpr std::size_t kLongest = 64;

  bool followsChain(const Operation& launch) const;
  void putInPages();

  Memory& memory_;
  Operations& operations_;
  std::vector<Link> chain_;
  const std::function<void()> onLooking_ = [this] { isOnlyLooking ? putInPages() : end(); };
};

}  // namespace heddle
