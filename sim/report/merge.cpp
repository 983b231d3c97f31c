#include "report/merge.h"

#include <algorithm>
#include <set>

#include "report/timeline.h"

namespace heddle {
namespace {

constexpr std::array<std::string_view, 17> kKinds{
    "data-race",      "barrier-divergence", "warp-mask",        "deadlock",           "livelock",       "out-of-bounds",
    "misaligned",     "use-after-free",     "invalid-pointer",  "uninitialized-read", "stack-overflow", "assert",
    "invalid-launch", "exit-status",        "division-by-zero", "needless-barrier",   "unshared-memory"};

// The entry keeps the words and the token of the worst and then earliest of its occurrences.
template <class Entry, class Key, class Rank>
void fold(std::vector<Entry>& entries, std::map<Key, std::size_t>& index, Key key, Entry entry, Rank rank) {
  const auto [place, isNew] = index.try_emplace(std::move(key), entries.size());
  if (isNew) {
    entries.push_back(std::move(entry));
    return;
  }
  Entry& kept = entries[place->second];
  const std::uint64_t count = kept.count + entry.count;
  if (rank(entry) < rank(kept)) kept = std::move(entry);
  kept.count = count;
}

// Where hangs have timelines, the clearest counts as the earliest.
auto rankOf(const Finding& finding) {
  return std::tuple{finding.severity,
                    isHang(finding) && finding.timeline ? clutterOf(*finding.timeline) : std::pair{0U, 0U},
                    finding.firstRun};
}

}  // namespace

std::string_view name(Kind kind) { return kKinds[static_cast<unsigned>(kind)]; }
std::string_view name(Severity severity) {
  return std::array{"error", "warning", "note"}[static_cast<unsigned>(severity)];
}
std::string_view name(Coverage coverage) {
  return std::array{"sampled", "complete", "bounded", "cut-short"}[static_cast<unsigned>(coverage)];
}

std::optional<Kind> kindNamed(std::string_view text) {
  const auto* found = std::ranges::find(kKinds, text);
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

bool fails(const Report& report, bool strict) {
  return std::ranges::any_of(report.findings, [&](const Finding& finding) {
    return finding.severity <= (strict ? Severity::Warning : Severity::Error);
  });
}

std::string identityOf(const Finding& finding) {
  std::set<std::string> lines;
  for (const Location& location : finding.locations) lines.insert(location.file + ':' + std::to_string(location.line));
  std::string identity = std::string(name(finding.kind)) + '\n' + (lines.empty() ? finding.message : finding.variable);
  for (const std::string& line : lines) identity += '\n' + line;
  return identity;
}

void Merger::add(Report other) {
  report.schedules += other.schedules;
  report.coverage = std::max(report.coverage, other.coverage);
  if (report.refusal.empty()) report.refusal = other.refusal;
  for (const Finding& finding : other.findings) fold(report.findings, findings_, identityOf(finding), finding, rankOf);
  for (const Finding& finding : other.accepted) fold(report.accepted, accepted_, identityOf(finding), finding, rankOf);
  for (const Outcome& outcome : other.outcomes) {
    fold(report.outcomes, outcomes_, {outcome.output, outcome.exit}, outcome,
         [](const Outcome& entry) { return entry.firstRun; });
  }
  for (const std::string& notice : other.notices) {
    if (std::ranges::find(report.notices, notice) == report.notices.end()) report.notices.push_back(notice);
  }
  for (const Suppression& entry : other.suppressions) {
    auto known = std::ranges::find_if(report.suppressions, [&](const Suppression& seen) {
      return seen.file == entry.file && seen.line == entry.line;
    });
    if (known == report.suppressions.end()) known = report.suppressions.insert(known, entry);
    known->used = known->used || entry.used;
  }
}

Report Merger::finish() {
  Report sorted = report;
  const auto order = [](const Finding& finding) {
    return std::tuple{finding.severity, finding.firstRun, finding.kind, identityOf(finding)};
  };
  std::ranges::sort(sorted.findings, {}, order);
  std::ranges::sort(sorted.accepted, {}, order);
  std::ranges::sort(sorted.outcomes, {},
                    [](const Outcome& outcome) { return std::tie(outcome.firstRun, outcome.output); });
  std::ranges::sort(sorted.notices);
  return sorted;
}

}  // namespace heddle
