#include "fix/mender.h"

#include <algorithm>

#include "base/findings.h"
#include "fix/candidates.h"

namespace heddle::fix {
namespace {

constexpr unsigned kMostTrials = 60;

bool clash(const Edit& a, const Edit& b) {
  return a.place.file == b.place.file && a.place.line == b.place.line && a.place.column == b.place.column &&
         a.replaces == b.replaces && (a.replaces || a.text == b.text);
}

}  // namespace

// A new warning of a race counts too: it is half of a mend.
Mender::Remainder Mender::remainderOf(const Report& report) const {
  Remainder left;
  for (const Finding& finding : report.findings) {
    const auto isKnown = [&](const Finding& old) { return old.id == finding.id && old.severity == finding.severity; };
    const bool isFailure = fails(finding, strict_);
    if (!finding.cause.empty() && !finding.isPair) continue;
    if (!isFailure && (finding.kind != Kind::DataRace || finding.remedies.empty() ||
                       std::ranges::any_of(original_.findings, isKnown)))
      continue;
    left.weight[0] += isFailure && finding.firstRun == 0 ? 1 : 0;
    ++left.weight[isFailure ? 1 : 2];
    left.weight[3] += finding.count;
    if (finding.cause.empty()) left.findings.push_back(finding);
  }
  return left;
}

std::optional<Mender::Remainder> Mender::judge(const Patch& patch) {
  ++trials_;
  const std::optional<Report> report = trial_(trialTexts(patch, true));
  const auto isHarm = [&](const Finding& finding) {
    const bool isNew = fails(finding, strict_) && finding.cause.empty() && finding.kind != Kind::DataRace &&
                       finding.kind != Kind::ExitStatus && original_.find(finding.kind) == nullptr;
    // A race that is still there may throw the threads out of step at any barrier.
    return isNew || (finding.cause.empty() && std::ranges::count(finding.locations, kPatchFile, &Location::file) != 0);
  };
  if (!report || !report->refusal.empty() || std::ranges::any_of(report->findings, isHarm)) return std::nullopt;
  return remainderOf(*report);
}

bool Mender::step(Patch& patch, Remainder& left) {
  std::optional<std::pair<Patch, Remainder>> best;
  for (const Patch& candidate : candidatesFor(left.findings.front(), project_)) {
    Patch larger = patch;
    std::ranges::copy_if(candidate, std::back_inserter(larger), [&](const Edit& edit) {
      return std::ranges::none_of(patch, [&](const Edit& made) { return clash(made, edit); });
    });
    if (larger.size() == patch.size() || trials_ >= kMostTrials) continue;
    std::optional<Remainder> after = judge(larger);
    if (!after || after->weight >= (best ? best->second : left).weight) continue;
    const bool endsIt = std::ranges::count(after->findings, left.findings.front().id, &Finding::id) == 0;
    best = {std::move(larger), std::move(*after)};
    if (best->second.findings.empty() || (endsIt && left.findings.size() > 1)) break;
  }
  if (best) std::tie(patch, left) = std::move(*best);
  return best.has_value();
}

std::optional<Patch> Mender::find() {
  Patch patch;
  for (Remainder left = remainderOf(original_); !left.findings.empty();) {
    if (step(patch, left)) continue;
    const auto hasRemedy = [](const Finding& finding) { return !finding.remedies.empty(); };
    if (trials_ >= kMostTrials ||
        (patch.empty() && std::none_of(left.findings.begin() + 1, left.findings.end(), hasRemedy)))
      return std::nullopt;
    setAside_(left.findings.front());
    std::optional<Remainder> rest = judge(patch);
    if (!rest) return std::nullopt;
    left = std::move(*rest);
  }
  if (patch.empty()) return std::nullopt;
  for (std::size_t i = patch.size(); i-- != 0 && patch.size() > 1;) {
    Patch smaller = patch;
    smaller.erase(smaller.begin() + static_cast<std::ptrdiff_t>(i));
    if (const std::optional<Remainder> left = judge(smaller); left && left->findings.empty())
      patch = std::move(smaller);
  }
  return patch;
}

}  // namespace heddle::fix
