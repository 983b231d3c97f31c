// Edits of the user's sources, as a diff and as the texts to build a trial from.
#pragma once
#include <map>

#include "base/programs.h"
#include "heddle/report.h"

namespace heddle::fix {

using Patch = std::vector<Edit>;
// The file that a trial's findings cite, where they are about what the patch has added.
inline constexpr const char* kPatchFile = "<patch>";

// A statement on a line of its own, indented and ended as those around it are.
Edit insertion(const SourceLine& before, const std::string& statement);
Edit replacement(const SourceLine& place, const std::string& line);

// The patched files, by their paths. Each of the user's lines keeps its number. With `guards`, a barrier that has been
// added traps unless all threads come to it.
std::map<std::string, std::string> trialTexts(const Patch& patch, bool guards);
std::string unifiedDiff(const Patch& patch);

}  // namespace heddle::fix
