#include <fmt/format.h>

#include <fstream>
#include <map>
#include <set>
#include <sstream>

#include "heddle/compile.h"

namespace heddle {
namespace {

// `__shared__ T name[N];` becomes a typedef, storage for it, and a reference, all on the same line.
void rewrite(std::string& text, std::size_t at) {
  constexpr std::string_view kQualifier = "__shared__";
  const std::size_t nameEnd = text.find_first_of("[;,= \t\r\n", at);
  const std::size_t end = text.find(';', at);
  const std::size_t start = text.find_last_of(";{}\n", at) + 1;
  const std::size_t qualifier = text.find(kQualifier, start);
  if (end == std::string::npos || qualifier > at || text.find('=', at) < end) return;
  const std::string name = text.substr(at, nameEnd - at);
  std::string before = text.substr(start, at - start);
  before.erase(qualifier - start, kQualifier.size());
  if (const std::size_t word = before.find("static "); word != std::string::npos) before.erase(word, 7);
  text.replace(
      start, end + 1 - start,
      fmt::format(
          "typedef {1}{0}__heddle_type{2}; __shared__ ::__heddle::Unconstructed<{0}__heddle_type> {0}__heddle_storage; "
          "static constexpr {0}__heddle_type& {0} = {0}__heddle_storage.value;",
          name, before, text.substr(nameEnd, end - nameEnd)));
}

}  // namespace

Words excuseSharedConstructors(const std::string& messages, Scratch& scratch) {
  std::map<std::string, std::set<std::pair<unsigned, unsigned>, std::greater<>>> places;
  std::istringstream lines(messages);
  for (std::string line; std::getline(lines, line);) {
    const std::size_t end = line.find(": error: initialization is not supported for __shared__");
    const std::size_t column = line.rfind(':', end - 1);
    const std::size_t number = line.rfind(':', column - 1);
    if (end != std::string::npos && number != std::string::npos)
      places[line.substr(0, number)].emplace(std::strtoul(&line[number + 1], nullptr, 10),
                                             std::strtoul(&line[column + 1], nullptr, 10));
  }
  Words flags;
  for (const auto& [file, positions] : places) {
    std::string text = readFile(file);
    for (const auto& [line, column] : positions) {
      std::size_t at = 0;
      for (unsigned i = 1; i < line; ++i) at = text.find('\n', at) + 1;
      rewrite(text, at + column - 1);
    }
    const std::string copy = scratch.file(".cu");
    std::ofstream(copy, std::ios::binary) << text;
    flags += {"-Xclang", "-remap-file", "-Xclang", fmt::format("{};{}", file, copy)};
  }
  return flags;
}

}  // namespace heddle
