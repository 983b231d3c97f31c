// Keeps a launch that runs a thread at a time from holding cells, at four bytes for each, for all that it touches.
//
// Kernels mostly stream through their buffers, so the pages that got cells longest ago become compact again. A page
// that the launch comes back to then keeps its cells, which bounds the cost where it does not stream.
#pragma once
#include <deque>
#include <unordered_set>

#include "abi/cell.h"

namespace heddle {

struct Memory;

class Sweeper {
 public:
  void notePainted(Address page) {
    if (!swept_.contains(page)) painted_.push_back(page);
  }
  void beginLaunch() { swept_.clear(); }
  // What one run sweeps must not depend on those before it.
  void forget() { painted_.clear(); }
  // No access may be under way.
  void sweep(Memory& memory, Time floor) {
    if (painted_.size() > mostPages) sweepHalf(memory, floor);
  }

  static constexpr std::size_t kUsualPages = 1 << 13;
  std::size_t mostPages = kUsualPages;

 private:
  void sweepHalf(Memory& memory, Time floor);

  std::deque<Address> painted_;
  std::unordered_set<Address> swept_;
};

}  // namespace heddle
