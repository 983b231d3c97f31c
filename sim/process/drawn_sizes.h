// The sizes that a property draws. Each place in its code is a dimension, which is known once it has been drawn from.
#pragma once
#include <memory>

#include "heddle/heddle.h"
#include "search/input_chooser.h"
#include "search/run.h"

namespace heddle {

class DrawnSizes {
 public:
  // As the adapter's functions.
  std::int64_t draw(const adapter::Size& size, std::uint64_t draw);
  std::vector<std::pair<std::int64_t, std::uint64_t>> smaller(const adapter::Size& size, std::int64_t value,
                                                              std::uint64_t lastStride);

  // Whether the sizes of the case that is running have all been drawn anew, so that a run says something of them.
  bool wantsToLearn() const { return isNew_; }
  void learn(const RunResult& result);

 private:
  std::size_t dimensionOf(const adapter::Size& size);
  InputChooser& chooser();

  Domain domain_;
  std::unique_ptr<InputChooser> chooser_;
  Point point_;
  std::set<std::size_t> drawn_;  // in this case
  bool isNew_ = false;
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::int64_t> values_;  // by place and draw
};

}  // namespace heddle
