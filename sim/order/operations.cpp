#include "order/operations.h"

#include <algorithm>

#include "base/refusal.h"

namespace heddle {

void Operations::begin(std::shared_ptr<Operation> operation) {
  operation->serial = firstSerial_ + unsettled_.size();
  operation->start = takeChunk(*operation, kNoBlock);
  close(operation->start, next_);
  unsettled_.push_back(std::move(operation));
}

bool Operations::allPrecede(const Clock& streams, const Operation* except) const {
  constexpr std::size_t kFew = 64;
  return unsettled_.size() <= kFew && std::ranges::all_of(unsettled_, [&](const auto& operation) {
           return operation.get() == except || (operation->ended && operation->precedes(streams));
         });
}

void Operations::raiseFloor(Time floor) {
  floor_ = std::max(floor_, floor);
  chunks_.forgetBefore(floor_ / kChunk);
}

void Operations::noteWait(Wait wait) {
  constexpr std::size_t kKept = 16;
  if (waits_.size() == kKept) waits_.pop_front();
  waits_.push_back(std::move(wait));
}

void Operations::restartTime() {
  std::deque<Wait> kept = std::move(waits_);
  *this = {};
  waits_ = std::move(kept);
}

Time Operations::takeChunks(Operation& operation, std::uint32_t block, std::uint32_t count, std::uint8_t closed) {
  if (next_ + std::uint64_t{count} * kChunk >= kPending - kChunk) {
    refuse("the program passed 2^30 barriers, fences and blocks without the host waiting for the device");
  }
  chunks_.add(next_ / kChunk, {operation.serial, block, closed, 0}, count);
  operation.lastChunk = next_ + (count - 1) * kChunk;
  return std::exchange(next_, next_ + count * kChunk);
}

Distance Operations::distance(Stamp a, Stamp b) const {
  if (timeOf(a) != timeOf(b)) {
    const Chunk ofA = chunkAt(timeOf(a));
    const Chunk ofB = chunkAt(timeOf(b));
    if (ofA.operation != ofB.operation) return Distance::Device;
    if (ofA.block != ofB.block) return Distance::Launch;
  }
  if (threadOf(a) == threadOf(b)) return Distance::Thread;
  return threadOf(a) / kWarpSize == threadOf(b) / kWarpSize ? Distance::Warp : Distance::Block;
}

}  // namespace heddle
