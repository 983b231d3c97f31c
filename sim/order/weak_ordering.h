// Which store a load may read, under the PTX memory model.
//
// As in C11Tester (Luo and Demsky 2021), an access may use any place in a word's coherence order that is not before a
// store, or a read of a store, that happens before it. Unlike there, a store picks its place when it runs, so the order
// is always total. Sequential fences are ordered as they run, and a load never reads a store that has not run, so
// there is no load buffering.
#pragma once
#include "order/ordering.h"
#include "order/weak_memory.h"

namespace heddle {

class WeakOrdering : public Ordering {
 public:
  WeakOrdering(Launch& launch, Operation& operation, Operations& operations, Releases& releases, bool allWillFollow,
               WeakMemory& memory);

  unsigned interests() const override { return kAccessEvents; }
  void blockStarted(Block& block) override;
  void accessing(Access& access) override;
  void stored(const Access& access) override;
  void fenced(Thread& thread, Order order, Scope scope) override;

 private:
  struct OfBlock {
    WordHistories shared;
    FenceOrder fences;
  };

  // Null if the access simply uses the newest value.
  WordHistory* historyFor(const Access& access);
  bool isVisible(Stamp earlier, const Access& access) const;
  // The oldest store that the access may read, or come straight after.
  std::size_t oldestFor(const WordHistory& history, const Access& access);
  std::size_t choosePlace(const WordHistory& history, const Access& access);
  void read(WordHistory& history, std::size_t place, const Access& access);
  void acquireFrom(const WordHistory& history, std::size_t place, const Access& access);
  bool isOwn(Stamp stamp, const Thread& thread) const;

  Launch& running_;
  WeakMemory& memory_;
  std::vector<OfBlock> seats_;
  std::unordered_map<std::uint32_t, FenceOrder> clusterFences_;
  Clock fencedStreams_;             // as Knowledge::fenced, but for all its threads at once
  WordHistory* storing_ = nullptr;  // between the two events of a store
  std::size_t place_ = 0;
  alignas(8) std::array<unsigned char, 8> older_{};  // where an access that lags is carried out
};

}  // namespace heddle
