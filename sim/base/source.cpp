#include "base/source.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <ranges>
#include <sstream>

#include "base/findings.h"
#include "base/programs.h"

namespace heddle {
namespace {

std::uint32_t kindsIn(std::string line) {
  constexpr std::string_view kMarker = "heddle: accept ";
  const std::size_t start = line.find(kMarker);
  if (start == std::string::npos) return 0;
  std::ranges::replace_if(line, [](char letter) { return letter == ',' || letter == '*'; }, ' ');
  std::istringstream words(line.substr(start + kMarker.size()));
  std::uint32_t kinds = 0;
  for (std::string word; words >> word;) {
    const std::optional<Kind> kind = kindNamed(word);
    if (!kind) break;
    kinds |= 1U << static_cast<unsigned>(*kind);
  }
  return kinds;
}

std::map<std::string, std::vector<std::string>>& filesRead() {
  static auto& files = *new std::map<std::string, std::vector<std::string>>;  // reports are written during exit
  return files;
}

}  // namespace

std::vector<std::string> sourcesRead() {
  std::vector<std::string> paths;
  for (const auto& [path, lines] : filesRead()) paths.push_back(path);
  return paths;
}

std::optional<std::vector<std::string>> readLines(const std::string& path) {
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) return std::nullopt;
  std::ifstream file(path);
  if (!file) return std::nullopt;
  std::vector<std::string> lines;
  for (std::string line; std::getline(file, line);) {
    if (lines.empty() && line.starts_with("\xef\xbb\xbf")) line.erase(0, 3);
    if (line.ends_with('\r')) line.pop_back();
    // As for the compiler, a carriage return alone ends a line too.
    for (const auto part : std::views::split(line, '\r')) lines.emplace_back(part.begin(), part.end());
    if (line.empty()) lines.emplace_back();
  }
  return lines;
}

const std::vector<std::string>& linesOf(const SourceLine& place) {
  const auto [entry, isNew] = filesRead().try_emplace((std::filesystem::path(place.directory) / place.file).string());
  std::error_code ignored;
  if (isNew && std::filesystem::is_regular_file(entry->first, ignored))
    entry->second = readLines(entry->first).value_or(entry->second);
  return entry->second;
}

std::string_view codeOf(const std::vector<std::string>& lines, unsigned line) {
  std::string_view code = line - 1 < lines.size() ? std::string_view(lines[line - 1]) : "";
  bool inString = false;
  for (std::size_t at = 0; at < code.size(); ++at) {
    if (code[at] == '\\') {
      ++at;
    } else if (code[at] == '"') {
      inString = !inString;
    } else if (!inString && code.substr(at).starts_with("//")) {
      code = code.substr(0, at);
    }
  }
  const auto trim = [&] {
    code.remove_prefix(std::min(code.size(), code.find_first_not_of(" \t")));
    code.remove_suffix(code.size() - (code.find_last_not_of(" \t") + 1));
  };
  trim();
  // The lines within a long comment mostly begin with a star.
  if (code.starts_with("* ") || code == "*" || (code.starts_with("/*") && code.find("*/") == std::string_view::npos))
    return {};
  if (code.ends_with("*/")) code = code.substr(0, code.rfind("/*") == std::string_view::npos ? 0 : code.rfind("/*"));
  trim();
  return code;
}

std::string squeezedCodeOf(const std::vector<std::string>& lines, unsigned line) {
  std::string code(codeOf(lines, line));
  std::erase_if(code, [](unsigned char letter) { return std::isspace(letter) != 0; });
  return code;
}

std::filesystem::path wholePathOf(const SourceLine& place) {
  std::error_code ignored;
  return weakly_canonical(absolute(std::filesystem::path(place.directory) / place.file, ignored), ignored);
}

std::filesystem::path repositoryRoot() {
  std::error_code ignored;
  const std::filesystem::path current = std::filesystem::current_path(ignored);
  const std::filesystem::path repository = folderWith(current, ".git");
  return repository.empty() ? current : repository;
}

std::uint32_t acceptedAt(const SourceLine& place) {
  const std::vector<std::string>& lines = linesOf(place);
  if (place.line == 0 || place.line > lines.size()) return 0;
  const std::string above = place.line > 1 ? lines[place.line - 2] : "";
  const std::size_t first = above.find_first_not_of(" \t");
  return kindsIn(lines[place.line - 1]) |
         (first != std::string::npos && (above[first] == '/' || above[first] == '#') ? kindsIn(above) : 0);
}

}  // namespace heddle
