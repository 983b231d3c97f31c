// The user's source files, for excerpts and for the comments that accept findings.
#pragma once
#include <filesystem>

#include "heddle/report.h"

namespace heddle {

// Without a byte-order mark or carriage returns. Null if the file cannot be read.
std::optional<std::vector<std::string>> readLines(const std::string& path);
const std::vector<std::string>& linesOf(const SourceLine& place);
// The line without its indentation and its comments. It is empty for one that the file does not have.
std::string_view codeOf(const std::vector<std::string>& lines, unsigned line);
// The same without any spaces, so that a new layout does not change it.
std::string squeezedCodeOf(const std::vector<std::string>& lines, unsigned line);
std::filesystem::path wholePathOf(const SourceLine& place);
// The nearest folder, from the current one up, that has a .git; or else the current one.
std::filesystem::path repositoryRoot();
// The kinds that "heddle: accept KIND" names, on this line or alone on the one above, a bit for each.
std::uint32_t acceptedAt(const SourceLine& place);
// The paths that `linesOf` has been asked for.
std::vector<std::string> sourcesRead();

}  // namespace heddle
