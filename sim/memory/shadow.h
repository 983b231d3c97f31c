// The cells that need more room than two stamps.
//
// A word that is accessed in parts is split into a cell for each byte. A cell that must remember more than two
// accesses points to a history. Either record may be abandoned by overwriting its cell; `collect` finds those.
#pragma once
#include <deque>
#include <functional>
#include <vector>

#include "abi/cell.h"

namespace heddle {

struct Split {
  Cell* owner = nullptr;
  std::array<Cell, 4> bytes{};
};

// The accesses to a word or a byte that a later one could still race with.
struct History {
  Cell* owner = nullptr;
  std::vector<Stamp> stamps;  // without roles; the writes come first
  std::uint32_t writes = 0;
  std::uint32_t thinAt = 0;  // the size at which to look for stamps that others cover
  std::uint8_t uses = 0;     // a bit for each kind of use among those that are not writes
  bool unset = false;
};

class Shadow {
 public:
  static constexpr Stamp kSplit = stampAt(kLastTime) | 1;
  static constexpr Stamp kHistory = stampAt(kLastTime) | 2;

  static Split& splitOf(const Cell& cell) { return *pointerTo<Split>(cell.second); }
  static History& historyOf(const Cell& cell) { return *pointerTo<History>(cell.second); }
  // Four byte cells whose stamps differ only by a regular step in the thread, folded into one cell.
  static bool isPacked(const Cell& cell) { return (cell.first & kUnset) != 0 && (cell.first & kRoleMask) != 0; }
  static bool hasBytes(const Cell& cell) { return cell.first == kSplit || isPacked(cell); }
  static bool isUnset(const Cell& leaf) {
    return leaf.first == kHistory ? historyOf(leaf).unset : (leaf.first & kUnset) != 0;
  }

  Split& split(Cell& word) { return word.first == kSplit ? splitOf(word) : makeSplit(word); }
  History& makeHistory(Cell& cell);
  void drop(History& history);

  // Gives every byte of a range this state. The range starts a word, and the rest of its last word is no memory.
  void paint(Address address, std::uint64_t size, Stamp state);
  static void erase(Address address, std::uint64_t size);

  bool wantsCollection() const { return liveRecords() >= collectAt_; }
  // Frees abandoned records, lets `shrink` reduce the others, and joins the bytes of words where it can.
  void collect(const std::function<void(Cell&)>& shrink);
  std::size_t liveRecords() const {
    return splits_.size() - freeSplits_.size() + histories_.size() - freeHistories_.size();
  }

 private:
  static constexpr std::size_t kFewRecords = 1 << 16;

  Split& makeSplit(Cell& word);

  std::deque<Split> splits_;
  std::deque<History> histories_;
  std::vector<Split*> freeSplits_;
  std::vector<History*> freeHistories_;
  std::size_t collectAt_ = kFewRecords;
};

}  // namespace heddle
