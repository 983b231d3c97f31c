#include "process/drawn_sizes.h"

#include "base/refusal.h"

namespace heddle {

std::size_t DrawnSizes::dimensionOf(const adapter::Size& size) {
  if (size.least > size.most) throw BadInput("a size's least value is greater than its greatest");
  const std::string name = std::to_string(size.place);
  const std::size_t index = std::ranges::find(domain_, name, &Dimension::name) - domain_.begin();
  if (index == domain_.size()) {
    domain_.push_back(Dimension::parse(fmt::format("{}={}..{}", name, size.least, size.most)));
    point_.push_back(0);
    chooser_.reset();
  }
  return index;
}

InputChooser& DrawnSizes::chooser() {
  constexpr std::uint64_t kUsualCases = 100;
  if (!chooser_)
    chooser_ =
        std::make_unique<InputChooser>(domain_, kUsualCases, values_.empty() ? 0 : values_.begin()->first.second);
  return *chooser_;
}

std::int64_t DrawnSizes::draw(const adapter::Size& size, std::uint64_t draw) {
  const std::size_t dimension = dimensionOf(size);
  // Its range may depend on an earlier size.
  const auto within = [&](std::int64_t value) { return std::clamp(value, size.least, size.most); };
  if (const auto known = values_.find({size.place, draw}); known != values_.end()) return within(known->second);
  if (drawn_.contains(dimension)) {
    drawn_.clear();
    point_ = chooser().next();
  }
  drawn_.insert(dimension);
  isNew_ = true;
  const Dimension& own = domain_[dimension];
  const std::int64_t value = within(own.valueAt(point_[dimension]));
  // It learns of a range as it is met, so one that depends on another must be given room.
  if (size.most > own.valueAt(own.count - 1)) {
    domain_[dimension].count = size.most - own.least + 1;
    chooser_.reset();
  }
  return values_[{size.place, draw}] = value;
}

void DrawnSizes::learn(const RunResult& result) {
  isNew_ = false;
  chooser().learn(point_, result.observations.readings, result.counts);
}

std::vector<std::pair<std::int64_t, std::uint64_t>> DrawnSizes::smaller(const adapter::Size& size, std::int64_t value,
                                                                        std::uint64_t lastStride) {
  const std::size_t dimension = dimensionOf(size);
  Point point = point_;
  point[dimension] = std::max<std::int64_t>(0, domain_[dimension].indexOf(value));
  std::vector<std::pair<std::int64_t, std::uint64_t>> all;
  for (const InputChooser::Step& step :
       chooser().stepsFrom(point, {{point, dimension, static_cast<std::int64_t>(lastStride)}})) {
    const std::int64_t other = domain_[dimension].valueAt(step.point[dimension]);
    if (other >= size.least && other < value &&
        std::ranges::count(all, other, [](const auto& one) { return one.first; }) == 0)
      all.emplace_back(other, step.stride);
  }
  return all;
}

}  // namespace heddle
