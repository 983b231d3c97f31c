// The buffers that the host shares with the device, while its plain accesses to them need no check but of their bounds:
// the device has nothing to do, and there is only one thread. Any call of CUDA ends that.
#pragma once
#include <algorithm>
#include <array>
#include <utility>

#include "base/addresses.h"

namespace heddle {

class IdleBuffers {
 public:
  struct Buffer {
    Range range{};    // as the host has it
    Range written{};  // by writes that have each gone on from the last, and that the shadow has yet to hear of
    bool isSet = false;
  };

  // The caller need not have the baton.
  bool admit(Range access, bool writes) {
    if (thread_ != __builtin_thread_pointer()) return false;
    for (Buffer& buffer : buffers_) {
      if (access.begin - buffer.range.begin >= buffer.range.size || access.size > buffer.range.end() - access.begin)
        continue;
      if (!writes || buffer.isSet) return true;
      if (access.begin - buffer.written.begin > buffer.written.size) return false;
      buffer.written.size = std::max(buffer.written.size, access.end() - buffer.written.begin);
      return true;
    }
    return false;
  }

  // Returns the one that it takes the place of.
  Buffer add(const Buffer& buffer) {
    thread_ = __builtin_thread_pointer();
    auto* same = std::ranges::find(buffers_, buffer.range, &Buffer::range);
    return std::exchange(same != buffers_.end() ? *same : buffers_[next_++ % buffers_.size()], buffer);
  }

  template <class Visit>
  void clear(Visit visit) {
    if (std::exchange(thread_, nullptr) == nullptr) return;
    for (Buffer& buffer : buffers_) visit(std::exchange(buffer, {}));
    next_ = 0;
  }

 private:
  const void* thread_ = nullptr;
  std::array<Buffer, 8> buffers_{};
  unsigned next_ = 0;
};

}  // namespace heddle
