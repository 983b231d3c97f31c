#include "search/input_chooser.h"

#include <bit>

namespace heddle {
namespace {

constexpr std::int64_t kFirstFew = 4;

// About the logarithm of what its run costs.
std::pair<unsigned, const Point&> sizeOfPoint(const Point& point) {
  unsigned bits = 0;
  for (const std::int64_t index : point) bits += std::bit_width<std::uint64_t>(index);
  return {bits, point};
}

std::vector<std::uint64_t> featuresOf(const Readings& readings, const std::map<std::string, FileCounts>& counts) {
  std::vector<std::uint64_t> all;
  const auto nearZero = [](std::int64_t value) {
    return static_cast<std::uint64_t>(std::clamp<std::int64_t>(value, -2, 2));
  };
  for (const auto& [probe, reading] : readings) {
    const Peaks& peaks = reading.peaks;
    if (reading.kind == ProbeKind::Difference) {
      all.push_back(mix(mix(probe, nearZero(peaks.leastDifference())), nearZero(peaks.greatestDifference())));
    } else if (const std::int64_t divisor = peaks.divisor(); divisor > 0) {
      const std::int64_t rest = peaks.dividend() % divisor;
      all.push_back(
          mix(mix(probe, nearZero(peaks.dividend() / divisor)), nearZero(2 * rest < divisor ? rest : rest - divisor)));
    }
  }
  // By no file's name, which has the machine's folders in it.
  for (const auto& [file, own] : counts) {
    for (const auto& [way, count] : own.branches) {
      if (count != 0) all.push_back(mix(mix(way[0], way[1]), way[2]));
    }
  }
  return all;
}

}  // namespace

InputChooser::InputChooser(Domain domain, std::uint64_t budget, std::uint64_t seed, Shard shard)
    : domain_(std::move(domain)), budget_(budget), shard_(shard), random_(mix(seed, shard.index)) {
  buildLadder();
}

// Each rung is about eight times the last, and no two dimensions have the same index on one.
void InputChooser::buildLadder() {
  constexpr std::int64_t kMostRungsForLists = 16;
  std::int64_t rungs = 1;
  std::int64_t longestList = 1;
  for (const Dimension& dimension : domain_) {
    if (dimension.isRange())
      rungs = std::max<std::int64_t>(rungs, (std::bit_width<std::uint64_t>(dimension.count) + 1) / 3);
    longestList = std::max(longestList, std::ssize(dimension.words));
  }
  rungs = std::max(rungs, std::min(longestList - 1, kMostRungsForLists));
  const Point least(domain_.size(), 0);
  ladder_.push_back(least);
  for (std::size_t i = 0; i < domain_.size(); ++i) {
    if (!domain_[i].isRange() || domain_[i].count == 1) continue;
    ladder_.emplace_back(least)[i] = 1;
  }
  for (std::int64_t rung = 1; rung <= rungs; ++rung) {
    Point& point = ladder_.emplace_back();
    for (const Dimension& dimension : domain_) {
      const std::int64_t last = dimension.count - 1;
      const std::int64_t unit = std::int64_t{1} << (std::bit_width<std::uint64_t>(last) * rung / rungs);
      const std::int64_t index =
          rung == rungs ? last : unit / 2 + static_cast<std::int64_t>(random_.next() % (unit / 2 + 1));
      point.push_back(dimension.isRange() ? std::min(index, last)
                                          : (rung + std::ssize(point) * (rung / dimension.count)) % dimension.count);
    }
  }
  std::ranges::reverse(ladder_);
  betweenRungs_ = std::clamp<std::uint64_t>(budget_ / (2 * ladder_.size()), 1, 4);
}

void InputChooser::learn(const Point& point, const Readings& readings,
                         const std::map<std::string, FileCounts>& counts) {
  constexpr std::uint64_t kAlwaysLearnt = 1000;
  tried_.insert(point);
  const std::size_t known = features_.size();
  for (const std::uint64_t feature : featuresOf(readings, counts)) features_.insert(feature);
  const bool tells = features_.size() != known;
  if (tells || telling_.empty()) telling_.push_back(point);
  if (++learnt_ > kAlwaysLearnt && !tells && !aimed_.contains(point)) return;
  edges_.learn(
      point, readings,
      !aimed_.contains(point) && std::ranges::count(point, 1) + std::ranges::count(point, 0) != std::ssize(point));
  if (learnt_ == 1) edges_.keepShare(shard_.index, shard_.count);
  isStale_ = true;
}

void InputChooser::refresh() {
  if (!std::exchange(isStale_, false)) return;
  candidates_ = edges_.candidates([&](const Point& point) { return tried_.contains(point); });
  std::ranges::sort(candidates_, {}, [](const Candidate& one) { return std::pair(one.rank, sizeOfPoint(one.point)); });
  std::set<Point> seen;
  std::erase_if(candidates_, [&](const Candidate& one) { return !seen.insert(one.point).second; });
  values_.clear(), periods_.clear();
  for (std::size_t i = 0; i < domain_.size(); ++i)
    values_.push_back(edges_.values(i)), periods_.push_back(edges_.periods(i));
}

std::optional<Point> InputChooser::takeCandidate() {
  std::erase_if(candidates_, [&](const Candidate& one) { return tried_.contains(one.point); });
  if (candidates_.empty()) return std::nullopt;
  const unsigned rank = candidates_.front().rank;
  if (given_ > 16 && random_.oneIn(rank == 0 ? 8 : rank == 1 ? 4 : 2)) return std::nullopt;
  // So that many small ones do not keep a large one waiting.
  const std::size_t place =
      random_.oneIn(3) ? random_.below(std::ranges::count(candidates_, rank, &Candidate::rank)) : 0;
  return *aimed_.insert(candidates_[place].point).first;
}

std::int64_t InputChooser::logUniform(std::int64_t count) {
  const auto span =
      std::min<std::uint64_t>(count, std::uint64_t{2} << random_.below(std::bit_width<std::uint64_t>(count)));
  return static_cast<std::int64_t>(span / 2 + random_.next() % (span - span / 2));
}

std::int64_t InputChooser::oddIndex(std::size_t at) {
  const Dimension& dimension = domain_[at];
  const unsigned way = dimension.isRange() ? random_.below(8) : 0;
  if (way == 0) return static_cast<std::int64_t>(random_.next() % dimension.count);
  const std::int64_t index = logUniform(dimension.count);
  if (way <= 2) return index;
  std::int64_t value = std::max<std::int64_t>(dimension.valueAt(index), 1);
  if (way == 3) {
    value = static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(value));
  } else if (way <= 5 && !values_[at].empty() && domain_.size() > 1) {
    value = random_.pick(values_[at]);
  } else {
    const std::vector<std::int64_t>& units = way == 7 ? values_[at] : periods_[at];
    const std::int64_t unit = units.empty() ? kWarpSize : std::max<std::int64_t>(random_.pick(units), 1);
    value = (value / unit + 1) * unit;
  }
  return std::clamp<std::int64_t>(dimension.indexOf(value) + random_.pick(std::array{0, 0, 1, -1}), 0,
                                  dimension.count - 1);
}

std::optional<Point> InputChooser::firstUntried() {
  for (const std::uint64_t volume = domain_.volume().value_or(0); swept_ < volume; ++swept_) {
    Point point = domain_.pointNumbered(swept_);
    if (swept_ % shard_.count == shard_.index && !tried_.contains(point)) return point;
  }
  return std::nullopt;
}

Point InputChooser::improvise() {
  constexpr unsigned kTries = 8;
  const std::uint64_t volume = domain_.volume().value_or(UINT64_MAX);
  if (volume / shard_.count <= budget_)
    return firstUntried().value_or(domain_.pointNumbered((given_ + shard_.index) % volume));
  const auto base = [&] { return telling_.empty() ? Point(domain_.size(), 0) : random_.pick(telling_); };
  if (random_.below(5) < 2) return base();
  for (unsigned tries = 0; tries < kTries; ++tries) {
    Point point = base();
    const std::size_t surely = random_.below(domain_.size());
    for (std::size_t i = 0; i < domain_.size(); ++i) {
      if (i == surely || random_.oneIn(2)) point[i] = oddIndex(i);
    }
    if (!tried_.contains(point)) return point;
  }
  return firstUntried().value_or(base());
}

Point InputChooser::next() {
  refresh();
  while (!ladder_.empty() && tried_.contains(ladder_.back())) ladder_.pop_back();
  const bool climbs = !ladder_.empty() && (learnt_ < 2 || given_ % betweenRungs_ == 0);
  std::optional<Point> point = climbs ? std::nullopt : takeCandidate();
  if (!point) point = ladder_.empty() ? improvise() : ladder_.back();
  ++given_;
  return *tried_.insert(*point).first;
}

void InputChooser::addSteps(const Point& point, std::size_t at, std::vector<Step>& steps) const {
  constexpr std::size_t kMostPeriods = 6;
  constexpr std::size_t kMostEdges = 8;
  const Dimension& dimension = domain_[at];
  std::map<std::int64_t, std::int64_t> strides;  // by index
  const auto offer = [&](std::int64_t index, std::int64_t stride = 0) {
    if (index >= 0 && index < point[at]) strides[index] = std::max(strides[index], stride);
  };
  for (std::int64_t index = 0; index < (dimension.isRange() ? kFirstFew : point[at]); ++index) offer(index);
  if (dimension.isRange()) {
    const std::int64_t value = dimension.valueAt(point[at]);
    for (const std::int64_t divisor : {2, 3, 5}) {
      for (const std::int64_t off : {0, 1, -1}) {
        if ((value - off) % divisor == 0) offer(dimension.indexOf((value - off) / divisor + off));
      }
    }
    std::vector<std::int64_t> starts{dimension.least};
    std::ranges::copy_if(values_[at], std::back_inserter(starts), [&](std::int64_t edge) { return edge <= value; });
    if (starts.size() > kMostEdges) starts.erase(starts.begin() + 1, starts.end() - kMostEdges + 1);
    for (const std::int64_t start : starts) offer(dimension.indexOf(start)), offer(dimension.indexOf(start) + 1);
    for (const std::int64_t period : std::span(periods_[at]).first(std::min(kMostPeriods, periods_[at].size()))) {
      for (const std::int64_t start : starts) offer(dimension.indexOf(start + (value - start) % period));
      offer(dimension.indexOf(value - period), std::max<std::int64_t>(period / dimension.step, 1));
    }
    for (std::int64_t stride = 1; stride <= point[at]; stride *= 2) offer(point[at] - stride, stride);
  }
  for (const auto& [index, stride] : strides) steps.emplace_back(Step{point, at, stride}).point[at] = index;
}

std::vector<InputChooser::Step> InputChooser::stepsFrom(const Point& point, const std::optional<Step>& last) {
  constexpr std::size_t kMostAimed = 24;
  std::vector<Step> steps;
  if (last && last->stride != 0) {
    for (std::int64_t count = point[last->dimension] / last->stride; count != 0; count /= 2)
      steps.emplace_back(Step{point, last->dimension, last->stride}).point[last->dimension] -= count * last->stride;
  }
  edges_.lookAround(point);
  isStale_ = true;
  refresh();
  std::vector<Step> straight;
  for (std::size_t i = 0; i < domain_.size(); ++i) addSteps(point, i, straight);
  // With one size smaller, another may have to be larger.
  for (const Step& step : straight) {
    const std::int64_t index = step.point[step.dimension];
    if (step.dimension + 1 < domain_.size() && (index < kFirstFew || step.stride == 1)) edges_.lookAround(step.point);
  }
  const std::size_t before = steps.size();
  for (const auto& [rank, aimed] : candidates_) {
    if (aimed < point && rank < 2 && steps.size() < before + kMostAimed)
      steps.push_back({*aimed_.insert(aimed).first, 0, 0});
  }
  std::ranges::move(straight, std::back_inserter(steps));
  return steps;
}

std::vector<Point> InputChooser::neighboursOf(const Point& point) const {
  constexpr std::int64_t kMostOfList = 8;
  std::vector<Point> all;
  for (std::size_t i = 0; i < domain_.size(); ++i) {
    const Dimension& dimension = domain_[i];
    std::vector<std::int64_t> indices{point[i] - 1, point[i] + 1};
    for (std::int64_t other = 0; other < kMostOfList && !dimension.isRange(); ++other) indices.push_back(other);
    for (std::int64_t times = 2; times <= 3 && dimension.isRange(); ++times) {
      // After 385 come 769 and 1153.
      const std::int64_t value = dimension.valueAt(point[i]);
      const std::int64_t off = value % 2 == 0 || value < 4 ? 0 : (value + 2) % 4 - 2;
      indices.push_back(dimension.indexOf(times * (value - off) + off));
    }
    for (const std::int64_t index : indices) {
      if (dimension.holds(index)) all.emplace_back(point)[i] = index;
    }
  }
  return all;
}

}  // namespace heddle
