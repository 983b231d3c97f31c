// Edits of the user's sources, as a diff and as the texts to build a trial from.
#pragma once
#include <map>

#include "base/programs.h"
#include "base/statements.h"

namespace heddle::fix {

// An edit with a column puts a statement into its line there, as a macro needs.
using Patch = std::vector<Edit>;
using Texts = std::map<std::string, std::string>;  // by their files' whole paths
// The file that a trial's findings cite, where they are about what the patch has added.
inline constexpr const char* kPatchFile = "<patch>";

// A statement on a line of its own, indented and ended as those around it are.
Edit insertion(SourceLine before, const std::string& statement, const FileStatements& statements);
Edit replacement(SourceLine place, const std::string& line);
// With each edit that has a column made into the replacement of its line.
Patch inWholeLines(const Patch& patch, bool guards = false);

// The patched files, by their paths. Each of the user's lines keeps its number. With `guards`, a barrier that has been
// added traps unless all threads come to it.
Texts trialTexts(const Patch& patch, bool guards);
std::string unifiedDiff(const Patch& patch);

}  // namespace heddle::fix
