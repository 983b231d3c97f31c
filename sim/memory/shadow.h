// The cells that need more room than two stamps.
//
// A word that is accessed in parts is split into a cell for each byte. A cell that must remember more than two
// accesses points to a history. Either record may be abandoned by overwriting its cell; `collect` finds those, and
// packs the others back into their cells.
#pragma once
#include <array>
#include <deque>
#include <functional>
#include <vector>

#include "abi/cell.h"
#include "memory/patterns.h"

namespace heddle {

// Invariant: a record is in use exactly while `owner` points back to it. No byte's cell is split or packed.
struct Split {
  std::array<Cell, 4> bytes{};  // first, because kernels take the record's address for theirs
  Cell* owner = nullptr;
};

// The accesses to a word or a byte that a later one could still race with.
// Invariant: as for Split, and no stamp has a role or is unset. `uses` may have more bits than the stamps need.
struct History {
  static constexpr std::uint32_t kShort = 40;  // not worth thinning

  Cell* owner = nullptr;
  std::vector<Stamp> stamps;  // without roles; the writes come first
  std::uint32_t writes = 0;
  std::uint32_t thinAt = 0;  // the size at which to look for stamps that others cover
  std::uint8_t uses = 0;     // a bit for each kind of use among those that are not writes
  bool unset = false;

  bool isSound() const;
};

class Shadow {
 public:
  static constexpr Stamp kHistory = kSplit + 1;

  static Split& splitOf(const Cell& cell) { return *pointerTo<Split>(cell.second); }
  static History& historyOf(const Cell& cell) { return *pointerTo<History>(cell.second); }
  static bool isUnset(const Cell& leaf) {
    return leaf.first == kHistory ? historyOf(leaf).unset : (leaf.first & kUnset) != 0;
  }
  // A bit for each byte of the word that is memory, and that nothing has initialised.
  static unsigned unsetBytes(const Cell& word);
  // The same for up to 16 bytes.
  static std::uint32_t unsetBytes(Address address, std::uint32_t size) {
    std::uint32_t unset = 0;
    for (Address at = roundDown(address, 4); at < address + size; at += 4) {
      const Cell& word = *cellAt(at);
      if (!Floor::at(kLastTime).settledAndSet(word.first)) unset |= unsetBytes(word) << (at - roundDown(address, 4));
    }
    return unset >> address % 4 & ((1U << size) - 1);
  }
  // Whether the word's bytes up to this one are memory that something has touched.
  static bool isMemory(Address last) {
    const Cell& word = *cellAt(last);
    return word.first == kSplit ? splitOf(word).bytes[last % 4].first != 0 : word.first != 0;
  }

  // Whether none of the word's stamps has a time from the floor up.
  static bool isSettled(const Cell& word, Time floor);

  // The word's cell, no longer packed. Stamps below the floor are forgotten.
  Cell& wordAt(Address address, Time floor) {
    Cell& word = *cellAt(address);
    if (isPacked(word)) unpack(word, floor);
    return word;
  }
  Split& split(Cell& word) { return word.first == kSplit ? splitOf(word) : makeSplit(word); }
  History& makeHistory(Cell& cell);
  void drop(History& history);

  // Gives every byte of a range this state. The range starts a word, and the rest of its last word is no memory.
  void paint(Address address, std::uint64_t size, Stamp state);
  static void erase(Address address, std::uint64_t size);
  // Leaves no time in the cells of a range, so that time can start over. All their stamps must be settled.
  static void forgetTimes(Address address, std::uint64_t size);

  void forgetPatterns() {
    patterns_.clear();
    lastPacked_ = 0;
  }

  bool wantsCollection() const { return allowance_ <= (collectsEagerly ? eagerAllowance_ : 0); }
  // Frees abandoned records, lets `thin` reduce each history, and packs what it can.
  void collect(Time floor, const std::function<void(Cell&)>& thin);

  // For tests: at each access while there are few records, and otherwise still in proportion to their number.
  bool collectsEagerly = false;

 private:
  // Few enough that the records stay in the cache.
  static constexpr std::int64_t kFewRecords = 1 << 12;
  // Words that are used again and again are left unpacked, up to this many.
  static constexpr std::int64_t kMostReused = 1 << 17;

  // Invariant: a packed cell's first stamp is a witness, with the time and thread of the newest access. Its second has
  // a role too, which no other second stamp has, and the same time, a pattern's number and the unset bytes. So once
  // that time is settled, the inlined checks may treat it as any other cell.
  static bool isPacked(const Cell& cell) { return (cell.second & kRoleMask) != 0 && (cell.first & kRoleMask) != 0; }
  static Cell packed(Stamp newest, Patterns::Id pattern, unsigned unset);
  bool pack(Cell& word, Time floor);
  void unpack(Cell& word, Time floor);
  Split& makeSplit(Cell& word);

  std::deque<Split> splits_;
  std::deque<History> histories_;
  std::vector<Split*> freeSplits_;
  std::vector<History*> freeHistories_;
  std::int64_t allowance_ = kFewRecords;  // how many more records there may be before the next collection
  std::int64_t eagerAllowance_ = kFewRecords;
  std::int64_t reused_ = 0;  // unpacked since the last one
  Patterns patterns_;
  Time lastPacked_ = 0;  // once this is settled, no cell needs its pattern
};

}  // namespace heddle
