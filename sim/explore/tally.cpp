#include "explore/tally.h"

#include "report/host_lines.h"

namespace heddle {

std::vector<Finding> Tally::sift(std::vector<Finding>& findings) const {
  std::vector<Finding> accepted;
  std::erase_if(findings, [&](Finding& finding) {
    resolveHostLines(finding);
    if (!suppressions_.accept(finding)) return false;
    accepted.push_back(finding);
    return true;
  });
  return accepted;
}

bool Tally::add(RunResult result, const Plan& plan, std::uint64_t index, bool withOutcome) {
  Report one;
  one.schedules = 1;
  one.accepted = sift(result.findings);
  one.findings = std::move(result.findings);
  one.notices.assign(result.notices.begin(), result.notices.end());
  one.refusal = std::move(result.refusal);
  for (auto* findings : {&one.findings, &one.accepted}) {
    for (Finding& finding : *findings) {
      finding.replay = token(plan, finding.kind);
      finding.firstRun = index;
    }
  }
  if (withOutcome) one.outcomes.push_back({std::move(result.output), result.exit, 1, token(plan, std::nullopt), index});
  const bool failed = fails(one, strict_);
  merger_.add(std::move(one));
  return failed;
}

Report Tally::finish() {
  merger_.report.suppressions = suppressions_.entries();
  return merger_.finish();
}

}  // namespace heddle
