#include "base/statements.h"

#include <algorithm>
#include <array>

namespace heddle {
namespace {

bool beginsWithWord(std::string_view code, std::string_view word) {
  return code.starts_with(word) &&
         (code.size() == word.size() || (std::isalnum(code[word.size()]) == 0 && code[word.size()] != '_'));
}

bool hasOpenParenthesis(std::string_view code) { return std::ranges::count(code, '(') > std::ranges::count(code, ')'); }

}  // namespace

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

unsigned startOfStatement(const std::vector<std::string>& lines, unsigned line) {
  constexpr unsigned kLongest = 100;
  unsigned start = line;
  for (unsigned above = line - 1; above - 1 < lines.size() && line - above < kLongest; --above) {
    const std::string_view code = codeOf(lines, above);
    if (code.empty() || (code.starts_with('#') && !code.starts_with("#pragma"))) continue;
    const std::string_view own = codeOf(lines, start);
    const bool ends = code.ends_with('{') || code.ends_with('}') ||
                      ((code.ends_with(';') || code.ends_with(";)")) && !hasOpenParenthesis(code)) ||
                      (code.ends_with(':') && (beginsWithWord(code, "case") || beginsWithWord(code, "default")));
    if (ends) return beginsWithWord(own, "else") || beginsWithWord(own, "case") ? 0 : start;
    start = above;
  }
  return 0;
}

bool closesBlock(const std::vector<std::string>& lines, unsigned line) { return codeOf(lines, line).starts_with('}'); }

bool jumpsAt(const std::vector<std::string>& lines, unsigned line, unsigned column) {
  if (line - 1 >= lines.size() || column - 1 >= lines[line - 1].size()) return false;
  const std::string_view code = std::string_view(lines[line - 1]).substr(column - 1);
  return std::ranges::any_of(std::array{"return", "break", "continue", "goto"},
                             [&](const char* word) { return beginsWithWord(code, word); });
}

}  // namespace heddle
