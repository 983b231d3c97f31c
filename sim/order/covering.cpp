#include "order/covering.h"

#include <algorithm>

namespace heddle {

Stamp Covering::roleOf(Stamp earlier, Stamp later, bool laterIsSealed) const {
  const Time time = timeOf(later);
  const Operation& operation = operations_.operationAt(time);
  const Distance apart = operations_.distance(earlier, later);
  if (operation.keepsEverySite) return kWitness;
  if (timeOf(earlier) == time) return roleOfPair(apart, laterIsSealed ? Distance::Thread : operation.reach);
  const bool oneEpoch = operations_.isOpen(timeOf(earlier)) && operations_.isOpen(time);
  return apart >= Distance::Launch || oneEpoch ? roleOfPair(apart, operation.reach) : kWitness;
}

bool Covering::covers(Stamp role, Stamp member, Stamp third) const {
  if (role == kWitness) return false;
  const Distance apart = operations_.distance(member, third);
  if (role == kCoversLaunch) return apart <= Distance::Launch;
  return apart <= Distance::Block && (timeOf(third) <= timeOf(member) || operations_.isOpen(timeOf(member)));
}

bool Covering::isUniform(Stamp stamp) const {
  return !operations_.isOpen(timeOf(stamp)) && !operations_.isExposed(timeOf(stamp));
}

void Covering::thin(std::vector<Stamp>& alike) const {
  const auto key = [&](Stamp stamp) {
    return std::tuple{operations_.serialAt(timeOf(stamp)), operations_.blockAt(timeOf(stamp)), stamp};
  };
  // They mostly come in order, and then a million of them cost no more each than a few.
  if (!std::ranges::is_sorted(alike, {}, key)) std::ranges::sort(alike, {}, key);

  // From the newest back. What is kept gathers at the end.
  auto kept = alike.rbegin();
  for (auto next = alike.rbegin(); next != alike.rend();) {
    const Stamp newest = *next;
    const auto within = [&](Distance unit) {
      return std::find_if(next, alike.rend(), [&](Stamp other) { return operations_.distance(newest, other) > unit; });
    };
    const auto blockEnd = within(Distance::Block);
    // The blocks of a launch are together, so a partner that covers it is the first of the next block, if any is.
    auto partner = blockEnd;
    if (partner == alike.rend() || roleOf(*partner, newest) == kWitness)
      partner = std::find_if(next, blockEnd, [&](Stamp other) { return roleOf(other, newest) != kWitness; });
    if (const Stamp role = partner != alike.rend() ? roleOf(*partner, newest) : kWitness; role != kWitness) {
      const Stamp second = *partner;
      next = std::find_if(next, alike.rend(), [&](Stamp other) { return !covers(role, newest, other); });
      *kept++ = newest;
      *kept++ = second;
      continue;
    }
    // Whoever learns of a later time of the block learns of a uniform one too.
    const auto uniform = std::find_if(next, blockEnd, [&](Stamp other) { return isUniform(other); });
    const auto end = std::unique(next, uniform == next ? next + 1 : uniform);
    kept = kept == next ? end : std::copy(next, end, kept);
    next = blockEnd;
  }
  alike.erase(alike.begin(), kept.base());
}

}  // namespace heddle
