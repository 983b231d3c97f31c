#include "wide/worker.h"

#include <sys/mman.h>

#include "base/refusal.h"
#include "exec/pointers.h"
#include "wide/routines.h"

namespace heddle::wide {
namespace {

constexpr unsigned kMostWarps = 32;
constexpr std::size_t kWidestAccess = std::size_t{16} * kWarpSize;
// The odd part keeps the stacks' tops in different sets of the cache.
constexpr std::size_t kWarpStack = (16 << 20) + 4096 + 640;
// The scalar engine counts more steps for the same work, and must be the one to judge a launch that comes near its
// limit.
constexpr std::uint64_t kStepsInReserve = 16;

constexpr std::uint64_t kNanosecondsOfBlock = 1024;

thread_local Worker* working = nullptr;

}  // namespace

Worker::Worker(unsigned number)
    : number_(number),
      stacks_(static_cast<char*>(mmap(nullptr, kMostWarps * kWarpStack, PROT_READ | PROT_WRITE,
                                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0))) {
  if (stacks_ == MAP_FAILED) refuse("there is no address space left for the stacks of a block's warps");
}

Worker::~Worker() { munmap(stacks_, kMostWarps * kWarpStack); }

void Worker::prepare() {
  const LaunchSpec& spec = attempt->job.spec;
  const WideSource& source = *spec.kernel->wide;
  arena.reset();
  checks = attempt->job.checks;
  leavesTraces = attempt->leavesTraces;
  keepsClocks = attempt->care.clocks;
  signs = attempt->division && !spec.has(kOrdersAnything | kPolls | kUsesAsyncCopies);
  // The scalar engine must be the one to judge a call that comes near the end of its stack.
  constexpr std::size_t kBesideFrame = 1024;
  deepestCall = (spec.stackSize - std::min(spec.stackSize, kStackReserve + spec.kernel->frameSize)) /
                (spec.largestFrame + kBesideFrame);
  clocks.beginAttempt(volume(spec.block), !attempt->isShared());
  counts_.assign(attempt->job.variant.counts ? source.importCount : 0, {});
  steps_ = now_ = 0;
  turn_ = Turn::Alone;
  accepted.clear();
  tolerated_.clear();
  global_.clear();
  spareTags_.clear();
  shared_.clear();
  for (const Variable* variable : spec.shared) {
    if (variable->size == 0) continue;
    const auto size = static_cast<std::uint32_t>(variable->size);
    // A whole vector may be loaded or stored across either end.
    unsigned char* bytes = arena.take<unsigned char>(size + 2 * kWidestAccess) + kWidestAccess;
    const auto shift = std::max<std::uint32_t>(4, std::bit_width((size - 1) / 64));
    shared_.push_back({.size = size, .bytes = bytes, .variable = variable, .stripShift = shift});
  }
  ports_.clear();
  for (std::uint32_t i = 0; i < 2 * source.importCount; ++i) {
    const auto* site = static_cast<const Site*>(source.imports[i / 2]);
    ports_.push_back({.region = &nowhere_,
                      .site = site,
                      .traced = site,
                      .mayReadUnset = attempt->job.variant.mayReadUnset(i / 2),
                      .careful = attempt->care.ports.contains(i)});
  }

  const auto threads = static_cast<unsigned>(volume(spec.block));
  fibers_.resize(roundUp(threads, kWarpSize) / kWarpSize);
  allowance_ = static_cast<std::int64_t>(spec.machine.maxSteps / kStepsInReserve / fibers_.size());
  for (unsigned warp = 0; warp < fibers_.size(); ++warp) {
    using enum __heddle::Register;
    Fiber& fiber = fibers_[warp];
    const auto at = [&](__heddle::Register name) { return &fiber.registers[static_cast<unsigned>(name)]; };
    std::ranges::copy(spec.grid, at(GridDimX));
    std::ranges::copy(spec.cluster, at(ClusterDimX));
    *at(ClusterIsGiven) = spec.clusterIsGiven ? 1 : 0;
    *at(Warp) = warp;
    *at(Multiprocessors) = spec.machine.multiprocessors;
    *at(DynamicSharedSize) = spec.dynamicSharedSize;
    *at(Cooperative) = spec.cooperative ? 1 : 0;
    fiber.parameters = spec.parameters.data();
    fiber.imports = source.imports;
    fiber.routines = routines();
    fiber.worker = this;
    fiber.number = warp;
    fiber.lanes = kAllLanes >> (kWarpSize - std::min(kWarpSize, threads - warp * kWarpSize));
  }
}

void Worker::run(Attempt& own) {
  attempt = &own;
  working = this;
  prepare();
  busy_ = waited_ = {};
  const Stopwatch::time_point began = Stopwatch::now();
  // One that mostly waits only slows the others.
  while (number_ == 0 || waited_ <= 4 * busy_) {
    const auto [first, end] = own.takeBlocks(number_);
    if (first == end) break;
    for (std::uint32_t id = first; id < end; ++id) {
      if (own.admits(id)) runBlock(id);
    }
    if (own.isShared()) busy_ = Stopwatch::now() - began - waited_;
  }
  own.turns.retire(number_);
}

void Worker::enterPhase(std::uint32_t phase) {
  phase_ = phase;
  if (!attempt->isShared()) return;
  if (attempt->overlaps() || phase == 0) {
    attempt->turns.moveTo(number_, {block_, phase});
    turn_ = Turn::Awaited;
  }
}

void Worker::takeTurn(Region& region, const Row& offsets) {
  const Position mine{block_, phase_};
  if (turn_ == Turn::Awaited) {
    if (!attempt->turns.hasCome(mine)) {
      const Stopwatch::time_point began = Stopwatch::now();
      spinUntil([&] { return attempt->turns.hasCome(mine) || attempt->hasFailed(); });
      waited_ += Stopwatch::now() - began;
    }
    // No later block can have gone ahead of one that is in its first phase.
    turn_ = !attempt->overlaps() || (phase_ == 0 && attempt->turns.isFirst(block_)) ? Turn::Alone : Turn::Claiming;
    if (turn_ == Turn::Alone) return;
  }
  for (const std::uint32_t offset : offsets) {
    const Sheet* sheet = region.sheets[offset / kPage];
    if ((sheet != nullptr ? *sheet : open(region, offset / kPage)).open->claims->claim(offset, mine)) continue;
    startAgain(Care{.inTurn = true});
  }
}

void Worker::forgetTags() {
  now_ = 0;
  for (Port& port : ports_) port.last = {}, port.looseIn = 0;
  for (Tag* tags : spareTags_) std::fill_n(tags, kPage, 0);
  for (Region& region : shared_) {
    region.epoch = 0;
    for (const Track& track : region.tracks) std::fill_n(track.tags, track.tags != nullptr ? region.size : 0, 0);
  }
  for (auto& [end, region] : global_) {
    for (Sheet* sheet : std::span(region.sheets, roundUp(region.size, kPage) / kPage)) {
      for (unsigned own = 0; sheet != nullptr && own < kClasses; ++own) sheet->marks[own].block = 0;
    }
  }
}

void Worker::runBlock(std::uint32_t id) {
  const LaunchSpec& spec = attempt->job.spec;
  if (now_ > kOrderedWithNothing / 2) forgetTags();
  block_ = id;
  enterPhase(0);
  blockStart = tick();
  epoch = tick();
  usedTags_ = 0;
  meeting_ = {};
  signature_ = clockReads_ = 0;
  racedAt_ = nullptr;
  hasSplitWarp_ = false;
  clock_ = attempt->job.clock + std::uint64_t{id} * kNanosecondsOfBlock;
  barriers.beginBlock();
  if (keepsClocks) clocks.beginBlock(id);
  const Address pointer = sharedPointerOf(spec.blocksBefore + id);
  for (Region& region : shared_) {
    region.base = pointer + region.variable->address;
    region.unsetBytes = region.size;
    region.hasHoles = false;
    if (!checks) std::memset(region.bytes, 0, region.size);
  }
  const Dim index = coordinates(id, spec.grid);
  Tag tag = epoch;
  for (Fiber& fiber : fibers_) {
    std::ranges::copy(index, &fiber.registers[static_cast<unsigned>(__heddle::Register::BlockX)]);
    fiber.shared = pointer;
    fiber.live = fiber.lanes;
    fiber.budget = allowance_;
    fiber.tag = std::exchange(tag, tag + kWarpSize);
    fiber.horizon = {epoch, epoch};
    fiber.isFresh = true;
    fiber.behalf = Behalf::Thread;
    fiber.polls = fiber.rewriting = fiber.depth = fiber.calls = 0;
    fiber.pending.clear();
    if (fiber.locals.count() != 0) fiber.locals.keepOnly(0);
    if (attempt->job.variant.readsUnset != 0) fiber.unset = {};
  }
  liveWarps_ = allWarps();
  sleeping_ = 0;
  switchContext(caller_, contextOf(fibers_.front()));
  if (!attempt->hasFailed()) endBlock();
}

Context& Worker::contextOf(Fiber& fiber) {
  running_ = &fiber;
  if (fiber.isFresh) prepareContext(fiber.context, stacks_ + (fiber.number + 1) * kWarpStack, kWarpStack, runFibers);
  return fiber.context;
}

// A fresh warp runs on the stack of one that has ended, with no switch.
void Worker::runFibers() {
  Worker& self = *working;
  Fiber* me = self.running_;
  while (me != nullptr && std::exchange(me->isFresh, false)) {
    self.attempt->job.entry(*me);
    if (!me->pending.empty()) self.leave(Reason::Rule);
    self.steps_ += self.allowance_ - me->budget;
    self.liveWarps_ &= ~(1U << me->number);
    me = self.after(*me);
  }
  abandonContext(me != nullptr ? me->context : self.caller_);
}

Fiber* Worker::after(const Fiber& me) {
  if (liveWarps_ == 0) return nullptr;
  if (liveWarps_ != sleeping_) {
    const std::uint32_t ready = liveWarps_ & ~sleeping_;
    const std::uint32_t later = ready & ~1U << me.number;
    return &fibers_[std::countr_zero(later != 0 ? later : ready)];
  }
  if (attempt->hasFailed()) abandonContext(caller_);
  if (meeting_.warps != liveWarps_)
    leave(Reason::Divergence, fibers_[std::countr_zero(liveWarps_ & ~meeting_.warps)].sleepsAt);
  if (keepsClocks) forEachBit(liveWarps_, [&](unsigned warp) { barriers.requireZeroOver(fibers_[warp]); });
  lastMeeting_ = std::exchange(meeting_, {});
  beginEpoch();
  return &fibers_[std::countr_zero(liveWarps_)];
}

void Worker::beginEpoch() {
  epoch = tick();
  enterPhase(phase_ + 1);
  if (keepsClocks) clocks.beginEpoch();
  for (Fiber& fiber : fibers_) {
    fiber.tag = epoch | fiber.tag % kTick;
    fiber.horizon = {epoch, epoch};
  }
  sleeping_ = 0;
}

void Worker::yield(Fiber& me) {
  if (Fiber* next = after(me); next != &me) switchContext(me.context, contextOf(*next));
}

void Worker::sleep(Fiber& me, const Site* site) {
  me.sleepsAt = site;
  sleeping_ |= 1U << me.number;
  yield(me);
}

std::pair<std::uint32_t, std::uint32_t> Worker::arrive(Fiber& me, std::uint32_t site, std::uint32_t votes) {
  if (meeting_.warps != 0 && meeting_.site != site) leave(Reason::Divergence, siteOf({site}));
  meeting_ = {site, meeting_.warps | 1U << me.number, meeting_.votes + votes,
              meeting_.threads + std::popcount(me.live)};
  sleep(me, nullptr);
  return {lastMeeting_.votes, lastMeeting_.threads};
}

void Worker::synchronise(Fiber& me, std::uint32_t party) {
  const bool whole = party == me.lanes;
  hasSplitWarp_ = hasSplitWarp_ || !whole;
  if (!whole && !keepsClocks) return;
  advance(me);
  if (whole) me.horizon.warp = me.time();
  if (keepsClocks) clocks.synchronise(me, party);
}

bool Worker::hasStackLeft() const {
  constexpr std::size_t kLargestFrame = 2 * kLargestWideFrame * kWarpSize;
  return (addressOf(__builtin_frame_address(0)) - addressOf(stacks_)) % kWarpStack > kLargestFrame;
}

// Each block has a clock of its own, so that the number of workers changes nothing. It runs faster the more it is read,
// so that a loop which only waits for it ends soon. Not so where a loop polls, which could then give up too early.
std::uint64_t Worker::readClock(const Site* site, bool isIdle) {
  constexpr std::uint64_t kNanosecondsToRead = 256;
  needTodaysForms(site);
  if (isIdle) return clock_;
  if (!attempt->job.spec.has(kPolls)) ++clockReads_;
  clock_ += kNanosecondsToRead * (1 + clockReads_ / fibers_.size());
  std::uint64_t now = clock_;
  for (const Fiber& fiber : fibers_) now += allowance_ - fiber.budget;
  latestClock_ = std::max(latestClock_, now);
  return now;
}

void Worker::addCounts() const {
  for (std::size_t import = 0; import < counts_.size(); ++import) {
    auto* counters = static_cast<Bits*>(const_cast<void*>(static_cast<const void*>(ports_[2 * import].site)));
    for (const Bits count : counts_[import]) *counters++ += count;
  }
}

Tiles& Worker::tiles() {
  if (!tiles_) tiles_ = std::make_unique<Tiles>();
  return *tiles_;
}

}  // namespace heddle::wide
