#include "base/names.h"

#include <fmt/format.h>

#include <vector>

#include "base/digest.h"

namespace heddle {
namespace {

constexpr std::size_t kWidestName = 100;
constexpr std::string_view kUnnamedScope = "(anonymous namespace)::";

bool isInName(char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_'; }

// How many brackets are open at each letter. A bracket lies outside itself. The signs of an operator's name open
// nothing, and nor does a comparison within parentheses.
std::vector<unsigned> depthsOf(std::string_view text) {
  std::vector<unsigned> depths;
  std::string open;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text.substr(0, at).ends_with("operator")) {
      const std::size_t end = text.substr(at).starts_with("()") ? at + 2 : text.find_first_not_of("<=>-[]", at);
      for (; at < std::min(end, text.size()); ++at) depths.push_back(open.size());
      if (at == text.size()) break;
    }
    const char letter = text[at];
    const bool takesAngles = open.empty() || open.back() == '<';
    if (!open.empty() && (letter == ')' || letter == '}' || (letter == '>' && takesAngles))) open.pop_back();
    depths.push_back(open.size());
    if (letter == '(' || letter == '{' || (letter == '<' && takesAngles)) open += letter;
  }
  return depths;
}

std::string withoutScopes(std::string_view text) {
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    // A lambda has no name but that of its function.
    if (!text.substr(at).starts_with("::") || plain.empty() || !isInName(plain.back()) || at + 2 == text.size() ||
        !isInName(text[at + 2])) {
      plain += text[at];
      continue;
    }
    while (!plain.empty() && isInName(plain.back())) plain.pop_back();
    ++at;
  }
  return plain;
}

// Drops the last argument that holds no others. False if none is left.
bool dropLastArgument(std::string& name) {
  const std::vector<unsigned> depths = depthsOf(name);
  std::size_t end = name.size();
  while (end != 0 && (depths[end - 1] == 0 || std::string_view("<>,. ").find(name[end - 1]) != std::string::npos))
    --end;
  if (end == 0) return false;
  const unsigned depth = depths[end - 1];
  std::size_t begin = end - 1;
  while (depths[begin - 1] > depth || (depths[begin - 1] == depth && name[begin - 1] != ',')) --begin;
  while (end < name.size() && depths[end] >= depth) ++end;
  name.replace(begin, end - begin, name[begin - 1] == ',' ? " ..." : "...");
  return true;
}

}  // namespace

std::string functionName(std::string_view signature) {
  std::string text(signature);
  for (std::size_t at = 0; (at = text.find(kUnnamedScope)) != std::string::npos;) text.erase(at, kUnnamedScope.size());
  const std::vector<unsigned> depths = depthsOf(text);
  std::size_t begin = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::string_view before = std::string_view(text).substr(begin, at - begin);
    if (depths[at] != 0 || before.ends_with("operator") || before == "decltype") continue;
    if (text[at] == '(' && at != begin) return std::string(before);
    if (text[at] == ' ' && before.find("operator") == std::string::npos) begin = at + 1;
  }
  return text.substr(begin);
}

std::string unqualifiedName(std::string_view signature) {
  const std::string name = functionName(signature);
  const std::vector<unsigned> depths = depthsOf(name);
  std::string plain;
  for (std::size_t at = 0; at < name.size(); ++at) {
    const bool isOfOperator = plain.starts_with("operator");
    if (depths[at] != 0 || (!isOfOperator && (name[at] == '<' || name[at] == '>'))) continue;
    name[at] == ':' ? plain.clear() : plain.push_back(name[at]);
  }
  return plain.ends_with("<>") ? plain.substr(0, plain.size() - 2) : plain;
}

std::string shortSignature(std::string_view signature) {
  constexpr std::size_t kMostRead = 2000;
  if (signature.size() <= kWidestName) return std::string(signature);
  std::string name = withoutScopes(functionName(signature));
  if (name.size() > kMostRead) name.resize(kMostRead);
  while (name.size() > kWidestName && dropLastArgument(name)) {
  }
  return fmt::format("{:.{}} #{:04x}", name, 2 * kWidestName, mixText(0, signature) & 0xffff);
}

}  // namespace heddle
