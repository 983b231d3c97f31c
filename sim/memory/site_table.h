// The numbers by which stamps name sites.
#pragma once
#include <map>
#include <vector>

#include "abi/cell.h"

namespace heddle {

class SiteTable {
 public:
  SiteTable();
  void add(Site& site);
  const Site& of(Stamp stamp) const { return *sites_[stamp & kSiteMask]; }

  // Copies and the host's own accesses have no site of their own.
  const Site& bulk(Action action) const { return *sites_[action == Action::Write ? 0 : 1]; }
  // An access that the simulator makes on behalf of a call, such as a texture fetch. An atomic is a reduction.
  const Site& derived(const Site& call, Action action, std::uint8_t alignment = 1, std::uint16_t flags = 0,
                      const char* name = nullptr);
  // Half of an atomic of 16 bytes. No other thread runs between its halves.
  const Site& wideHalf(const Site& call, Scope scope);

 private:
  std::vector<const Site*> sites_;
  std::map<std::tuple<const Site*, Action, std::uint16_t>, Site> derived_;
};

}  // namespace heddle
