#include "search/tally.h"

#include <algorithm>

#include "report/host_lines.h"

namespace heddle {

std::vector<Finding> Tally::sift(std::vector<Finding>& findings) const {
  std::vector<bool> isAccepted;
  for (Finding& finding : findings) {
    resolveHostLines(finding);
    isAccepted.push_back(suppressions_.accept(finding));
  }
  std::vector<Finding> reported;
  std::vector<Finding> accepted;
  for (std::size_t i = 0; i < findings.size(); ++i) {
    // An accepted race explains nothing.
    if (std::ranges::any_of(std::exchange(findings[i].causes, {}),
                            [&](std::uint32_t race) { return race >= isAccepted.size() || !isAccepted[race]; }))
      continue;
    (isAccepted[i] ? accepted : reported).push_back(std::move(findings[i]));
  }
  findings = std::move(reported);
  return accepted;
}

bool Tally::add(RunResult result, const Plan& plan, std::uint64_t index, bool withOutcome) {
  constexpr std::size_t kMostOutput = 256 << 20;
  Report one;
  one.schedules = result.interrupted ? 0 : 1;
  one.accepted = sift(result.findings);
  one.findings = std::move(result.findings);
  one.notices.assign(result.notices.begin(), result.notices.end());
  one.suppressions = std::move(result.suppressions);
  one.refusal = std::move(result.refusal);
  one.unfinished = std::move(result.unfinished);
  for (auto* findings : {&one.findings, &one.accepted}) {
    for (Finding& finding : *findings) {
      finding.replay = token(plan, finding.kind);
      finding.firstRun = index;
      if (result.sawStale && finding.severity == Severity::Error && finding.kind != Kind::DataRace)
        finding.notes.emplace_back(
            "in this run, weak memory let an access miss a newer store; shrinking shows whether that is the cause");
    }
  }
  if (withOutcome) one.outcomes.push_back({std::move(result.output), result.exit, 1, token(plan, std::nullopt), index});
  const bool failed = fails(one, strict_);
  merger_.add(std::move(one));
  if (merger_.outputKept() > kMostOutput && soFar().refusal.empty())
    soFar().refusal = "the runs' distinct outputs have passed 256 MiB, which is all that a search keeps";
  return failed;
}

Report Tally::finish() {
  merger_.add({.suppressions = suppressions_.entries()});
  return merger_.finish(strict_);
}

}  // namespace heddle
