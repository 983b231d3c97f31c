#include "search/edges.h"

#include <bit>
#include <cmath>

#include "base/digest.h"

namespace heddle {
namespace {

constexpr std::size_t kMostAims = 20000;
constexpr std::size_t kMostSamples = 96;
constexpr std::int64_t kLongestWalk = 4096;
constexpr unsigned kMostTries = 28;

using Measured = std::pair<double, double>;  // an index, and the measure there

double onLine(const Measured& a, const Measured& b, double x) {
  return a.second + (b.second - a.second) * (x - a.first) / (b.first - a.first);
}

double zeroOf(const Measured& a, const Measured& b) {
  return a.first - a.second * (b.first - a.first) / (b.second - a.second);
}

bool straddles(const Measured& a, const Measured& b) { return (a.second < 0) != (b.second < 0); }

}  // namespace

double Edges::Aim::measureOf(const Peaks& peaks) const {
  if (measure == Measure::Multiple)
    return static_cast<double>(peaks.dividend()) - static_cast<double>(multiple) * static_cast<double>(peaks.divisor());
  return static_cast<double>(measure == Measure::Least ? peaks.leastDifference() : peaks.greatestDifference());
}

Point Edges::Aim::pointAt(std::int64_t index) const {
  Point point = line.second;
  point[line.first] = index;
  return point;
}

Edges::Line Edges::lineOf(Point point, std::size_t dimension) {
  point[dimension] = 0;
  return {dimension, std::move(point)};
}

void Edges::learn(const Point& point, const Readings& readings, bool isBase) {
  if (!runs_.try_emplace(point, readings).second) return;
  for (std::size_t dimension = 0; dimension < domain_.size(); ++dimension) {
    const Line line = lineOf(point, dimension);
    lines_[line].push_back(point);
    for (const std::size_t aim : aimsOn_[line]) addSample(aims_[aim], point[dimension], readings);
  }
  for (const auto& [probe, reading] : readings) {
    if (first_.try_emplace(probe, reading.peaks).first->second.words != reading.peaks.words) varying_.insert(probe);
    ++meetings_[probe];
    // With the other sizes at their least, an edge may lie out of reach, or do no harm.
    aimFrom(point, probe, reading, isBase ? 3 : 1);
  }
}

void Edges::lookAround(const Point& point) {
  if (const auto run = runs_.find(point); run != runs_.end()) {
    for (const auto& [probe, reading] : run->second) aimFrom(point, probe, reading, SIZE_MAX);
  }
}

void Edges::keepShare(std::uint64_t index, std::uint64_t count) {
  for (const auto& [probe, peaks] : first_) {
    if (scramble(probe) % count != index) ofOthers_.insert(probe);
  }
}

void Edges::aimFrom(const Point& point, std::uint64_t probe, const Reading& reading, std::size_t mostLines) {
  const Peaks& peaks = reading.peaks;
  const bool divides = reading.kind == ProbeKind::Division;
  if (divides && (peaks.divisor() < 1 || peaks.dividend() < 0)) return;
  Point choices = point;
  for (std::size_t i = 0; i < domain_.size(); ++i) choices[i] = domain_[i].isRange() ? 0 : point[i];
  for (std::size_t dimension = 0; dimension < domain_.size() && aims_.size() < kMostAims; ++dimension) {
    if (!domain_[dimension].isRange()) continue;
    const Line line = lineOf(point, dimension);
    std::set<Line>& aimed = aimedAt_[{probe, {dimension, choices}}];
    if (aimed.size() >= mostLines || !aimed.insert(line).second) continue;
    for (const Measure measure :
         divides ? std::vector{Measure::Multiple} : std::vector{Measure::Least, Measure::Greatest}) {
      // On either side of the inputs at which the two are equal.
      for (const double level : {-0.5, 0.5}) {
        aimsOn_[line].push_back(aims_.size());
        Aim& aim =
            aims_.emplace_back(Aim{probe, measure, level, divides ? peaks.dividend() / peaks.divisor() + 1 : 0, line});
        for (const Point& known : lines_[line]) addSample(aim, known[dimension], runs_[known]);
      }
    }
  }
}

void Edges::addSample(Aim& aim, std::int64_t index, const Readings& readings) const {
  const auto reading = readings.find(aim.probe);
  if (reading == readings.end() || (aim.samples.size() >= kMostSamples && aim.asked != aim.pointAt(index))) return;
  const Peaks& peaks = reading->second.peaks;
  aim.samples[index] = aim.measureOf(peaks) - aim.level;
  unsigned changes = 0;
  std::optional<std::int64_t> edge;
  for (auto next = aim.samples.begin(), own = next++; next != aim.samples.end(); own = next++) {
    if ((own->second < 0) == (next->second < 0)) continue;
    ++changes;
    if (!edge && next->first == own->first + 1) edge = next->first;
  }
  aim.isMonotonic = changes <= 1;
  aim.edge = edge;
  const auto [least, most] = std::pair(*aim.samples.begin(), *aim.samples.rbegin());
  if (aim.measure == Measure::Multiple && most.second > least.second) {
    const double slope = (most.second - least.second) / static_cast<double>(most.first - least.first);
    const double period = static_cast<double>(peaks.divisor()) / slope;
    const Dimension& dimension = domain_[aim.line.first];
    aim.period =
        period < static_cast<double>(dimension.count) ? std::llround(period * static_cast<double>(dimension.step)) : 0;
  }
}

std::optional<Candidate> Edges::approach(const Aim& aim, const std::vector<std::int64_t>& periods,
                                         const std::function<bool(const Point&)>& isTried) const {
  const Dimension& dimension = domain_[aim.line.first];
  std::optional<Candidate> found;
  const auto offer = [&](unsigned rank, double index) {
    if (!found && index >= 0 && index < static_cast<double>(dimension.count) &&
        !isTried(aim.pointAt(static_cast<std::int64_t>(index))))
      found = {rank, aim.pointAt(static_cast<std::int64_t>(index))};
  };
  // The side on which the two are equal comes first.
  const auto offerZero = [&](unsigned rank, const Measured& a, const Measured& b) {
    const double zero = zeroOf(a, b);
    const bool equalsAbove = (b.second > a.second) == (aim.level < 0);
    offer(rank, equalsAbove ? std::ceil(zero) : std::floor(zero));
    offer(rank, equalsAbove ? std::ceil(zero) - 1 : std::floor(zero) + 1);
  };
  const std::vector<Measured> all(aim.samples.begin(), aim.samples.end());
  if (all.size() == 1) offer(0, all[0].first + 1), offer(0, all[0].first - 1);

  for (std::size_t i = 0; i + 1 < all.size() && aim.tries < kMostTries / 4; ++i) {
    const auto agrees = [&](std::size_t third) {
      return third < all.size() && std::abs(onLine(all[i], all[i + 1], all[third].first) - all[third].second) < 0.5;
    };
    const bool isStraight = agrees(i + 2) || (all.size() == 2 && all[1].first == all[0].first + 1);
    if (all[i].second != all[i + 1].second && isStraight) offerZero(0, all[i], all[i + 1]);
  }
  if (const auto low = std::ranges::adjacent_find(all, straddles); low != all.end()) {
    const auto [begin, end] = std::pair(low->first, std::next(low)->first);
    const double guess = aim.tries % 2 == 0 ? zeroOf(*low, *std::next(low)) : (begin + end) / 2;
    // A step mostly lies at the end of a tile.
    for (auto period = periods.rbegin(); period != periods.rend(); ++period) {
      const std::int64_t value = dimension.valueAt(std::llround(guess)) + *period / 2;
      const auto near = static_cast<double>(dimension.indexOf(value - value % *period));
      for (const double index : {near, near + 1}) {
        if (index > begin && index < end) offer(1, index);
      }
    }
    offer(1, std::clamp(std::round(guess), begin + 1, end - 1));
  } else if (all.size() > 1 && aim.tries < 3) {
    const bool rises = std::abs(all.back().second) < std::abs(all.front().second);
    if (all.front().second != all.back().second && rises) offerZero(1, all.front(), all.back());
    // It may go up in steps that are wider than this line has been looked along.
    if (all.front().second == all.back().second && lines_.at(aim.line).size() < 4)
      offer(1, std::min(16 * all.back().first + 5, static_cast<double>(dimension.count - 1)));
  }
  return found;
}

std::int64_t Edges::roundValueOf(const Aim& aim) const {
  const Dimension& dimension = domain_[aim.line.first];
  const std::int64_t edge = aim.edge.value_or(0);
  return std::ranges::max(
      {dimension.valueAt(edge), dimension.valueAt(edge - 1), dimension.valueAt(edge + 1), dimension.valueAt(edge - 2)},
      {}, [](std::int64_t value) { return value > 0 ? std::countr_zero<std::uint64_t>(value) : 0; });
}

std::vector<std::int64_t> Edges::values(std::size_t dimension) const {
  std::set<std::int64_t> all;
  for (const Aim& aim : aims_) {
    if (aim.edge && aim.line.first == dimension) all.insert(roundValueOf(aim));
  }
  return {all.begin(), all.end()};
}

std::vector<std::int64_t> Edges::periods(std::size_t dimension) const {
  std::set<std::int64_t> all;
  for (const Aim& aim : aims_) {
    if (!aim.edge || aim.line.first != dimension) continue;
    const std::int64_t period = aim.measure == Measure::Multiple ? aim.period : aim.isMonotonic ? 0 : roundValueOf(aim);
    if (period > domain_[dimension].step) all.insert(period);
  }
  return {all.begin(), all.end()};
}

// A bug often needs two things at once: a second tile and a full one, or a fast path and a remainder.
void Edges::addGuesses(const Aim& aim, const std::vector<std::int64_t>& periods, std::vector<Candidate>& all) const {
  const Dimension& dimension = domain_[aim.line.first];
  const std::int64_t value = roundValueOf(aim);
  const auto around = [&](unsigned rank, std::int64_t middle) {
    const std::int64_t index = dimension.indexOf(middle);
    for (const std::int64_t near : {index, index + 1, index - 1}) {
      if (dimension.holds(near)) all.push_back({rank, aim.pointAt(near)});
    }
  };
  around(0, value);
  // A range with a step may hold few multiples.
  for (std::int64_t index = 0; dimension.step > 1 && index < std::min({aim.period, dimension.count, kLongestWalk});
       ++index) {
    if (dimension.valueAt(index) % aim.period == 0) all.push_back({0, aim.pointAt(index)});
  }
  if (value < 4) return;
  if (aim.measure == Measure::Multiple || !aim.isMonotonic) {
    around(1, 2 * value);
    around(2, 3 * value);
    return;
  }
  for (const std::int64_t period : periods) {
    if (period == value) continue;
    around(1, (value / period + 1) * period);
    if (period < value) around(2, (value - 1) / period * period);
  }
}

std::vector<Candidate> Edges::candidates(const std::function<bool(const Point&)>& isTried) {
  std::vector<std::vector<std::int64_t>> known;
  known.reserve(domain_.size());
  for (std::size_t dimension = 0; dimension < domain_.size(); ++dimension) known.push_back(periods(dimension));
  std::vector<Candidate> all;
  for (Aim& aim : aims_) {
    // One that has been met only once may yet vary.
    const bool isFixed = !varying_.contains(aim.probe) && meetings_[aim.probe] > 1;
    if (isFixed || ofOthers_.contains(aim.probe)) continue;
    if (aim.asked && isTried(*aim.asked)) ++aim.tries;
    aim.asked.reset();
    if (aim.edge) {
      addGuesses(aim, known[aim.line.first], all);
    } else if (std::optional<Candidate> next =
                   aim.tries < kMostTries ? approach(aim, known[aim.line.first], isTried) : std::nullopt) {
      aim.asked = next->point;
      all.push_back(std::move(*next));
    }
  }
  std::erase_if(all, [&](const Candidate& candidate) { return isTried(candidate.point); });
  return all;
}

}  // namespace heddle
