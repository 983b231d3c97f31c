#include "base/findings.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/digest.h"

namespace heddle {
namespace {

struct KindText {
  std::string_view name;
  std::string_view meaning;
  std::string_view guidance;
};

#define HEDDLE_TEXT(enumerator, ...) KindText{__VA_ARGS__},
constexpr std::array kKinds { HEDDLE_KINDS(HEDDLE_TEXT) };

}  // namespace

std::string_view name(Kind kind) { return kKinds[static_cast<unsigned>(kind)].name; }
std::string_view meaningOf(Kind kind) { return kKinds[static_cast<unsigned>(kind)].meaning; }
std::string_view guidanceFor(Kind kind) { return kKinds[static_cast<unsigned>(kind)].guidance; }
std::string_view name(Severity severity) {
  return std::array{"error", "warning", "note"}[static_cast<unsigned>(severity)];
}
std::string_view name(Coverage coverage) {
  return std::array{"sampled", "complete", "bounded", "cut-short"}[static_cast<unsigned>(coverage)];
}

std::optional<Kind> kindNamed(std::string_view text) {
  const auto* found = std::ranges::find(kKinds, text, &KindText::name);
  return found != kKinds.end() ? std::optional(static_cast<Kind>(found - kKinds.begin())) : std::nullopt;
}

bool Report::clean() const { return refusal.empty() && !fails(*this, false); }

const Finding* Report::find(Kind kind) const {
  const Finding* best = nullptr;
  for (const Finding& finding : findings) {
    if (finding.kind == kind && (best == nullptr || finding.severity < best->severity)) best = &finding;
  }
  return best;
}

bool fails(const Finding& finding, bool strict) {
  return finding.severity <= (strict ? Severity::Warning : Severity::Error);
}

bool fails(const Report& report, bool strict) {
  return std::ranges::any_of(report.findings, [&](const Finding& finding) { return fails(finding, strict); });
}

std::string identityOf(const Finding& finding) {
  std::set<std::string> lines;
  for (const Location& location : finding.locations) lines.insert(location.file + ':' + std::to_string(location.line));
  std::string identity = std::string(name(finding.kind)) + '\n' + (lines.empty() ? finding.message : finding.variable);
  for (const std::string& line : lines) identity += '\n' + line;
  return identity;
}

std::string idOf(const Finding& finding) { return fmt::format("{:016x}", mixText(0, identityOf(finding))); }

std::string lineText(const SourceLine& place, const Finding& finding) {
  if (std::ranges::all_of(finding.locations, [&](const Location& at) { return at.file == place.file; }))
    return fmt::format("line {}", place.line);
  return fmt::format("{}:{}", std::filesystem::path(place.file).filename().string(), place.line);
}

std::string adviceFor(const Remedy& remedy, const Finding& finding) {
  std::string_view change = remedy.change;
  if (change.ends_with(';')) change.remove_suffix(1);
  // Inline PTX goes by its instruction.
  if (change.starts_with("asm")) change = change.substr(0, change.find(';')).substr(change.find('"') + 1);
  return fmt::format("put a {} {} {}", change, remedy.after ? "after" : "before", lineText(remedy.place, finding));
}

void addCounts(std::map<std::string, FileCounts>& sum, const std::map<std::string, FileCounts>& more) {
  for (const auto& [file, counts] : more) {
    FileCounts& own = sum[file];
    for (const auto& [line, count] : counts.lines) own.lines[line] += count;
    for (const auto& [way, count] : counts.branches) own.branches[way] += count;
  }
}

}  // namespace heddle
