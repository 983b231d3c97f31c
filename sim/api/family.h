// Operations that one operation starts: what a kernel launches, and the body of a conditional node.
#pragma once
#include "engine/device.h"

namespace heddle {

// Its head is the running operation. From outside, each member counts as a part of that.
class Family {
 public:
  explicit Family(Device& device) : streams_(device.streams()), head_(streams_.running()) {}

  // What every member follows.
  Clock start() const {
    Clock after = head_.after;
    after.raise(mark_, 1);
    return after;
  }

  // Runs a member, and returns a clock that follows it too.
  Clock run(const char* what, Clock after, const std::function<void()>& work, const HostStack* issuedAt = nullptr) {
    const std::uint32_t id = streams_.newId();
    after.raise(id, 1);
    streams_.runNested(
        {what, issuedAt != nullptr ? *issuedAt : head_.issuedAt, head_.stream, head_.sequence, after, mark_, id}, work);
    return after;
  }

 private:
  Streams& streams_;
  const Operation& head_;
  const std::uint32_t mark_ = streams_.newId();
};

}  // namespace heddle
