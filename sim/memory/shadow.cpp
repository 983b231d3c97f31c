#include "memory/shadow.h"

#include <algorithm>
#include <cstring>
#include <optional>

namespace heddle {
namespace {

// How the thread changes from byte to byte in a packed cell. The role bits of each stamp hold its pattern.
constexpr std::array<std::array<Stamp, 4>, 4> kPatterns{{{0, 0, 0, 0}, {0, 0, 0, 0}, {0, 1, 2, 3}, {0, 0, 1, 1}}};

Stamp unpack(Stamp packed, unsigned byte) {
  return (packed & ~(kRoleMask | kUnset)) + (kPatterns[packed >> kRoleShift][byte] << kThreadShift);
}

std::optional<Stamp> pack(const Split& split, Stamp Cell::* slot) {
  for (Stamp pattern = 1; pattern < kPatterns.size(); ++pattern) {
    const Stamp packed = (split.bytes[0].*slot & ~kRoleMask) | pattern << kRoleShift;
    bool fits = true;
    for (unsigned byte = 0; byte < 4; ++byte)
      fits = fits && unpack(packed, byte) == (split.bytes[byte].*slot & ~kRoleMask);
    if (fits) return packed;
  }
  return std::nullopt;
}

// A packed cell forgets whether its first stamp was a witness, so the second stamp's unset bit keeps that.
std::optional<Cell> join(const Split& split) {
  const Cell& first = split.bytes[0];
  const auto all = [&](auto holds) { return std::ranges::all_of(split.bytes, holds); };
  if (!all([](const Cell& byte) { return byte.first != 0 && byte.first != Shadow::kHistory; })) return std::nullopt;
  if (all([&](const Cell& byte) { return byte.first == first.first && byte.second == first.second; })) return first;
  const bool witness = (first.first & kRoleMask) != 0;
  if (!all([&](const Cell& byte) { return ((byte.first & kRoleMask) != 0) == witness; })) return std::nullopt;
  const auto firsts = pack(split, &Cell::first);
  const auto seconds = pack(split, &Cell::second);
  if (!firsts || !seconds) return std::nullopt;
  return Cell{*firsts | kUnset, *seconds | (witness ? kUnset : 0)};
}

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

}  // namespace

Split& Shadow::makeSplit(Cell& word) {
  Split& split = take(splits_, freeSplits_);
  split.owner = &word;
  for (unsigned byte = 0; byte < 4; ++byte) {
    Cell& cell = split.bytes[byte];
    if (isPacked(word)) {
      cell = {unpack(word.first, byte) | ((word.second & kUnset) != 0 ? kWitness : 0), unpack(word.second, byte)};
    } else if (word.first == kHistory) {
      History& copy = makeHistory(cell);
      copy = historyOf(word);
      copy.owner = &cell;
    } else {
      cell = word;
    }
  }
  word = {kSplit, addressOf(&split)};
  return split;
}

History& Shadow::makeHistory(Cell& cell) {
  History& history = take(histories_, freeHistories_);
  history.owner = &cell;
  cell = {kHistory, addressOf(&history)};
  return history;
}

void Shadow::drop(History& history) {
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

void Shadow::collect(const std::function<void(Cell&)>& shrink) {
  for (Split& split : splits_) {
    if (split.owner == nullptr) continue;
    if (isOwned(split, kSplit)) {
      for (Cell& byte : split.bytes) shrink(byte);
      const std::optional<Cell> joined = join(split);
      if (!joined) continue;
      *split.owner = *joined;
    }
    split = {};
    freeSplits_.push_back(&split);
  }
  for (History& history : histories_) {
    if (history.owner == nullptr) continue;
    if (isOwned(history, kHistory)) {
      shrink(*history.owner);
    } else {
      drop(history);
    }
  }
  collectAt_ = std::max({kFewRecords, 2 * liveRecords(), (splits_.size() + histories_.size()) / 2});
}

}  // namespace heddle
