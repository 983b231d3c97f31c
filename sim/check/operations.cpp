#include "check/operations.h"

#include <algorithm>

#include "report/refusal.h"

namespace heddle {

void Operations::begin(std::shared_ptr<Operation> operation) {
  operation->start = takeChunk(0);
  current_ = operation.get();
  followed_ = {};
  unsettled_.push_back(std::move(operation));
}

void Operations::raiseFloor(Time floor) {
  floor_ = std::max(floor_, floor);
  for (; firstChunk_ < floor_ / kChunk; ++firstChunk_) chunks_.pop_front();
}

void Operations::restart() { *this = Operations(); }

Time Operations::takeChunk(std::uint32_t block) {
  if (next_ >= kPending - 2 * kChunk) {
    refuse("the program passed 2^30 barriers, fences and blocks without the host waiting for the device");
  }
  chunks_.push_back({block, 0});
  return std::exchange(next_, next_ + kChunk);
}

bool Operations::findFollowed(Time time) const {
  const auto next = std::ranges::upper_bound(unsettled_, time, {}, &Operation::start);
  const Operation& operation = *next[-1];
  if (!operation.precedes(current_->after)) return false;
  followed_ = {{{operation.start, (*next)->start - operation.start}, followed_[0]}};
  return true;
}

const Operation& Operations::earlierAt(Time time) const {
  return **std::prev(std::ranges::upper_bound(unsettled_, time, {}, &Operation::start));
}

}  // namespace heddle
