// The changes that might end a finding.
#pragma once
#include "fix/patches.h"

namespace heddle::fix {

// The likeliest and lightest first. `main` is the file that was named.
std::vector<Patch> candidatesFor(const Finding& finding, const SourceLine& main);

}  // namespace heddle::fix
