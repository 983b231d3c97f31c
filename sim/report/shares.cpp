// Merging reports that were written apart: which searches they are of, and which shards are there.
#include <fmt/format.h>

#include <algorithm>

#include "base/refusal.h"
#include "report/merge.h"

namespace heddle {
namespace {

void addShare(std::vector<Share>& shares, const Share& share) {
  if (std::ranges::any_of(share.shards, [&](std::uint64_t shard) { return shard >= share.of; }))
    throw BadInput("a report names a shard that its search does not have");
  auto known = std::ranges::find(shares, share.search, &Share::search);
  if (known == shares.end()) known = shares.insert(known, {share.search, share.of, {}, true});
  known->exhausted = known->exhausted && share.exhausted;
  if (known->of != share.of)
    throw BadInput(
        fmt::format("the reports divide one search into {} and into {} shards, so they overlap", known->of, share.of));
  known->shards.insert(known->shards.end(), share.shards.begin(), share.shards.end());
  std::ranges::sort(known->shards);
  if (const auto twice = std::ranges::adjacent_find(known->shards); twice != known->shards.end())
    throw BadInput(fmt::format("shard {}/{} of a search is among the reports twice", *twice, share.of));
}

// Empty if none is.
std::string whatIsMissing(const std::vector<Share>& shares) {
  for (const Share& share : shares) {
    if (share.shards.size() == share.of) continue;
    std::uint64_t first = 0;
    while (first < share.shards.size() && share.shards[first] == first) ++first;
    return fmt::format("the reports hold {} of a search's {} shards, and the first that is missing is {}/{}",
                       share.shards.size(), share.of, first, share.of);
  }
  return {};
}

}  // namespace

Report mergeReports(std::vector<Report> reports, bool strict) {
  Merger merger;
  std::vector<Share> shares;
  bool anySample = false;
  const bool allSayWhich = std::ranges::none_of(reports, [](const Report& report) { return report.shares.empty(); });
  for (Report& report : reports) {
    for (const Share& share : report.shares) addShare(shares, share);
    // What an earlier merge lacked may be here now.
    if (report.unfinished == whatIsMissing(report.shares)) {
      if (!report.unfinished.empty() && std::ranges::all_of(report.shares, &Share::exhausted))
        report.coverage = Coverage::Bounded;
      if (report.refusal == report.unfinished) report.refusal.clear();
      report.unfinished.clear();
    }
    if (reports.size() > 1 && report.shares.empty() && !report.outcomes.empty())
      report.notices.emplace_back("A report does not say which shard it is, so one may be missing or repeated.");
    anySample = anySample || (report.coverage == Coverage::Sampled && report.schedules != 0);
    merger.add(std::move(report));
  }
  Report& sum = merger.report;
  if (shares.size() > 1)
    sum.notices.push_back(
        fmt::format("The reports are of {} searches, which differ in program, input or options.", shares.size()));
  if (anySample && sum.coverage != Coverage::CutShort) sum.coverage = Coverage::Sampled;
  std::ranges::sort(shares, {}, &Share::search);
  if (sum.unfinished.empty()) sum.unfinished = whatIsMissing(shares);
  const auto isWhole = [](const Share& share) { return share.exhausted && share.shards.size() == share.of; };
  if (sum.coverage == Coverage::Bounded && allSayWhich && std::ranges::all_of(shares, isWhole))
    sum.coverage = Coverage::Complete;
  for (Share& share : shares) {
    if (share.shards.size() == share.of) share = {share.search, 1, {0}};
  }
  sum.shares = std::move(shares);
  return merger.finish(strict);
}

}  // namespace heddle
