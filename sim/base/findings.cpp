#include "base/findings.h"

#include <algorithm>
#include <set>

namespace heddle {
namespace {

struct KindText {
  std::string_view name;
  std::string_view meaning;
};

#define HEDDLE_TEXT(enumerator, name, meaning) KindText{name, meaning},
constexpr std::array kKinds { HEDDLE_KINDS(HEDDLE_TEXT) };

}  // namespace

std::string_view name(Kind kind) { return kKinds[static_cast<unsigned>(kind)].name; }
std::string_view meaningOf(Kind kind) { return kKinds[static_cast<unsigned>(kind)].meaning; }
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

}  // namespace heddle
