// Operations that one operation starts: what a kernel launches, and the body of a conditional node.
#pragma once
#include "devices/device.h"

namespace heddle {

// Its head is the running operation. From outside, each member counts as a part of that.
class Family {
 public:
  explicit Family(Device& device) : agents_(device.agents()), head_(agents_.running()) {}

  // What every member follows.
  Clock start() const {
    Clock after = head_.after;
    after.raise(mark_, 1);
    return after;
  }

  // Runs a member, and returns a clock that follows it too. It also follows what is `known` of single threads.
  Clock run(const char* what, Clock after, const std::function<void()>& work, const HostStack* issuedAt = nullptr,
            const Knowledge& known = {}) {
    const std::uint32_t id = agents_.streams().newId();
    after.raise(id, 1);
    agents_.runNested({.what = what,
                       .issuedAt = issuedAt != nullptr ? *issuedAt : head_.issuedAt,
                       .stream = head_.stream,
                       .sequence = head_.sequence,
                       .after = after,
                       .family = mark_,
                       .member = id,
                       .number = head_.number,
                       .known = known},
                      work);
    return after;
  }

 private:
  Agents& agents_;
  const Operation& head_;
  const std::uint32_t mark_ = agents_.streams().newId();
};

}  // namespace heddle
