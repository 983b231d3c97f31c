#include "memory/shared_layout.h"

#include "abi/async_proxy.h"
#include "base/addresses.h"
#include "base/refusal.h"

namespace heddle {
namespace {

bool isDynamic(const Variable* variable) { return variable->storage == Storage::DynamicShared; }

}  // namespace

std::size_t SharedLayout::packedSize(std::span<Variable* const> variables) {
  std::size_t size = 0;
  for (const Variable* variable : variables) {
    if (variable->storage == Storage::Shared) size = roundUp(size, variable->alignment) + variable->size;
  }
  return size;
}

std::uint32_t SharedLayout::skewOnGpu(std::span<Variable* const> variables) {
  std::uint32_t alignment = 16;
  for (const Variable* variable : variables) {
    if (isDynamic(variable)) alignment = std::max(alignment, variable->alignment);
  }
  return roundUp(packedSize(variables), alignment) % kBoxAlignment;
}

void SharedLayout::install() const {
  constexpr Address kAlignment = 1 << 10;
  constexpr Address kDynamicOffset = kSharedStride - (1 << 19);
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
    // Every extern array names the same bytes.
    variable->address = (compact_ ? after(end, kAlignment) : kDynamicOffset) + dynamicSkew_;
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
