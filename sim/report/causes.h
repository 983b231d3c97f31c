// Puts findings under their causes, so that one bug is one error.
#pragma once
#include <span>

#include "heddle/report.h"

namespace heddle {

// Of findings in their order of importance. Those that one change would end become pairs of the first among them, and
// each finding that has a cause then stands behind the one that has none.
void arrange(std::vector<Finding>& findings);

// A finding without a cause, and those under it.
struct Family {
  const Finding& head;
  std::span<const Finding> pairs;
  std::span<const Finding> consequences;
  std::span<const Finding> all;
};
// Of findings that have been arranged.
std::vector<Family> familiesOf(const std::vector<Finding>& findings);

}  // namespace heddle
