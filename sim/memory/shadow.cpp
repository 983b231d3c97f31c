#include "memory/shadow.h"

#include <algorithm>
#include <cassert>
#include <cstring>
#include <utility>

namespace heddle {
namespace {

constexpr int kPatternShift = 4;
constexpr unsigned kAllBytes = 15;

template <class Record>
Record& take(std::deque<Record>& all, std::vector<Record*>& spare) {
  if (spare.empty()) return all.emplace_back();
  Record& record = *spare.back();
  spare.pop_back();
  return record;
}

bool isOwned(const auto& record, Stamp mark) {
  return record.owner->first == mark && record.owner->second == addressOf(&record);
}

// As against the cell of a byte, which lies in its split.
bool isShadow(const Cell& cell) { return windows().shadow().holds(addressOf(&cell)); }

// Shared memory is small and soon painted over, and the device's floor says little about it.
bool isWorthPacking(const Cell& word) {
  const Address address = (addressOf(&word) - windows().shadowBias) / kShadowScale;
  return isShadow(word) && !isShared(address);
}

Cell untouched(bool unset) { return {unset ? kNeverWritten : kInitialised, 0}; }

std::span<Cell> leavesOf(Cell& word) {
  return word.first == kSplit ? std::span<Cell>(Shadow::splitOf(word).bytes) : std::span<Cell>(&word, 1);
}

// A pattern lists the leaves of a word: one, or one for each byte. A plain leaf is its two stamps. A history is
// kHistory, a word with its counts, and its stamps. Neither of those two words has a time that could be mistaken.
Stamp headerOf(const History& history) {
  return history.stamps.size() | history.writes << 8 | history.uses << 16 | (history.unset ? 1 << 24 : 0);
}

// Appends the leaf, and returns false if it cannot be packed.
bool describe(const Cell& leaf, Time floor, Pattern& pattern) {
  if (leaf.first == Shadow::kHistory) {
    const History& history = Shadow::historyOf(leaf);
    return pattern.add(std::array{Shadow::kHistory, headerOf(history)}) && pattern.add(history.stamps);
  }
  return leaf.first != 0 &&
         pattern.add(std::array{timeOf(leaf.first) < floor ? untouched(Shadow::isUnset(leaf)).first : leaf.first,
                                timeOf(leaf.second) < floor ? 0 : leaf.second});
}

}  // namespace

bool History::isSound() const {
  return writes <= stamps.size() &&
         std::ranges::none_of(stamps, [](Stamp stamp) { return timeOf(stamp) == 0 || (stamp & (kRoleMask | kUnset)); });
}

unsigned Shadow::unsetBytes(const Cell& word) {
  if (isPacked(word)) return word.second & kAllBytes;
  if (word.first != kSplit) return Shadow::isUnset(word) ? kAllBytes : 0;
  unsigned unset = 0;
  for (unsigned byte = 0; byte < 4; ++byte) unset |= Shadow::isUnset(splitOf(word).bytes[byte]) ? 1U << byte : 0;
  return unset;
}

bool Shadow::isSettled(const Cell& word, Time floor) {
  const auto settled = [&](Stamp stamp) { return timeOf(stamp) < floor; };
  if (word.first == kSplit)
    return std::ranges::all_of(splitOf(word).bytes, [&](const Cell& byte) { return isSettled(byte, floor); });
  if (word.first == kHistory) return std::ranges::all_of(historyOf(word).stamps, settled);
  return settled(word.first) && settled(word.second);
}

Split& Shadow::makeSplit(Cell& word) {
  assert(isShadow(word) && !isPacked(word));
  Split& split = take(splits_, freeSplits_);
  assert(split.owner == nullptr);
  --allowance_;
  split.owner = &word;
  for (Cell& byte : split.bytes) {
    byte = word;
    if (word.first != kHistory) continue;
    History& copy = makeHistory(byte);
    copy = historyOf(word);
    copy.owner = &byte;
  }
  word = {kSplit, addressOf(&split)};
  return split;
}

History& Shadow::makeHistory(Cell& cell) {
  History& history = take(histories_, freeHistories_);
  assert(history.owner == nullptr);
  --allowance_;
  history.owner = &cell;
  cell = {kHistory, addressOf(&history)};
  return history;
}

void Shadow::drop(History& history) {
  assert(history.owner != nullptr);
  ++allowance_;
  history.owner = nullptr;
  if (history.stamps.capacity() > 64) history.stamps = std::vector<Stamp>();
  freeHistories_.push_back(&history);
}

void Shadow::paint(Address address, std::uint64_t size, Stamp state) {
  Cell* tail = std::fill_n(cellAt(address), size / 4, Cell{state, 0});
  if (size % 4 == 0) return;
  *tail = {};
  std::fill_n(split(*tail).bytes.begin(), size % 4, Cell{state, 0});
}

void Shadow::erase(Address address, std::uint64_t size) {
  std::memset(cellAt(address), 0, (size + 3) / 4 * sizeof(Cell));
}

void Shadow::forgetTimes(Address address, std::uint64_t size) {
  for (Cell& word : std::span(cellAt(address), (size + 3) / 4)) {
    if (isPacked(word)) {
      word = packed(0, 0, unsetBytes(word));
      continue;
    }
    for (Cell& leaf : leavesOf(word)) {
      if (leaf.first != 0) leaf = untouched(Shadow::isUnset(leaf));
    }
  }
}

Cell Shadow::packed(Stamp newest, Patterns::Id pattern, unsigned unset) {
  return {newest | kWitness | untouched(unset != 0).first,
          stampAt(timeOf(newest)) | kWitness | Stamp{pattern} << kPatternShift | unset};
}

// Leaves the word's records abandoned, if it succeeds.
bool Shadow::pack(Cell& word, Time floor) {
  Pattern pattern;
  const std::span<Cell> leaves = leavesOf(word);
  if (!std::ranges::all_of(leaves, [&](const Cell& leaf) { return describe(leaf, floor, pattern); })) return false;
  const std::span<const Stamp> stamps = pattern.stamps();
  if (leaves.size() == 4 && stamps.size() == 8 && std::equal(stamps.begin() + 2, stamps.end(), stamps.begin())) {
    word = {stamps[0], stamps[1]};
    return true;
  }
  const Stamp newest = pattern.makeRelative();
  const std::optional<Patterns::Id> id = newest != 0 ? patterns_.idOf(pattern) : 0;
  if (!id) return false;
  lastPacked_ = std::max(lastPacked_, timeOf(newest));
  word = packed(newest, *id, unsetBytes(word));
  assert(isPacked(word) && timeOf(word.first) == timeOf(word.second));
  return true;
}

void Shadow::unpack(Cell& word, Time floor) {
  const Cell was = std::exchange(word, untouched(false));
  const unsigned unset = was.second & kAllBytes;
  if (timeOf(was.first) < floor) {
    if (unset == 0) return;
    Split& split = makeSplit(word);
    for (unsigned byte = 0; byte < 4; ++byte) split.bytes[byte] = untouched((unset >> byte & 1) != 0);
    return;
  }
  const Pattern pattern = patterns_.at((was.second & (stampAt(1) - 1)) >> kPatternShift, was.first);
  if (++reused_ < kMostReused) ++allowance_;
  std::span<const Stamp> rest = pattern.stamps();
  const auto lengthOfLeaf = [&] { return 2 + (rest[0] == kHistory ? rest[1] & 255 : 0); };
  if (lengthOfLeaf() != rest.size()) makeSplit(word);
  for (Cell& leaf : leavesOf(word)) {
    leaf = {rest[0], rest[1]};
    if (rest[0] == kHistory) {
      History& history = makeHistory(leaf);
      history.stamps.assign(rest.begin() + 2, rest.begin() + static_cast<std::ptrdiff_t>(lengthOfLeaf()));
      history.writes = rest[1] >> 8 & 255;
      history.uses = rest[1] >> 16 & 255;
      history.unset = rest[1] >> 24 != 0;
      history.thinAt = std::max<std::size_t>(History::kShort, 2 * history.stamps.size());
      assert(history.isSound());
    }
    rest = rest.subspan(lengthOfLeaf());
  }
}

void Shadow::collect(Time floor, const std::function<void(Cell&)>& thin) {
  if (lastPacked_ < floor) forgetPatterns();
  std::size_t work = 0;  // that the next collection will repeat
  for (Split& split : splits_) {
    if (split.owner == nullptr) continue;
    if (isOwned(split, kSplit)) {
      for (Cell& byte : split.bytes) {
        if (byte.first == kHistory) thin(byte);
      }
      if (!isWorthPacking(*split.owner) || !pack(*split.owner, floor)) {
        ++work;
        continue;
      }
    }
    split = {};
    freeSplits_.push_back(&split);
  }
  for (History& history : histories_) {
    if (history.owner != nullptr && isOwned(history, kHistory) && isShadow(*history.owner)) thin(*history.owner);
    if (history.owner == nullptr) continue;
    if (!isOwned(history, kHistory) || (isWorthPacking(*history.owner) && pack(*history.owner, floor))) {
      drop(history);
    } else {
      work += 1 + history.stamps.size() / 16;
    }
  }
  reused_ = 0;
  allowance_ =
      std::max(kFewRecords, static_cast<std::int64_t>(std::max(work, (splits_.size() + histories_.size()) / 4)));
  eagerAllowance_ = allowance_ - static_cast<std::int64_t>(splits_.size() + histories_.size()) / 64;
}

}  // namespace heddle
