// Shrinks the input of each finding. Failing inputs are seldom all those from some size up, so it does not just bisect:
// it tries the edges below, the same remainder in the first tile, and so on, for as long as one of those fails.
#include "report/formats.h"
#include "search/input_runs.h"

namespace heddle {
namespace {

constexpr std::size_t kBatch = 6;

class InputShrinker {
 public:
  InputShrinker(InputChooser& chooser, InputRuns& runs, const std::string& finding, std::uint64_t budget)
      : chooser_(chooser), runs_(runs), showing_(runs.showing(finding)), end_(runs.made() + budget) {}

  // False if the search has been stopped.
  bool shrink() {
    if (showing_.empty()) return true;
    if (plan()) isGoing_ = runs_.run({{best()}}, true);
    do {
      while (step()) {
      }
    } while (sweep());
    attempt(untried(chooser_.neighboursOf(best())));
    return isGoing_;
  }

 private:
  Point best() const { return showing_.begin()->first; }
  // Null if the fast schedule shows it.
  const std::optional<Plan>& plan() const { return showing_.begin()->second; }
  bool canGoOn() const { return isGoing_ && runs_.made() < end_; }

  bool isTried(const Point& point) const { return plan() ? attempted_.contains(point) : runs_.hasRun(point); }

  std::vector<Point> untried(std::vector<Point> points) const {
    std::set<Point> seen;
    std::erase_if(points, [&](const Point& point) { return isTried(point) || !seen.insert(point).second; });
    return points;
  }

  // If it needs a schedule, another input may need another.
  void attempt(const std::vector<Point>& points) {
    constexpr unsigned kOtherSchedules = 3;
    std::vector<InputRuns::Wanted> wanted;
    for (const Point& point : points) {
      attempted_.insert(point);
      wanted.push_back({point, plan()});
      for (unsigned i = 0; plan() && i < kOtherSchedules; ++i) wanted.push_back(runs_.withNewSchedule(point));
    }
    isGoing_ = isGoing_ && runs_.run(wanted, true);
  }

  // False once there is nothing left to try.
  bool step() {
    if (!canGoOn()) return false;
    const Point before = best();
    const std::vector<InputChooser::Step> steps = chooser_.stepsFrom(before, last_);
    std::vector<Point> points;
    std::ranges::transform(steps, std::back_inserter(points), &InputChooser::Step::point);
    points = untried(std::move(points));
    points.resize(std::min(points.size(), kBatch));
    attempt(points);
    if (best() != before) {
      const auto taken = std::ranges::find(steps, best(), &InputChooser::Step::point);
      last_ = taken != steps.end() ? std::optional(*taken) : std::nullopt;
    }
    return !points.empty();
  }

  // Where few inputs lie below it, all are tried. True if one has failed.
  bool sweep() {
    constexpr std::int64_t kMostSwept = 130;
    const Point before = best();
    for (std::size_t i = 0; i < before.size() && best() == before; ++i) {
      for (std::int64_t index = 0; index < before[i] && before[i] <= kMostSwept && best() == before && canGoOn();) {
        std::vector<Point> points;
        for (; points.size() < kBatch && index < before[i]; ++index) points.emplace_back(before)[i] = index;
        attempt(untried(std::move(points)));
      }
    }
    return best() != before;
  }

  InputChooser& chooser_;
  InputRuns& runs_;
  const std::map<Point, std::optional<Plan>>& showing_;
  const std::uint64_t end_;
  std::set<Point> attempted_;
  std::optional<InputChooser::Step> last_;
  bool isGoing_ = true;
};

}  // namespace

void shrinkInputs(Exploration& exploration, InputChooser& chooser, InputRuns& runs) {
  const std::uint64_t forEach =
      std::clamp<std::uint64_t>(2 * exploration.options.schedules.value_or(kUsualSchedules), 60, 400);
  const std::uint64_t end = runs.made() + 5 * forEach;
  // Its runs may bring new findings.
  for (std::set<std::string> done; runs.made() < end;) {
    const Finding* next = nullptr;
    const auto rankOf = [](const Finding& one) { return std::pair(one.severity, !one.cause.empty()); };
    for (const Finding& finding : exploration.tally.soFar().findings) {
      if (!done.contains(shownAs(finding)) && (next == nullptr || rankOf(finding) < rankOf(*next))) next = &finding;
    }
    if (next == nullptr || !InputShrinker(chooser, runs, *done.insert(shownAs(*next)).first, forEach).shrink()) return;
  }
  exploration.tally.soFar().notices.emplace_back("There are too many findings to shrink the input of each.");
}

}  // namespace heddle
