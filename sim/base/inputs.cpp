#include "base/inputs.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <sstream>

#include "base/refusal.h"
#include "base/words.h"

namespace heddle {
namespace {

// Numbers come first, by their values.
bool isSmallerWord(const std::string& a, const std::string& b) {
  const auto rankOf = [](const std::string& word) {
    const std::optional<double> number = numberIn<double>(word);
    const bool isNumber = number && *number == *number;
    return std::tuple<bool, double, const std::string&>{!isNumber, isNumber ? *number : 0, word};
  };
  return rankOf(a) < rankOf(b);
}

}  // namespace

Dimension Dimension::parse(const std::string& text) {
  constexpr std::int64_t kLargest = std::int64_t{1} << 40;
  const auto bad = [&](std::string_view why) { return BadInput(fmt::format("cannot vary '{}': {}", text, why)); };
  const std::size_t equals = text.find('=');
  Dimension made{.name = text.substr(0, equals)};
  if (equals == std::string::npos || made.name.empty() ||
      !std::ranges::all_of(made.name, [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; }))
    throw bad("write NAME=LOW..HIGH or NAME=A,B,C, with a name of letters, digits and underscores");
  const std::string values = text.substr(equals + 1);
  const std::size_t dots = values.find("..");
  if (dots != std::string::npos && values.find_first_of(",/") == std::string::npos) {
    const std::size_t colon = std::min(values.find(':', dots), values.size());
    const auto least = numberIn<std::int64_t>(values.substr(0, dots));
    const auto most = numberIn<std::int64_t>(values.substr(dots + 2, colon - dots - 2));
    const auto step = colon != values.size() ? numberIn<std::int64_t>(values.substr(colon + 1)) : 1;
    if (!least || !most || !step || *least <= -kLargest || *most >= kLargest || *step >= kLargest)
      throw bad("the ends and the step of a range are whole numbers below 2^40");
    if (*least > *most || *step < 1) throw bad("a range goes upwards");
    std::tie(made.least, made.step, made.count) = std::tuple(*least, *step, (*most - *least) / *step + 1);
    return made;
  }
  std::istringstream list(values + ',');
  for (std::string word; std::getline(list, word, ',');) made.words.push_back(word);
  if (std::ranges::count(made.words, "") != 0) throw bad("one of its values is empty");
  std::ranges::sort(made.words, isSmallerWord);
  made.words.erase(std::unique(made.words.begin(), made.words.end()), made.words.end());
  made.count = std::ssize(made.words);
  return made;
}

std::string Dimension::wordAt(std::int64_t index) const {
  return isRange() ? std::to_string(valueAt(index)) : words.at(index);
}

std::int64_t Dimension::indexOf(std::int64_t value) const {
  return value >= least ? (value - least + step - 1) / step : -1;
}

Domain::Domain(std::span<const std::string> texts) {
  for (const std::string& text : texts) {
    Dimension dimension = Dimension::parse(text);
    if (std::ranges::count(*this, dimension.name, &Dimension::name) != 0)
      throw BadInput(fmt::format("'{}' is varied twice", dimension.name));
    push_back(std::move(dimension));
  }
}

Inputs Domain::inputsAt(const Point& point) const {
  Inputs inputs;
  for (std::size_t i = 0; i < size(); ++i) inputs.emplace_back(at(i).name, at(i).wordAt(point[i]));
  return inputs;
}

std::optional<Point> Domain::pointOf(const Inputs& inputs) const {
  if (inputs.size() != size()) return std::nullopt;
  Point point;
  for (const Dimension& dimension : *this) {
    const std::string& word = inputs[point.size()].second;
    point.push_back(dimension.isRange() ? dimension.indexOf(std::clamp<std::int64_t>(
                                              numberIn<std::int64_t>(word).value_or(0), INT64_MIN / 2, INT64_MAX / 2))
                                        : std::ranges::find(dimension.words, word) - dimension.words.begin());
    if (!dimension.holds(point.back())) return std::nullopt;
  }
  return inputsAt(point) == inputs ? std::optional(point) : std::nullopt;
}

std::optional<std::uint64_t> Domain::volume() const {
  std::int64_t product = 1;
  for (const Dimension& dimension : *this) {
    if (__builtin_mul_overflow(product, dimension.count, &product)) return std::nullopt;
  }
  return product;
}

std::uint64_t Domain::numberOf(const Point& point) const {
  std::uint64_t number = 0;
  for (std::size_t i = 0; i < size(); ++i) number = number * at(i).count + point[i];
  return number;
}

Point Domain::pointNumbered(std::uint64_t number) const {
  Point point(size());
  for (std::size_t i = size(); i-- != 0; number /= at(i).count)
    point[i] = static_cast<std::int64_t>(number % at(i).count);
  return point;
}

bool isSmaller(const Inputs& a, const Inputs& b) {
  return std::ranges::lexicographical_compare(a, b, [](const auto& one, const auto& other) {
    return one.first != other.first ? one.first < other.first : isSmallerWord(one.second, other.second);
  });
}

void addInputs(std::vector<Inputs>& all, const std::vector<Inputs>& more) {
  for (const Inputs& inputs : more) {
    const auto place = std::ranges::lower_bound(all, inputs, isSmaller);
    if (place == all.end() || *place != inputs) all.insert(place, inputs);
  }
}

std::string describeInputs(const Inputs& inputs) {
  std::vector<std::string> parts;
  for (const auto& [name, value] : inputs) parts.push_back(name + '=' + quoteWord(value));
  return fmt::format("{}", fmt::join(parts, " "));
}

std::vector<std::string> withInputs(std::vector<std::string> arguments, const Inputs& inputs) {
  for (std::string& argument : arguments) {
    for (std::size_t at = 0; (at = argument.find('{', at)) != std::string::npos;) {
      const auto named = std::ranges::find_if(inputs, [&](const auto& one) {
        return std::string_view(argument).substr(at + 1).starts_with(one.first + '}');
      });
      if (named != inputs.end()) argument.replace(at, named->first.size() + 2, named->second);
      at += named != inputs.end() ? named->second.size() : 1;
    }
  }
  return arguments;
}

void requirePlaces(const Domain& domain, const std::vector<std::string>& arguments) {
  for (const Dimension& dimension : domain) {
    if (withInputs(arguments, {{dimension.name, ""}}) == arguments)
      throw BadInput(fmt::format("'{0}' is varied, but no argument of the program holds {{{0}}}", dimension.name));
  }
}

}  // namespace heddle
