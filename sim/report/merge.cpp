#include "report/merge.h"

#include <algorithm>
#include <set>

#include "base/digest.h"
#include "base/inputs.h"
#include "report/causes.h"
#include "report/inputs.h"
#include "report/timeline.h"

namespace heddle {
namespace {

// The entry keeps the words and the token of the worst, then smallest, and then earliest of its occurrences.
template <class Entry, class Precedes>
void fold(Entry& kept, Entry entry, Precedes precedes) {
  const std::uint64_t count = kept.count + entry.count;
  if (precedes(entry, kept)) kept = std::move(entry);
  kept.count = count;
}

// One that has come about by itself is no consequence. Where hangs have timelines, the clearest counts as the earliest.
auto rankOf(const Finding& finding) {
  return std::tuple{finding.severity, !finding.cause.empty() && !finding.isPair,
                    isHang(finding.kind) && finding.timeline ? clutterOf(*finding.timeline) : std::pair{0U, 0U},
                    finding.firstRun};
}

void foldFinding(Finding& known, Finding finding) {
  const bool areAlike = known.severity == finding.severity;
  const bool standsAlone = areAlike && known.inputs != finding.inputs && (known.cause.empty() || finding.cause.empty());
  std::vector<Inputs> failsAt = std::move(finding.severity < known.severity ? finding.failsAt : known.failsAt);
  if (areAlike) addInputs(failsAt, finding.failsAt);
  std::set<std::string> fingerprints(known.fingerprints.begin(), known.fingerprints.end());
  fingerprints.insert(finding.fingerprints.begin(), finding.fingerprints.end());
  fold(known, std::move(finding), [&](const Finding& a, const Finding& b) {
    return areAlike && a.inputs != b.inputs ? isSmaller(a.inputs, b.inputs) : rankOf(a) < rankOf(b);
  });
  known.fingerprints.assign(fingerprints.begin(), fingerprints.end());
  known.failsAt = std::move(failsAt);
  if (standsAlone) known.cause.clear();
}

// Keeps the lines that both have.
void keepCommon(std::vector<FileLines>& files, const std::vector<FileLines>& others) {
  for (FileLines& own : files) {
    const auto other = std::ranges::find(others, own.file, &FileLines::file);
    std::erase_if(own.lines,
                  [&](unsigned line) { return other == others.end() || std::ranges::count(other->lines, line) == 0; });
  }
  std::erase_if(files, [](const FileLines& own) { return own.lines.empty(); });
}

void addFindings(std::vector<Finding>& kept, std::map<std::string, std::size_t>& index, std::vector<Finding> more) {
  for (Finding& finding : more) {
    const auto [place, isNew] = index.try_emplace(identityOf(finding), kept.size());
    isNew ? kept.push_back(std::move(finding)) : foldFinding(kept[place->second], std::move(finding));
  }
}

}  // namespace

void keepCommon(std::vector<std::string>& names, const std::vector<std::string>& sorted) {
  std::erase_if(names, [&](const std::string& name) { return !std::ranges::binary_search(sorted, name); });
}

void Merger::add(Report other) {
  if (report.schedules == 0) {
    report.unlaunched = other.unlaunched;
    report.unreached = other.unreached;
  } else if (other.schedules != 0) {
    keepCommon(report.unlaunched, other.unlaunched);
    keepCommon(report.unreached, other.unreached);
  }
  addInputs(report.inputs, other.inputs);
  addCounts(report.counts, other.counts);
  report.schedules += other.schedules;
  report.repeats += other.repeats;
  report.coverage = std::max(report.coverage, other.coverage);
  if (report.refusal.empty()) report.refusal = other.refusal;
  if (report.unfinished.empty()) report.unfinished = other.unfinished;
  addFindings(report.findings, findings_, std::move(other.findings));
  addFindings(report.accepted, accepted_, std::move(other.accepted));
  for (Outcome& outcome : other.outcomes) {
    const std::uint64_t digest = mixText(mixText(outcome.exit, describeInputs(outcome.inputs)), outcome.output);
    const auto [begin, end] = outcomes_.equal_range(digest);
    const auto same = std::find_if(begin, end, [&](const auto& entry) {
      const Outcome& known = report.outcomes[entry.second];
      return known.output == outcome.output && known.exit == outcome.exit && known.inputs == outcome.inputs;
    });
    if (same != end) {
      fold(report.outcomes[same->second], std::move(outcome),
           [](const Outcome& a, const Outcome& b) { return a.firstRun < b.firstRun; });
      continue;
    }
    outcomes_.emplace(digest, report.outcomes.size());
    outputKept_ += outcome.output.size();
    report.outcomes.push_back(std::move(outcome));
  }
  for (const std::string& notice : other.notices) {
    if (std::ranges::find(report.notices, notice) == report.notices.end()) report.notices.push_back(notice);
  }
  for (const Suppression& entry : other.suppressions) {
    auto known = std::ranges::find_if(report.suppressions, [&](const Suppression& seen) {
      return seen.file == entry.file && seen.line == entry.line && seen.text == entry.text;
    });
    if (known == report.suppressions.end()) known = report.suppressions.insert(known, entry);
    known->used = known->used || entry.used;
  }
}

Report Merger::finish(bool strict) const {
  Report sorted = report;
  const auto order = [](const Finding& finding) {
    return std::tuple{finding.severity, finding.firstRun, finding.kind, identityOf(finding)};
  };
  std::ranges::sort(sorted.findings, {}, order);
  std::ranges::sort(sorted.accepted, {}, order);
  arrange(sorted.findings);
  for (Finding& finding : sorted.findings) finding.extent = extentOf(finding, sorted.inputs);
  for (Finding& finding : sorted.accepted) finding.id = idOf(finding);
  std::ranges::sort(sorted.outcomes, {},
                    [](const Outcome& outcome) { return std::tie(outcome.firstRun, outcome.output); });
  std::ranges::sort(sorted.notices);
  if (!sorted.unfinished.empty()) {
    sorted.coverage = Coverage::CutShort;
    if (sorted.refusal.empty() && !fails(sorted, strict)) sorted.refusal = sorted.unfinished;
  }
  return sorted;
}

}  // namespace heddle
