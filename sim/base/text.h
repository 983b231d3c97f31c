// Text that is safe to show, whatever bytes the user's program or files held.
#pragma once
#include <string>
#include <string_view>

namespace heddle {

// Valid UTF-8, with control characters other than tabs and newlines spelled out.
std::string printable(std::string_view text);
// Valid UTF-8, with only the bytes that are not spelled out.
std::string validUtf8(std::string_view text);

bool stderrWantsColour();
void printToStderr(std::string_view text);

}  // namespace heddle
