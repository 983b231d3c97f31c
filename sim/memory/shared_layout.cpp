#include "memory/shared_layout.h"

#include "base/refusal.h"

namespace heddle {

void SharedLayout::install() const {
  constexpr Address kGap = 5 << 10;
  constexpr Address kAlignment = 1 << 10;
  constexpr Address kDynamicOffset = kSharedStride - (1 << 19);
  Address offset = kGap;
  for (Variable* variable : variables_) {
    if (variable->storage == Storage::DynamicShared) {
      variable->address = kDynamicOffset;  // every extern array names the same bytes
      variable->size = dynamicSize_;
    } else {
      variable->address = offset;
      offset = roundDown(offset + variable->size + kGap, kAlignment);
    }
  }
  if (offset > kDynamicOffset) refuse("a kernel can reach more shared variables than fit in 15 MiB with their gaps");
}

const Variable* SharedLayout::nearest(Address address) const {
  const auto distance = [&](const Variable* variable) {
    const std::int64_t from = offsetIn(*variable, address);
    return from < 0 ? -4 * from : std::max<std::int64_t>(0, from - static_cast<std::int64_t>(variable->size) + 1);
  };
  return variables_.empty() ? nullptr : *std::ranges::min_element(variables_, {}, distance);
}

}  // namespace heddle
