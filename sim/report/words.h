// Words, as a shell reads and writes them.
#pragma once
#include <string>
#include <vector>

namespace heddle {

// Splits as a shell would, at spaces outside quotes.
std::vector<std::string> splitWords(std::string_view text);
// The reverse: a word as a shell must be given it.
std::string quoteWord(const std::string& word);

}  // namespace heddle
