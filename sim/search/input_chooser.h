// Chooses the inputs of a search, from what its runs have shown. It knows nothing of how they are run.
//
// A ladder climbs from the least input to the greatest. Between its rungs come the inputs at edges, the smallest first.
// The rest are changes to inputs that have shown something new, as in a fuzzer, and other schedules of those.
#pragma once
#include "base/options.h"
#include "base/random_numbers.h"
#include "search/edges.h"

namespace heddle {

class InputChooser {
 public:
  // The budget is of runs.
  InputChooser(Domain domain, std::uint64_t budget, std::uint64_t seed, Shard shard = {});
  InputChooser(const InputChooser&) = delete;
  InputChooser& operator=(const InputChooser&) = delete;
  ~InputChooser() = default;

  // One that has been given before is meant for another schedule.
  Point next();
  void learn(const Point& point, const Readings& readings, const std::map<std::string, FileCounts>& counts);

  // A smaller input that may fail as a given one does.
  struct Step {
    Point point;
    std::size_t dimension;
    std::int64_t stride;  // in indices. If it is not 0, more steps of it may fail too
  };
  // The likeliest to be the smallest first. `last` is the step that has led to the point.
  std::vector<Step> stepsFrom(const Point& point, const std::optional<Step>& last);
  // Those that show where else it fails.
  std::vector<Point> neighboursOf(const Point& point) const;

  const Domain& domain() const { return domain_; }

 private:
  void buildLadder();
  std::optional<Point> takeCandidate();
  Point improvise();
  std::optional<Point> firstUntried();
  std::int64_t oddIndex(std::size_t dimension);
  std::int64_t logUniform(std::int64_t count);
  void refresh();
  void addSteps(const Point& point, std::size_t dimension, std::vector<Step>& steps) const;

  const Domain domain_;
  const std::uint64_t budget_;
  const Shard shard_;
  RandomNumbers random_;
  Edges edges_{domain_};
  std::vector<Point> ladder_;  // from the top
  std::uint64_t betweenRungs_ = 1;
  std::uint64_t given_ = 0;
  std::uint64_t learnt_ = 0;
  std::uint64_t swept_ = 0;
  std::set<Point> tried_;
  std::set<Point> aimed_;  // of those, the ones that edges have asked for
  std::set<std::uint64_t> features_;
  std::vector<Point> telling_;  // each has shown a new feature

  // As of the last time that they were needed.
  bool isStale_ = true;
  std::vector<Candidate> candidates_;
  std::vector<std::vector<std::int64_t>> values_;
  std::vector<std::vector<std::int64_t>> periods_;
};

}  // namespace heddle
