// Words: as a shell reads and writes them, and counted.
#pragma once
#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace heddle {

// Splits as a shell would, at spaces outside quotes.
std::vector<std::string> splitWords(std::string_view text);
// The reverse: a word as a shell must be given it.
std::string quoteWord(const std::string& word);
// Such as "1 byte" or "2 bytes".
std::string countOf(std::uint64_t count, std::string_view noun);
// Such as "a, b and c".
std::string listOf(const std::vector<std::string>& items, std::string_view conjunction = "and");

// Null unless all of the text is such a number.
template <class T>
std::optional<T> numberIn(std::string_view text) {
  T value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

}  // namespace heddle
