// Words: as a shell reads and writes them, and counted.
#pragma once
#include <cstdint>
#include <string>
#include <vector>

namespace heddle {

// Splits as a shell would, at spaces outside quotes.
std::vector<std::string> splitWords(std::string_view text);
// The reverse: a word as a shell must be given it.
std::string quoteWord(const std::string& word);
// Such as "1 byte" or "2 bytes".
std::string countOf(std::uint64_t count, std::string_view noun);

}  // namespace heddle
