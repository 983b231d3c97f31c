#include "memory/shared_layout.h"

#include "base/refusal.h"

namespace heddle {

void SharedLayout::install() const {
  constexpr Address kAlignment = 1 << 10;
  constexpr Address kDynamicOffset = kSharedStride - (1 << 19);
  const auto isDynamic = [](const Variable* variable) { return variable->storage == Storage::DynamicShared; };
  Address gap = 5 << 10;
  if (compact_) {
    Address spare = (255 << 10) - dynamicSize_;
    for (const Variable* variable : variables_) spare -= isDynamic(variable) ? 0 : variable->size;
    gap = std::min(gap, spare / (variables_.size() + 2));
  }
  // The next place within a gap's length, or else the next that is aligned at all.
  const auto after = [&](Address end, Address alignment) {
    return gap >= 2 * kAlignment ? roundDown(end + gap, kAlignment)
                                 : roundDown(end + gap / 2 + alignment - 1, alignment);
  };
  Address end = 0;
  for (Variable* variable : variables_) {
    if (isDynamic(variable)) continue;
    variable->address = after(end, std::max(variable->alignment, 16U));
    end = variable->address + variable->size;
  }
  if (end + gap > kDynamicOffset) refuse("a kernel can reach more shared variables than fit in 15 MiB with their gaps");
  for (Variable* variable : variables_) {
    if (!isDynamic(variable)) continue;
    variable->address = compact_ ? after(end, kAlignment) : kDynamicOffset;  // every extern array names the same bytes
    variable->size = dynamicSize_;
  }
}

const Variable* SharedLayout::nearest(Address address) const {
  const auto distance = [&](const Variable* variable) {
    const std::int64_t from = offsetIn(*variable, address);
    return from < 0 ? -4 * from : std::max<std::int64_t>(0, from - static_cast<std::int64_t>(variable->size) + 1);
  };
  return variables_.empty() ? nullptr : *std::ranges::min_element(variables_, {}, distance);
}

}  // namespace heddle
