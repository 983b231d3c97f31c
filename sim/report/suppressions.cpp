#include "report/suppressions.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "base/patterns.h"
#include "base/refusal.h"
#include "base/source.h"
#include "base/words.h"
#include "report/merge.h"

namespace heddle {
namespace {

// Every line of a finding must be accepted, so that accepting one race cannot hide another that shares a line with it.
// But the lines of an unset value are one path, and any of them names it.
template <class Predicate>
bool holdsForItsLines(const Finding& finding, Predicate holds) {
  if (finding.kind == Kind::UninitializedRead || finding.kind == Kind::WarpMask || finding.kind == Kind::DivisionByZero)
    return std::ranges::any_of(finding.locations, holds);
  return !finding.locations.empty() && std::ranges::all_of(finding.locations, holds);
}

}  // namespace
bool Suppressions::Rule::matches(const Finding& finding) const {
  const auto listed = [&](const Location& location) {
    return std::ranges::any_of(files, [&](const auto& file) {
      const std::string whole = location.directory + '/' + location.file;
      return (file.second == 0 || file.second == location.line) &&
             (glob(file.first, location.file) || glob(file.first, whole) || glob("*/" + file.first, whole));
    });
  };
  return kind.value_or(finding.kind) == finding.kind && (kernel.empty() || namesKernel(kernel, finding.kernel)) &&
         (variable.empty() || (!finding.variable.empty() && glob(variable, finding.variable))) &&
         (files.empty() || holdsForItsLines(finding, listed));
}

void Suppressions::Rule::add(const std::string& word) {
  const std::size_t equals = word.find('=');
  const std::string key = word.substr(0, equals);
  const std::string value = equals != std::string::npos ? word.substr(equals + 1) : "";
  if (value.empty() || (key != "kernel" && key != "variable" && key != "file")) {
    throw BadInput(fmt::format("'{}' is not kernel=NAME, variable=NAME or file=PATH[:LINE]", word));
  }
  if (key == "file") {
    const std::size_t colon = value.find_last_not_of("0123456789");
    const bool hasLine =
        colon != std::string::npos && value[colon] == ':' && colon + 1 < value.size() && value.size() - colon < 10;
    files.emplace_back(hasLine ? value.substr(0, colon) : value, hasLine ? std::stoul(value.substr(colon + 1)) : 0);
  } else if (!std::exchange(key == "kernel" ? kernel : variable, value).empty()) {
    throw BadInput(fmt::format("{} is given twice; use a line for each", key));
  }
}

void Suppressions::read(const std::string& path, const std::string& directory) {
  const auto lines = readLines(std::filesystem::path(directory) / path);
  if (!lines) throw BadInput(fmt::format("cannot read the suppression file '{}'", path));
  unsigned number = 0;
  for (std::string line : *lines) {
    try {
      ++number;
      if (line.find('\0') != std::string::npos) throw BadInput("the file is not UTF-8 text");
      line = ' ' + line;
      line.resize(std::min({line.size(), line.find(" #"), line.find("\t#")}));
      for (const std::string_view loose : {" =", "= "}) {
        for (std::size_t at = 0; (at = line.find(loose)) != std::string::npos;) line.replace(at, 2, "=");
      }
      const std::vector<std::string> words = splitWords(line);
      if (words.empty() || words == std::vector<std::string>{"version", "1"}) continue;
      if (words.front() == "version") throw BadInput("this heddle reads only version 1");
      Rule rule{{path, number, fmt::format("{}", fmt::join(words, " "))}, kindNamed(words.front())};
      if (!rule.kind && words.front() != "*")
        throw BadInput(fmt::format("'{}' is not a kind of finding, such as data-race, or *", words.front()));
      for (std::size_t i = 1; i < words.size(); ++i) rule.add(words[i]);
      rules_.push_back(std::move(rule));
    } catch (const BadInput& error) {
      throw BadInput(fmt::format("{}:{}: {}", path, number, error.what()));
    }
  }
}

bool Suppressions::wouldAccept(const Finding& finding) const {
  const auto hasComment = [&](const Location& location) {
    return (location.accepts >> static_cast<unsigned>(finding.kind) & 1) != 0;
  };
  return holdsForItsLines(finding, hasComment) ||
         std::ranges::any_of(rules_, [&](const Rule& rule) { return rule.matches(finding); });
}

bool Suppressions::accept(const Finding& finding) {
  for (Rule& rule : rules_) rule.entry.used = rule.entry.used || rule.matches(finding);
  return wouldAccept(finding);
}

bool Suppressions::namesLines() const {
  return std::ranges::any_of(rules_, [](const Rule& rule) { return !rule.files.empty(); });
}

std::vector<Suppression> Suppressions::entries() const {
  std::vector<Suppression> entries;
  entries.reserve(rules_.size());
  for (const Rule& rule : rules_) entries.push_back(rule.entry);
  return entries;
}

}  // namespace heddle
