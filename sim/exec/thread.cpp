#include "exec/thread.h"

#include <algorithm>
#include <cstring>
#include <vector>

#include "exec/pointers.h"

namespace heddle {
namespace {

std::int64_t positionOf(const Thread& thread) {
  return thread.state == ThreadState::Fresh || thread.site == nullptr ? -1 : std::int64_t{thread.site->position};
}

std::vector<std::int64_t> positionsFromKernel(const Thread& thread) {
  std::vector<std::int64_t> positions{positionOf(thread)};
  for (const CallFrame* frame = thread.calls; frame != nullptr; frame = frame->caller) {
    positions.push_back(frame->site->position);
  }
  std::reverse(positions.begin(), positions.end());
  return positions;
}

}  // namespace

bool Polling::isStale() const {
  return std::any_of(reads.begin(), reads.begin() + std::min(count, kCapacity),
                     [](const Read& read) { return std::memcmp(read.bytes, &read.value, read.size) != 0; });
}

const Local* Thread::localAt(Address pointer) const {
  const LocalPointer parts{pointer};
  return parts.index() < locals.size() && locals[parts.index()].pointer == parts.start() ? &locals[parts.index()]
                                                                                         : nullptr;
}

int comparePositions(const Thread& a, const Thread& b) {
  const auto order = a.callPath() == b.callPath() ? positionOf(a) <=> positionOf(b)
                                                  : positionsFromKernel(a) <=> positionsFromKernel(b);
  return static_cast<int>(std::is_gt(order)) - static_cast<int>(std::is_lt(order));
}

}  // namespace heddle
