// Where statements begin in a source file, as far as its lines' first and last characters tell. Lines count from 1.
#pragma once
#include <string>
#include <vector>

namespace heddle {

// The line without its indentation and its comments. It is empty for one that the file does not have.
std::string_view codeOf(const std::vector<std::string>& lines, unsigned line);
// The same without any spaces, so that a new layout does not change it.
std::string squeezedCodeOf(const std::vector<std::string>& lines, unsigned line);
// The line before which a statement would come just ahead of this line's. It is 0 if there is none.
unsigned startOfStatement(const std::vector<std::string>& lines, unsigned line);
bool closesBlock(const std::vector<std::string>& lines, unsigned line);
// Whether a return, a break, a continue or a goto stands there.
bool jumpsAt(const std::vector<std::string>& lines, unsigned line, unsigned column);

}  // namespace heddle
