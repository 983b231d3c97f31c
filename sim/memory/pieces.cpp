#include "memory/pieces.h"

namespace heddle {

template <class Visit>
const Piece* Pieces::findBelow(Address address, std::uint64_t moment, Visit visit) const {
  for (auto entry = std::reverse_iterator(pieces_.upper_bound(address)); entry != pieces_.rend(); ++entry) {
    const auto after = std::ranges::upper_bound(entry->second, moment, {}, &Piece::born);
    if (after != entry->second.begin() && visit(after[-1])) return &after[-1];
  }
  return nullptr;
}

bool Pieces::isInPool(Range range) const {
  return std::ranges::any_of(pools_, [&](const Piece& pool) { return pool.holds(range); });
}

// Live pieces never overlap, so only the highest can reach up to the range.
const Piece* Pieces::meeting(Range range, std::uint64_t moment) const {
  const Piece* highest = findBelow(range.end() - 1, moment, [&](const Piece& piece) {
    return (piece.isLive(moment) && piece.size != 0) || piece.begin + largest_ <= range.begin;
  });
  return highest != nullptr && highest->isLive(moment) && highest->meets(range) ? highest : nullptr;
}

void Pieces::add(const Piece& piece, bool forgets) {
  for (auto entry = pieces_.lower_bound(piece.begin); forgets && entry != pieces_.end() && entry->first < piece.end();)
    entry = entry->second.back().isLive(piece.born) ? std::next(entry) : pieces_.erase(entry);
  pieces_[piece.begin].push_back(piece);
  largest_ = std::max(largest_, piece.size);
}

Piece* Pieces::startingAt(Address address) {
  const auto entry = pieces_.find(address);
  return entry != pieces_.end() ? &entry->second.back() : nullptr;
}

void Pieces::describe(Fingerprint& fingerprint, std::uint64_t moment) const {
  const auto add = [&](const std::vector<Piece>& all) {
    for (const Piece& piece : all) {
      if (piece.isLive(moment)) fingerprint.add({piece.begin, piece.size, &all == &pools_ ? 1U : 0U});
    }
  };
  add(pools_);
  for (const auto& [begin, alike] : pieces_) add(alike);
}

bool Pieces::allows(Range range, std::uint64_t moment) const {
  if (std::ranges::none_of(pools_, [&](const Piece& pool) { return pool.isLive(moment) && pool.meets(range); }))
    return true;
  const Piece* piece = meeting(range, moment);
  return piece != nullptr && piece->holds(range);
}

const Piece* Pieces::nearest(Address address, std::uint64_t moment) const {
  if (const Piece* live = meeting({address, 1}, moment)) return live;
  if (const Piece* stale = findBelow(address, moment, [&](const Piece& piece) { return piece.holds(address); }))
    return stale;
  return findBelow(address, moment, [&](const Piece& piece) { return piece.isLive(moment); });
}

}  // namespace heddle
