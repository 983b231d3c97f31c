// The changes that might end a finding.
#pragma once
#include "fix/project.h"

namespace heddle::fix {

// The likeliest and lightest first.
std::vector<Patch> candidatesFor(const Finding& finding, Project& project);

}  // namespace heddle::fix
