// Finds the edges of a program's behaviour: the neighbouring inputs between which a comparison comes out the other way,
// a quotient goes up, or an access leaves its object.
//
// Most of what a program compares is a straight line in each of its sizes, at least in stretches. So two runs say where
// a difference will be zero, and a third shows whether it is. What goes up in steps is closed in on from both sides.
#pragma once
#include <functional>
#include <set>

#include "base/inputs.h"
#include "check/observations.h"

namespace heddle {

// An input that may be worth a run. A lower rank is likelier to be.
struct Candidate {
  unsigned rank;
  Point point;
};

class Edges {
 public:
  explicit Edges(const Domain& domain) : domain_(domain) {}

  // With `isBase`, it also looks along the lines through this point for edges that it has met elsewhere.
  void learn(const Point& point, const Readings& readings, bool isBase);
  // Looks along the lines through a point that it has learnt, for all that it has met there.
  void lookAround(const Point& point);
  // It leaves the probes that it has seen so far to others, but for this part of them.
  void keepShare(std::uint64_t index, std::uint64_t count);

  std::vector<Candidate> candidates(const std::function<bool(const Point&)>& isTried);

  // These two are values of a range, in rising order. The first are round numbers at which an edge lies.
  std::vector<std::int64_t> values(std::size_t dimension) const;
  // The distances at which edges come again.
  std::vector<std::int64_t> periods(std::size_t dimension) const;

 private:
  enum class Measure : std::uint8_t { Least, Greatest, Multiple };
  // The points that differ only in one dimension, whose index is 0 here.
  using Line = std::pair<std::size_t, Point>;

  // One edge that is being looked for on one line: where a measure of a probe passes a level.
  struct Aim {
    double measureOf(const Peaks& peaks) const;
    Point pointAt(std::int64_t index) const;

    std::uint64_t probe;
    Measure measure;
    double level;
    std::int64_t multiple;  // of the divisor
    Line line;
    std::map<std::int64_t, double> samples{};  // the measure less the level, by index
    std::optional<Point> asked{};
    unsigned tries = 0;
    std::optional<std::int64_t> edge{};  // the first index beyond it
    std::int64_t period = 0;
    bool isMonotonic = true;
  };

  static Line lineOf(Point point, std::size_t dimension);
  void aimFrom(const Point& point, std::uint64_t probe, const Reading& reading, std::size_t mostLines);
  void addSample(Aim& aim, std::int64_t index, const Readings& readings) const;
  std::optional<Candidate> approach(const Aim& aim, const std::vector<std::int64_t>& periods,
                                    const std::function<bool(const Point&)>& isTried) const;
  void addGuesses(const Aim& aim, const std::vector<std::int64_t>& periods, std::vector<Candidate>& all) const;
  std::int64_t roundValueOf(const Aim& aim) const;

  const Domain& domain_;
  std::map<Point, Readings> runs_;
  std::map<Line, std::vector<Point>> lines_;
  std::map<std::uint64_t, Peaks> first_;  // of each probe
  std::map<std::uint64_t, unsigned> meetings_;
  std::set<std::uint64_t> varying_;
  std::set<std::uint64_t> ofOthers_;
  std::vector<Aim> aims_;
  std::map<Line, std::vector<std::size_t>> aimsOn_;
  // By probe, and by the line with only its lists' indices.
  std::map<std::pair<std::uint64_t, Line>, std::set<Line>> aimedAt_;
};

}  // namespace heddle
