#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <map>
#include <set>
#include <sstream>

#include "front/compile.h"

namespace heddle {
namespace {

// `__shared__ T name[N];` becomes a typedef, storage for it, and a reference, all on the same line.
void rewrite(std::string& text, std::size_t at) {
  constexpr std::string_view kQualifier = "__shared__";
  const std::size_t nameEnd = text.find_first_of("[;,= \t\r\n", at);
  const std::size_t end = text.find(';', at);
  const std::size_t start = text.find_last_of(";{}\n", at) + 1;
  const std::size_t qualifier = text.find(kQualifier, start);
  if (end == std::string::npos || qualifier > at || text.find("__heddle_storage", at) < end || text.find('=', at) < end)
    return;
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

// C++ wants alignas before a declaration's other words. C's keyword may stand among them.
void respellAlignas(std::string& text) {
  for (std::size_t at = 0; (at = text.find("alignas", at + 1)) != std::string::npos;) {
    const std::string_view before(text.data(), text.find_last_not_of(" \t\r\n", at - 1) + 1);
    for (const char* word :
         {"__shared__", "__device__", "__constant__", "__managed__", "static", "extern", "const", "volatile"}) {
      if (before.size() == at || !before.ends_with(word)) continue;
      text.replace(at, 1, "_A");
      break;
    }
  }
}

}  // namespace

bool MendedSources::mend(const std::string& messages) {
  std::map<std::string, std::set<std::pair<unsigned, unsigned>, std::greater<>>> places;
  std::istringstream lines(messages);
  for (std::string line; std::getline(lines, line);) {
    const std::size_t constructed = line.find(": error: initialization is not supported for __shared__");
    const std::size_t end = std::min({constructed, line.find(": error: an attribute list cannot appear here"),
                                      line.find(": error: 'alignas' attribute cannot be applied to types")});
    const std::size_t column = line.rfind(':', end - 1);
    const std::size_t number = line.rfind(':', column - 1);
    if (end == std::string::npos || number == std::string::npos) continue;
    auto& positions = places[line.substr(0, number)];
    if (constructed != std::string::npos)
      positions.emplace(std::strtoul(&line[number + 1], nullptr, 10), std::strtoul(&line[column + 1], nullptr, 10));
  }
  bool mended = false;
  for (const auto& [file, positions] : places) {
    std::string& text = texts_.try_emplace(file, readFile(file)).first->second;
    const std::string before = text;
    for (const auto& [line, column] : positions) {
      std::size_t at = 0;
      for (unsigned i = 1; i < line; ++i) at = text.find('\n', at) + 1;
      rewrite(text, at + column - 1);
    }
    respellAlignas(text);
    mended = mended || text != before;
  }
  return mended;
}

Words MendedSources::flags(Scratch& scratch) const {
  Words flags;
  for (const auto& [file, text] : texts_) {
    const std::string copy = scratch.file(".cu");
    std::ofstream(copy, std::ios::binary) << text;
    flags += {"-Xclang", "-remap-file", "-Xclang", fmt::format("{};{}", file, copy)};
  }
  return flags;
}

}  // namespace heddle
