#include "check/site_table.h"

#include "abi/cell.h"
#include "report/refusal.h"

namespace heddle {

SiteTable::SiteTable() {
  static constexpr Site kNowhere{};
  derived(kNowhere, Action::Write);
  derived(kNowhere, Action::Read);
}

void SiteTable::add(Site& site) {
  if (sites_.size() > kSiteMask) refuse("the program's kernels access memory in more than 524288 places");
  site.id = sites_.size();
  sites_.push_back(&site);
}

const Site& SiteTable::of(std::uint64_t stamp) const { return *sites_[stamp & kSiteMask]; }

const Site& SiteTable::derived(const Site& call, Action action, std::uint8_t alignment) {
  const auto [entry, isNew] = derived_.try_emplace({&call, action}, call);
  if (isNew) {
    entry->second.action = action;
    entry->second.alignment = alignment;
    entry->second.flags = 0;
    add(entry->second);
  }
  return entry->second;
}

}  // namespace heddle
