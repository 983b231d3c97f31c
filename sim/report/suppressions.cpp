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

std::string placeOf(const Suppression& entry) {
  return entry.line != 0 ? fmt::format("{}:{}", entry.file, entry.line) : entry.file;
}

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

Suppressions::Suppressions(const Options& options, bool isOfCommand) {
  const auto isOfProject = [&](const std::string& word) { return std::ranges::count(options.ofProject, word) != 0; };
  const auto markFrom = [&](std::size_t first, const std::string& word) {
    for (Rule& rule : std::span(rules_).subspan(first)) rule.mayGoUnused = !isOfCommand && isOfProject(word);
  };
  for (const std::string& path : options.suppressions) {
    const std::size_t first = rules_.size();
    read(path, options.directory);
    markFrom(first, path);
  }
  for (const std::string& entry : options.entries) {
    const std::size_t first = rules_.size();
    add(entry, isOfProject(entry) ? options.project : "--accept", 0);
    markFrom(first, entry);
  }
  if (!options.baseline.empty()) baseline = Baseline(std::filesystem::path(options.directory) / options.baseline);
}

void Suppressions::add(std::string line, const std::string& file, unsigned number) try {
  if (line.find('\0') != std::string::npos) throw BadInput("the file is not UTF-8 text");
  line = ' ' + line;
  line.resize(std::min({line.size(), line.find(" #"), line.find("\t#")}));
  for (const std::string_view loose : {" =", "= "}) {
    for (std::size_t at = 0; (at = line.find(loose)) != std::string::npos;) line.replace(at, 2, "=");
  }
  const std::vector<std::string> words = splitWords(line);
  if (words.empty() || words == std::vector<std::string>{"version", "1"}) return;
  if (words.front() == "version") throw BadInput("this heddle reads only version 1");
  Rule rule{{file, number, fmt::format("{}", fmt::join(words, " "))}, kindNamed(words.front())};
  if (!rule.kind && words.front() != "*")
    throw BadInput(fmt::format("'{}' is not a kind of finding, such as data-race, or *", words.front()));
  for (std::size_t i = 1; i < words.size(); ++i) rule.add(words[i]);
  rules_.push_back(std::move(rule));
} catch (const BadInput& error) {
  throw BadInput(fmt::format("{}: {}", placeOf({file, number}), error.what()));
}

void Suppressions::read(const std::string& path, const std::string& directory) {
  const auto lines = readLines(std::filesystem::path(directory) / path);
  if (!lines) throw BadInput(fmt::format("cannot read the suppression file '{}'", path));
  for (unsigned number = 0; const std::string& line : *lines) add(line, path, ++number);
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
  for (const Rule& rule : rules_) {
    if (rule.entry.used || !rule.mayGoUnused) entries.push_back(rule.entry);
  }
  return entries;
}

}  // namespace heddle
