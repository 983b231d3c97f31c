#include "memory/patterns.h"

#include "base/digest.h"

namespace heddle {
namespace {

constexpr std::size_t kMostStamps = 1 << 21;
constexpr Stamp kTimeMask = stampAt(kLastTime);
constexpr Stamp kThreadMask = stampAt(1) - 1 - kSiteMask;

bool hasTime(Stamp stamp) { return timeOf(stamp) - 1 < kLastTime - 1; }
// A copy gives all its words one stamp, so that is the same for neighbours as it stands.
bool isConstant(Stamp stamp) { return !hasTime(stamp) || (stamp & kSiteMask) < kBulkSites; }

}  // namespace

Stamp Pattern::makeRelative() {
  Stamp newest = 0;
  for (const Stamp stamp : stamps()) newest = std::max(newest, hasTime(stamp) ? stamp & (kTimeMask | kThreadMask) : 0);
  reflect(newest);
  return newest;
}

void Pattern::reflect(Stamp origin) {
  const Stamp afterTime = (origin & kTimeMask) + stampAt(1);
  for (Stamp& stamp : std::span(stamps_.data(), size_)) {
    if (isConstant(stamp)) continue;
    stamp = (stamp & ~(kTimeMask | kThreadMask)) | (afterTime - (stamp & kTimeMask)) |
            (((origin & kThreadMask) - (stamp & kThreadMask)) & kThreadMask);
  }
}

std::optional<Patterns::Id> Patterns::idOf(const Pattern& relative) {
  const auto matches = [&](Id id) { return std::ranges::equal(stampsOf(id), relative.stamps()); };
  if (latest_ && matches(*latest_)) return latest_;
  std::uint64_t digest = 0;
  for (const Stamp stamp : relative.stamps()) digest = std::rotl(digest * kGoldenRatio, 29) + stamp;
  for (auto [entry, end] = byDigest_.equal_range(digest); entry != end; ++entry) {
    if (matches(entry->second)) return latest_ = entry->second;
  }
  if (stamps_.size() >= kMostStamps) return std::nullopt;
  latest_ = byDigest_.emplace(digest, stamps_.size())->second;
  stamps_.push_back(relative.stamps().size());
  stamps_.insert(stamps_.end(), relative.stamps().begin(), relative.stamps().end());
  return latest_;
}

Pattern Patterns::at(Id id, Stamp origin) const {
  Pattern pattern;
  pattern.add(stampsOf(id));
  pattern.reflect(origin);
  return pattern;
}

void Patterns::clear() {
  if (latest_) *this = {};
}

}  // namespace heddle
