#include "exec/block.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "base/refusal.h"

namespace heddle {

Block::~Block() {
  if (stacks_ != nullptr) munmap(stacks_, stacksSize_);
}

void Block::reshape(const Dim& shape, std::size_t stackBytes) {
  const auto count = static_cast<std::uint32_t>(volume(shape));
  if (count * stackBytes > stacksSize_) {
    if (stacks_ != nullptr) munmap(stacks_, stacksSize_);
    stacksSize_ = count * stackBytes;
    void* memory =
        mmap(nullptr, stacksSize_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED) refuse("there is no address space left for the stacks of a block's threads");
    stacks_ = static_cast<char*>(memory);
    madvise(stacks_, stacksSize_, MADV_NOHUGEPAGE);
  }
  stackSize = stackBytes;
  threads.resize(count);
  warps.resize((count + kWarpSize - 1) / kWarpSize);
  queue_.resize(3 * std::size_t{count} + 1);
  for (std::uint32_t rank = 0; rank < count; ++rank) {
    Thread& thread = threads[rank];
    const Dim position = coordinates(rank, shape);
    std::copy(position.begin(), position.end(), thread.index);
    thread.block = this;
    thread.rank = rank;
    thread.calls = nullptr;
    thread.locals.clear();
    thread.lives = 0;
    thread.observation = {};
    thread.cycle.watch = 0;
    // Staggered, so that the tops of the stacks do not share cache sets.
    thread.stackTop = stacks_ + (rank + 1) * stackBytes - std::size_t{rank} * 3 % 41 * 64;
  }
}

void Block::start(void (*entry)()) {
  arrived = exited = votes = atWarpOps = atGridBarrier = 0;
  barrierSite = lastBarrier = nullptr;
  diverged = false;
  divergence.reset();
  namedBarriers.clear();
  for (unsigned warp = 0; warp < warps.size(); ++warp) {
    warps[warp].live = lanesOf(warp);
    warps[warp].waiting = warps[warp].converging = warps[warp].wantingAll = 0;
    warps[warp].queued = true;
  }
  Thread** out = refill();
  Stamp stamp = stampAt(epoch);
  for (Thread& thread : threads) {
    prepareContext(thread.context, thread.stackTop, stackSize, entry);
    thread.state = ThreadState::Fresh;
    thread.stamp = stamp;
    stamp += Stamp{1} << kThreadShift;
    *out++ = &thread;
  }
  refilled(out);
}

std::uint32_t Block::lanesOf(unsigned warp) const {
  const std::size_t count = threads.size() - std::size_t{warp} * kWarpSize;
  return count >= kWarpSize ? kAllLanes : (std::uint32_t{1} << count) - 1;
}

std::uint32_t Block::earliestLanes(unsigned warp, std::uint32_t among) {
  std::uint32_t earliest = 0;
  forEachBit(among, [&](unsigned index) {
    const int order = earliest == 0 ? -1 : comparePositions(lane(warp, index), lane(warp, std::countr_zero(earliest)));
    if (order <= 0) earliest = (order < 0 ? 0 : earliest) | 1U << index;
  });
  return earliest;
}

Thread** Block::refill() {
  Thread** begin = &queue_[threads.size()];
  next = reinterpret_cast<ThreadRegisters**>(begin);
  return begin;
}

void Block::refilled(Thread** end) {
  end_ = end;
  *end_ = nullptr;
}

void Block::recentre() {
  const std::span<Thread*> old = ready();
  Thread** begin = refill();
  std::memmove(static_cast<void*>(begin), static_cast<const void*>(old.data()), old.size_bytes());
  refilled(begin + old.size());
}

void Block::pushBack(Thread& thread) {
  if (end_ == &queue_.back()) recentre();
  *end_ = &thread;
  refilled(end_ + 1);
}

void Block::bringToFront(Thread& thread) {
  const std::span<Thread*> queue = ready();
  const auto place = std::find(queue.begin(), queue.end(), &thread);
  std::rotate(queue.begin(), place, place + 1);
}

}  // namespace heddle
