// A search over inputs. It chooses them in batches whose sizes do not depend on the number of jobs.
#include <filesystem>

#include "base/programs.h"
#include "base/refusal.h"
#include "report/formats.h"
#include "search/input_runs.h"

namespace heddle {
namespace {

// Those at which it has failed come first.
std::vector<Point> pointsOfReport(const std::string& path, const Domain& domain) {
  const Report report = fromJson(readFile(path));
  std::vector<Inputs> all;
  std::ranges::transform(report.findings, std::back_inserter(all), &Finding::inputs);
  for (const Finding& finding : report.findings) std::ranges::copy(finding.failsAt, std::back_inserter(all));
  std::ranges::copy(report.inputs, std::back_inserter(all));
  std::vector<Point> points;
  std::set<Point> seen;
  for (const Inputs& inputs : all) {
    if (const std::optional<Point> point = domain.pointOf(inputs); point && seen.insert(*point).second)
      points.push_back(*point);
  }
  if (points.empty()) throw BadInput("the report '" + path + "' has none of the inputs that --vary names");
  return points;
}

std::vector<FileLines> unreachedIn(const std::map<std::string, FileCounts>& counts) {
  std::vector<FileLines> all;
  for (const auto& [file, own] : counts) {
    FileLines missed{std::filesystem::proximate(file)};
    for (const auto& [line, count] : own.lines) {
      if (count == 0) missed.lines.push_back(line);
    }
    if (!missed.lines.empty()) all.push_back(std::move(missed));
  }
  return all;
}

}  // namespace

void vary(Exploration& exploration) {
  constexpr std::uint64_t kLargestBatch = 64;
  const Options& options = exploration.options;
  const Domain domain(options.varied);
  const std::vector<Point> earlier =
      options.earlier.empty() ? std::vector<Point>() : pointsOfReport(options.earlier, domain);
  const std::uint64_t total = options.schedules.value_or(kUsualSchedules) + earlier.size();
  const auto [shard, shards] = options.shard;
  const std::uint64_t share = (total + shards - 1 - shard) / shards;
  InputChooser chooser(domain, share, options.seed.value_or(0), options.shard);
  InputRuns runs(exploration, chooser, share);

  for (bool goesOn = true; goesOn && runs.made() < share;) {
    const std::uint64_t size =
        std::min(share - runs.made(), std::clamp<std::uint64_t>(runs.made() / 6, 2, kLargestBatch));
    std::vector<InputRuns::Wanted> batch;
    while (batch.size() < size) {
      const std::uint64_t index = (runs.made() + batch.size()) * shards + shard;
      batch.push_back(runs.withNewSchedule(earlier.empty() ? chooser.next() : earlier[index % earlier.size()]));
    }
    goesOn = runs.run(batch, false);
  }
  if (!exploration.isStopped && earlier.empty()) shrinkInputs(exploration, chooser, runs);
  Report& report = exploration.tally.soFar();
  report.unreached = unreachedIn(report.counts);
}

}  // namespace heddle
