// The runs of a search over inputs, and which of them have shown what.
#pragma once
#include "search/input_chooser.h"
#include "search/search.h"

namespace heddle {

class InputRuns {
 public:
  struct Wanted {
    Point point;
    std::optional<Plan> plan = std::nullopt;  // the fast one, if there is none
  };

  InputRuns(Exploration& exploration, InputChooser& chooser, std::uint64_t budget)
      : exploration_(exploration), chooser_(chooser), budget_(budget) {}

  // Side by side. False if the search should stop.
  bool run(const std::vector<Wanted>& all, bool areExtra);
  // The fast one the first time that a point is given, and then a new one of the sampling strategy's.
  Wanted withNewSchedule(const Point& point);

  bool hasRun(const Point& point) const { return first_.contains(point); }
  std::uint64_t made() const { return made_; }
  // By input, for a finding as `shownAs` names it: a schedule that shows it, the fast one if that does.
  const std::map<Point, std::optional<Plan>>& showing(const std::string& finding) { return showing_[finding]; }

 private:
  Request requestFor(const Wanted& wanted) const;
  bool count(const Wanted& wanted, const Request& request, RunResult result, bool isExtra);

  Exploration& exploration_;
  InputChooser& chooser_;
  const std::uint64_t budget_;
  std::map<Point, RunResult> first_;  // only its steps, and a race if it has one
  std::set<Point> given_;
  std::map<std::string, std::map<Point, std::optional<Plan>>> showing_;
  std::uint64_t made_ = 0;
  std::uint64_t sampled_ = 0;
  std::uint64_t mostSteps_ = 0;  // of a run that has ended
  bool hasHung_ = false;         // with all the steps that it may take
};

// Finds the smallest input of each finding so far, and tries those around it.
void shrinkInputs(Exploration& exploration, InputChooser& chooser, InputRuns& runs);

}  // namespace heddle
