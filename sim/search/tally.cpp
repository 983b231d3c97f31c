#include "search/tally.h"

#include <algorithm>

#include "base/inputs.h"
#include "report/formats.h"
#include "report/host_lines.h"

namespace heddle {

namespace {

// Each finding takes the first reported error that it may follow from, and that does not follow from it.
void chooseCauses(std::vector<Finding>& findings, const std::vector<bool>& isReported) {
  const auto isError = [&](std::uint32_t index) {
    return index < findings.size() && isReported[index] && findings[index].severity == Severity::Error;
  };
  const auto leadsTo = [&](std::uint32_t from, std::uint32_t to) {
    for (std::size_t steps = 0; steps < findings.size() && from != to && !findings[from].follows.empty(); ++steps)
      from = findings[from].follows.front();
    return from == to;
  };
  for (Finding& finding : findings) {
    // Any error may give a wrong result.
    for (std::uint32_t i = 0; finding.kind == Kind::ExitStatus && i < findings.size(); ++i) {
      if (findings[i].kind != Kind::ExitStatus) finding.follows.push_back(i);
    }
    std::erase_if(finding.follows, std::not_fn(isError));
  }
  for (std::uint32_t i = 0; i < findings.size(); ++i) {
    std::vector<std::uint32_t> candidates = std::exchange(findings[i].follows, {});
    std::erase_if(candidates, [&](std::uint32_t other) { return leadsTo(other, i); });
    if (candidates.empty() || !isReported[i]) continue;
    findings[i].follows = {candidates.front()};
    findings[i].cause = idOf(findings[candidates.front()]);
  }
  for (Finding& finding : findings) finding.follows.clear();
}

}  // namespace

std::vector<Finding> Tally::sift(std::vector<Finding>& findings) const {
  std::vector<bool> isAccepted;
  for (Finding& finding : findings) {
    resolveHostLines(finding);
    finding.fingerprints = {fingerprintOf(finding)};
    isAccepted.push_back(suppressions_.accept(finding));
  }
  // An accepted race explains nothing.
  std::vector<bool> isReported;
  for (std::size_t i = 0; i < findings.size(); ++i) {
    const bool isExplained = std::ranges::any_of(std::exchange(findings[i].causes, {}), [&](std::uint32_t race) {
      return race >= isAccepted.size() || !isAccepted[race];
    });
    isReported.push_back(!isExplained && !isAccepted[i]);
    isAccepted[i] = isAccepted[i] && !isExplained;
  }
  // One in the baseline still does, since the baseline lacks what it explained.
  for (std::size_t i = 0; i < findings.size(); ++i) {
    if (isReported[i] && suppressions_.baseline.holds(findings[i])) isReported[i] = false, isAccepted[i] = true;
  }
  chooseCauses(findings, isReported);
  std::vector<Finding> reported;
  std::vector<Finding> accepted;
  for (std::size_t i = 0; i < findings.size(); ++i) {
    if (isReported[i] || isAccepted[i]) (isReported[i] ? reported : accepted).push_back(std::move(findings[i]));
  }
  findings = std::move(reported);
  return accepted;
}

bool Tally::add(RunResult result, const Plan& plan, std::uint64_t index, bool withOutcome) {
  constexpr std::size_t kMostOutput = 256 << 20;
  Report one;
  one.schedules = result.interrupted || result.isExtra ? 0 : 1;
  const Inputs& inputs = result.inputs;
  if (!inputs.empty() && !result.interrupted) one.inputs = {inputs};
  one.accepted = sift(result.findings);
  one.findings = std::move(result.findings);
  one.notices.assign(result.notices.begin(), result.notices.end());
  one.suppressions = std::move(result.suppressions);
  one.refusal = std::move(result.refusal);
  one.unfinished = std::move(result.unfinished);
  for (auto* findings : {&one.findings, &one.accepted}) {
    for (Finding& finding : *findings) {
      // It takes two runs to show the one.
      finding.replay =
          token(plan, finding.kind != Kind::Nondeterminism ? std::optional(finding.kind) : std::nullopt, inputs);
      if (!inputs.empty()) {
        finding.failsAt = {finding.inputs = inputs};
        finding.programArguments = withInputs(arguments, inputs);
      }
      finding.firstRun = index;
      finding.isSought = withOutcome || finding.kind == sought;
      if (result.sawStale && finding.severity == Severity::Error && finding.kind != Kind::DataRace)
        finding.notes.emplace_back(
            "in this run, weak memory let an access miss a newer store; shrinking shows whether that is the cause");
    }
  }
  latest_.clear();
  for (const Finding& finding : one.findings) latest_.insert(shownAs(finding));
  std::ranges::move(result.ofTests, std::back_inserter(one.findings));
  one.repeats = result.repeated;
  one.unlaunched = std::move(result.unlaunched);
  one.counts = std::move(result.counts);
  if (withOutcome && !result.isExtra)
    one.outcomes.push_back(
        {std::move(result.output), result.exit, 1, token(plan, std::nullopt, inputs), index, inputs});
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
