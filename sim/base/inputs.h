// The inputs that a search varies, and their order from the smallest.
#pragma once
#include <span>

#include "heddle/report.h"

namespace heddle {

// One name and its values, in rising order: a range of whole numbers, or a list of words.
struct Dimension {
  // From NAME=LOW..HIGH, NAME=LOW..HIGH:STEP or NAME=A,B,C. Throws BadInput.
  static Dimension parse(const std::string& text);

  bool isRange() const { return words.empty(); }
  std::string wordAt(std::int64_t index) const;
  // These two are of a range. The index is that of the first value that is no less, and may lie outside it.
  std::int64_t valueAt(std::int64_t index) const { return least + index * step; }
  std::int64_t indexOf(std::int64_t value) const;
  bool holds(std::int64_t index) const { return index >= 0 && index < count; }

  std::string name;
  std::int64_t least = 0;
  std::int64_t step = 1;
  std::int64_t count = 0;
  std::vector<std::string> words;
};

// An input, as an index into each dimension. Of two, the smaller is that with the smaller first index, and so on.
using Point = std::vector<std::int64_t>;

struct Domain : std::vector<Dimension> {
  Domain() = default;
  // From the values of --vary. Throws BadInput.
  explicit Domain(std::span<const std::string> texts);

  Inputs inputsAt(const Point& point) const;
  // Null if it is none of this domain's.
  std::optional<Point> pointOf(const Inputs& inputs) const;
  // How many points there are. It is null from 2^63.
  std::optional<std::uint64_t> volume() const;
  // A point's place in their order, if there is a volume, and the way back.
  std::uint64_t numberOf(const Point& point) const;
  Point pointNumbered(std::uint64_t number) const;
};

// The same order as that of points.
bool isSmaller(const Inputs& a, const Inputs& b);
// Of two lists in that order.
void addInputs(std::vector<Inputs>& all, const std::vector<Inputs>& more);
// Such as "n=384 block=64".
std::string describeInputs(const Inputs& inputs);
// With each value in the place of its {NAME}.
std::vector<std::string> withInputs(std::vector<std::string> arguments, const Inputs& inputs);
// Throws BadInput if a name has no place among the arguments.
void requirePlaces(const Domain& domain, const std::vector<std::string>& arguments);

}  // namespace heddle
