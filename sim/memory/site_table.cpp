#include "memory/site_table.h"

#include "base/refusal.h"

namespace heddle {

SiteTable::SiteTable() {
  static constexpr Site kNowhere{};
  derived(kNowhere, Action::Write);
  derived(kNowhere, Action::Read);
}

void SiteTable::add(Site& site) {
  if (sites_.size() > kSiteMask) refuse("the program's kernels access memory in more than 524288 places");
  site.id = SiteId{sites_.size()};
  sites_.push_back(&site);
}

const Site& SiteTable::derived(const Site& call, Action action, std::uint8_t alignment, std::uint16_t flags,
                               const char* name) {
  const auto [entry, isNew] = derived_.try_emplace({&call, action, flags}, call);
  if (isNew) {
    entry->second.action = action;
    entry->second.alignment = alignment;
    entry->second.flags = flags;
    entry->second.name = name;
    if (action == Action::Atomic)
      std::tie(entry->second.op, entry->second.scope) = std::tuple(AtomicOp::Add, Scope::Device);
    add(entry->second);
  }
  return entry->second;
}

const Site& SiteTable::wideHalf(const Site& call, Scope scope) {
  Site half = call;
  std::tie(half.size, half.op, half.type, half.order, half.scope) =
      std::tuple(8, AtomicOp::CompareExchange, Type::U64, Order::Relaxed, scope);
  const auto [entry, isNew] = derived_.try_emplace({&call, Action::Atomic, kContinues}, half);
  if (isNew) {
    std::tie(entry->second.action, entry->second.alignment, entry->second.flags) =
        std::tuple(Action::Atomic, 8, kContinues);
    add(entry->second);
  }
  return entry->second;
}

}  // namespace heddle
