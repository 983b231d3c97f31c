// The part of Worker that runs the warps of a block in turn, and has them meet.
#include <sys/mman.h>

#include "base/refusal.h"
#include "wide/worker.h"

namespace heddle::wide {
namespace {

// Room for the largest frame of local variables, and for what does not fit in registers.
constexpr std::size_t kLargestFrame = 2 * kLargestWideFrame * kWarpSize;

thread_local Worker* working = nullptr;

}  // namespace

void Stacks::release() {
  if (size_ != 0) munmap(begin_, std::exchange(size_, 0));
}

void Stacks::reserve(std::size_t count) {
  // The odd part keeps the stacks' tops in different sets of the cache.
  each_ = (count <= kWarpSize ? 8 * kLargestFrame : kLargestFrame + kLargestFrame / 4) + 4096 + 640;
  if (count * each_ <= size_) return;
  release();
  begin_ = static_cast<char*>(mmap(nullptr, count * each_, PROT_READ | PROT_WRITE,
                                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0));
  if (begin_ == MAP_FAILED)
    refuse("there is no address space left for the stacks of the warps; raise `ulimit -v`, or use --engine scalar");
  madvise(begin_, size_ = count * each_, MADV_NOHUGEPAGE);
}

void Worker::runWarps(unsigned first) {
  working = this;
  switchContext(caller_, contextOf(warp(first)));
}

Context& Worker::contextOf(Fiber& fiber) {
  running_ = &fiber;
  if (fiber.isFresh)
    prepareContext(fiber.context, member_->stacks + (fiber.number + 1) * stacks_.each(), stacks_.each(), runFibers);
  return fiber.context;
}

// A fresh warp runs on the stack of one that has ended, with no switch.
void Worker::runFibers() {
  Worker& self = *working;
  Fiber* me = self.running_;
  while (me != nullptr && std::exchange(me->isFresh, false)) {
    self.attempt->job.entry(*me);
    if (!me->pending.empty()) self.leave(Reason::Rule);
    if (me->cluster.hasArrived) self.leave(Reason::Clusters);
    self.steps_ += me->granted - me->budget;
    self.member_->live &= ~(1U << me->number);
    me = self.after(*me);
  }
  abandonContext(me != nullptr ? me->context : self.caller_);
}

Fiber* Worker::afterAll() {
  if (member_->live == 0) return nullptr;
  if (attempt->hasFailed()) abandonContext(caller_);
  if (member_->atCluster == member_->live) return nullptr;
  if (member_->meeting.warps != member_->live)
    leave(Reason::Divergence, member_->fibers[std::countr_zero(member_->live & ~member_->meeting.warps)].sleepsAt);
  if (keepsClocks) forEachBit(member_->live, [&](unsigned warp) { barriers().requireZeroOver(member_->fibers[warp]); });
  member_->lastMeeting = std::exchange(member_->meeting, {});
  beginEpoch();
  return &member_->fibers[std::countr_zero(member_->live)];
}

void Worker::beginEpoch() {
  makeRoomInTime();
  requireTime();
  enterPhaseAfterBarrier();
  if (keepsClocks) clocks.beginEpoch();
  if (hasPrimary_ && std::ranges::any_of(member_->fibers, &Fiber::awaited)) {
    for (Fiber& fiber : member_->fibers) fiber.awaited = kAllLanes;
  }
  moveToEpoch();
}

void Worker::moveToEpoch() {
  Tag tag = epoch = now_ += kTick;
  for (Fiber& fiber : member_->fibers) {
    fiber.tag = std::exchange(tag, tag + kWarpSize);
    fiber.horizon = {epoch, epoch};
  }
  member_->sleeping = 0;
}

void Worker::switchTo(Fiber& me, Fiber* next) {
  switchContext(me.context, next != nullptr ? contextOf(*next) : caller_);
}

void Worker::letOtherBlocksGoOn(bool isWaiting) {
  attempt->shuffle.value().letOtherBlocksGoOn(isWaiting);
  working = this;
  if (attempt->hasFailed()) abandonContext(caller_);
}

void Worker::letOthersGoOn(Fiber& me) {
  letOtherBlocksGoOn(false);
  const unsigned next = attempt->shuffle.value().nextWarp(me.number, member_->live & ~member_->sleeping);
  if (next != me.number) switchTo(me, &warp(next));
}

void Worker::synchronise(Fiber& me, std::uint32_t party) {
  const bool whole = party == me.lanes;
  signOrder(me, Routine::SyncWarp, party);
  hasSplitWarp_ = hasSplitWarp_ || !whole;
  if (!whole && !keepsClocks) return;
  makeRoomInTime();
  advance(me);
  if (whole) me.horizon.warp = me.time();
  if (keepsClocks) clocks.synchronise(me, party);
}

bool Worker::hasStackLeft() const { return stacks_.leftBelow(__builtin_frame_address(0)) > kLargestFrame; }

}  // namespace heddle::wide
