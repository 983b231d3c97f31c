#include "wide/worker.h"

#include "exec/pointers.h"
#include "wide/exposure.h"
#include "wide/routines.h"

namespace heddle::wide {
namespace {

constexpr std::size_t kWidestAccess = std::size_t{16} * kWarpSize;
// The scalar engine counts more steps for the same work, and must be the one to judge a launch that comes near its
// limit.
constexpr std::uint64_t kStepsInReserve = 16;

constexpr std::uint64_t kNanosecondsOfBlock = 1024;

}  // namespace

void Worker::prepare() {
  const LaunchSpec& spec = attempt->job.spec;
  const WideSource& source = *spec.kernel->wide;
  checks = attempt->job.checks;
  logsAccesses_ = attempt->logsAccesses;
  leavesTraces = attempt->leavesTraces && !logsAccesses_;
  firstFlag_ = nullptr;
  accessLog.beginAttempt();
  hasEveryWideForm = attempt->job.rules.hasEveryWideForm;
  countsRaces_ = attempt->division && attempt->division->countsRaces;
  keepsClocks = attempt->precautions.clocks && !countsRaces_;
  isInCluster = spec.clusterSize() > 1;
  tagsAllShared = attempt->precautions.allShared;
  hasPrimary_ = attempt->job.hasPrimary();
  isShuffled = attempt->shuffle.has_value();
  copiesUnset = attempt->job.variant.readsUnset != 0;
  signs = attempt->division && attempt->division->signs;
  // The scalar engine must be the one to judge a call that comes near the end of its stack.
  constexpr std::size_t kBesideFrame = 1024;
  deepestCall = (spec.stackSize - std::min(spec.stackSize, kStackReserve + spec.kernel->frameSize)) /
                (spec.largestFrame + kBesideFrame);
  groupSize_ = attempt->job.groupSize();
  clocks.beginAttempt(volume(spec.block), groupSize_, !attempt->isShared());
  counters.beginAttempt(source, attempt->job.variant);
  steps_ = now_ = 0;
  turn_ = Turn::Alone;
  hasLeft_ = false;
  accepted.clear();
  prints.clear();
  tolerated_.clear();
  global_.clear();
  markSupply.beginAttempt();
  states_.clear();
  for (std::uint32_t i = 0; i < 2 * source.importCount; ++i) {
    const auto* site = static_cast<const Site*>(source.imports[i / 2]);
    states_.push_back({.region = &nowhere_,
                       .site = site,
                       .traced = site,
                       .mayReadUnset = attempt->job.variant.mayReadUnset(i / 2),
                       .tagsAll = tagsAllShared});
  }
  wgmmaOperands_ = spec.has(kUsesWarpgroups) ? arena.make<WgmmaOperands>() : nullptr;
  stacks_.reserve(groupSize_ * (roundUp(volume(spec.block), kWarpSize) / kWarpSize));
  while (members_.size() < groupSize_) members_.emplace_back();
  for (unsigned rank = 0; rank < groupSize_; ++rank) prepare(members_[rank], rank);
}

void Worker::prepare(Member& member, unsigned rank) {
  const LaunchSpec& spec = attempt->job.spec;
  member.rank = rank;
  member.shared.clear();
  member.warpgroups.beginBlock();
  for (const Variable* variable : spec.shared) {
    if (variable->size == 0) continue;
    const auto size = static_cast<std::uint32_t>(variable->size);
    // A whole vector may be loaded or stored across either end.
    unsigned char* bytes = arena.take<unsigned char>(size + 2 * kWidestAccess) + kWidestAccess;
    member.shared.push_back(
        {.size = size,
         .bytes = bytes,
         .variable = variable,
         .exposure = attempt->precautions.exposed.contains(variable) ? Exposure::make(size, arena) : nullptr,
         .segmentShift = std::max<std::uint32_t>(4, std::bit_width((size - 1) / 64))});
  }
  const auto threads = static_cast<unsigned>(volume(spec.block));
  member.fibers.resize(roundUp(threads, kWarpSize) / kWarpSize);
  allowance_ = static_cast<std::int64_t>(spec.machine.maxSteps / kStepsInReserve / member.fibers.size() / groupSize_);
  member.stacks = stacks_.bottom(rank * member.fibers.size());
  for (unsigned warp = 0; warp < member.fibers.size(); ++warp) {
    using enum __heddle::Register;
    Fiber& fiber = member.fibers[warp];
    const auto at = [&](__heddle::Register name) { return &fiber.registers[static_cast<unsigned>(name)]; };
    std::ranges::copy(spec.grid, at(GridDimX));
    std::ranges::copy(spec.cluster, at(ClusterDimX));
    *at(ClusterIsGiven) = spec.clusterIsGiven ? 1 : 0;
    *at(ClusterRank) = rank % spec.clusterSize();
    *at(HasPeersOrProxy) = spec.hasPeersOrProxy() ? 1 : 0;
    *at(Warp) = warp;
    *at(Multiprocessors) = spec.machine.multiprocessors;
    *at(DynamicSharedSize) = spec.dynamicSharedSize;
    *at(Cooperative) = spec.cooperative ? 1 : 0;
    fiber.wgmmaRegisters = spec.has(kUsesWarpgroups) ? arena.make<WgmmaRegisters>() : nullptr;
    fiber.parameters = spec.parameters.data();
    fiber.sharedAddressMask = std::bit_ceil(spec.clusterSize()) * kSharedStride - 1;
    fiber.imports = spec.kernel->wide->imports;
    fiber.routines = routines();
    fiber.worker = this;
    fiber.number = warp;
    fiber.lanes = kAllLanes >> (kWarpSize - std::min(kWarpSize, threads - warp * kWarpSize));
  }
}

// One that mostly waits only slows the others, and so do all but one if they hardly ever run side by side.
bool Worker::isOfUse(unsigned turns) const {
  constexpr unsigned kTrial = 3;
  return waited_ <= 4 * busy_ &&
         (turns < kTrial || 4 * (attempt->turns.working() * busy_) >= 5 * (busy_ + waited_) || waited_ < busy_ / 4);
}

void Worker::run(Attempt& own) {
  attempt = &own;
  prepare();
  busy_ = waited_ = {};
  const Stopwatch::time_point began = Stopwatch::now();
  for (unsigned turns = 0; number_ == 0 || isOfUse(turns); ++turns) {
    const auto [first, end] = own.takeBlocks(number_);
    if (first == end) break;
    for (std::uint32_t id = first; id < end; ++id) {
      if (own.admits(id)) runCluster(id);
    }
    if (own.takesTurns()) busy_ = Stopwatch::now() - began - waited_;
  }
  own.turns.retire(number_);
}

void Worker::enterPhase(std::uint32_t phase) {
  phase_ = phase;
  if (!attempt->takesTurns()) return;
  if (attempt->overlaps() || phase == 0) {
    attempt->turns.moveTo(number_, {cluster_, phase});
    turn_ = Turn::Awaited;
  }
}

void Worker::takeTurn(const Fiber& me, Region& region) {
  const bool countsWarps = attempt->overlaps() && !attempt->precautions.betweenBarriers;
  if (countsWarps && me.number > phase_ % kWarpSize) enterPhase(roundDown(phase_, kWarpSize) + me.number);
  const Position mine{cluster_, phase_};
  if (turn_ == Turn::Awaited) {
    if (!attempt->turns.hasCome(mine)) {
      const Stopwatch::time_point began = Stopwatch::now();
      spinUntil([&] { return attempt->turns.hasCome(mine) || attempt->hasFailed(); });
      waited_ += Stopwatch::now() - began;
      // Out of its turn, it would take a bet for lost.
      if (attempt->hasFailed()) abandonContext(caller_);
    }
    // No later block can have gone ahead of one that is in its first phase.
    turn_ = !attempt->overlaps() || (phase_ == 0 && attempt->turns.isFirst(cluster_)) ? Turn::Alone : Turn::Claiming;
    if (turn_ == Turn::Alone) return;
  }
  for (const std::uint32_t offset : me.offsets) {
    if (pageAt(region, offset).open->claims->claim(offset, mine)) continue;
    startAgain(Precautions{.betweenBarriers = true, .inTurn = !countsWarps});
  }
}

void Worker::forgetTags() {
  now_ = 0;
  for (SiteState& state : states_) state.last = {}, state.untaggedIn = 0;
  markSupply.forgetTimes();
  for (Member& member : cluster()) {
    for (Region& region : member.shared) {
      region.epoch = 0;
      if (region.exposure != nullptr) region.exposure->clear();
      for (const Track& track : region.tracks) std::fill_n(track.tags, track.tags != nullptr ? region.size : 0, 0);
    }
  }
  for (auto& [end, region] : global_) {
    for (PageState* page : std::span(region.pageStates, roundUp(region.size, kPage) / kPage)) {
      for (unsigned own = 0; page != nullptr && own < kClasses; ++own) page->marks[own].block = 0;
    }
  }
}

void Worker::runCluster(std::uint32_t index) {
  // A block that has been given up may have left the tags of copies that never land.
  if (now_ > kOrderedWithNothing / 2 || (hasLeft_ && (isInCluster || attempt->job.spec.has(kUsesAsyncProxy))))
    forgetTags();
  cluster_ = index;
  enterPhase(0);
  blockStart = tick();
  stretch_ = attempt->job.isStressed ? 8 * kTick : kLongestStretch;
  retimesAt_ = attempt->job.rules.renewsBudgets ? blockStart + stretch_ : ~std::uint64_t{0};
  markSupply.beginBlock(blockStart);
  accessLog.beginBlock();
  signature_ = clockReads_ = 0;
  racedAt_ = nullptr;
  hasSplitWarp_ = hasOwnFlags_ = isRelaxed_ = hasLeft_ = false;
  clusterBarrier_ = {};
  clock_ = attempt->job.clock + std::uint64_t{index} * kNanosecondsOfBlock;
  clocks.beginCluster();
  for (const auto& [site, block] : attempt->precautions.sites)
    states_[site].tagsAll = tagsAllShared || block == index || block == Precautions::kEveryBlock;
  for (std::uint32_t rank = 0; rank < groupSize_; ++rank) {
    const std::uint32_t place = index * groupSize_ + rank;
    startBlock(members_[rank], isInCluster ? attempt->job.blockOf(index, rank) : place, place);
  }
  runMembers();
}

void Worker::startBlock(Member& member, std::uint32_t id, std::uint64_t place) {
  const LaunchSpec& spec = attempt->job.spec;
  member.id = id;
  member.atCluster = 0;
  member.hasTriggered = member.splitsBarrier = false;
  member.resumes = Member::Resumes::InNewEpoch;
  member.barriers.beginBlock(member);
  member.bulkCopies.beginBlock();
  member.proxyFences.beginBlock();
  if (spec.has(kUsesWarpgroups)) member.warpgroups.beginBlock();
  if (keepsClocks) member.mailboxes = {};
  const Address pointer = sharedPointerOf(spec.blocksBefore + place);
  for (Region& region : member.shared) {
    region.base = pointer + region.variable->address;
    region.unsetBytes = region.size;
    region.setSegments = 0;
    region.hasHoles = false;
    region.updatedAt = 0;
    // What nothing has written must not depend on the blocks that this worker has run.
    if (!checks || copiesUnset) std::memset(region.bytes, 0, region.size);
  }
  const Dim index = coordinates(id, spec.grid);
  for (Fiber& fiber : member.fibers) {
    std::ranges::copy(index, &fiber.registers[static_cast<unsigned>(__heddle::Register::BlockX)]);
    fiber.shared = pointer;
    fiber.live = fiber.lanes;
    fiber.budget = fiber.granted = allowance_;
    fiber.isFresh = true;
    fiber.isSplit = false;
    fiber.behalf = Behalf::Thread;
    fiber.polls = fiber.rewriting = fiber.depth = fiber.lives = fiber.awaited = 0;
    fiber.cluster = {};
    fiber.pending.clear();
    if (fiber.locals.count() != 0) fiber.locals.keepOnly(0);
    if (copiesUnset) fiber.unset = {}, fiber.origins = {};
  }
  member.live = member.allWarps();
}

void Worker::renewBudgets() {
  if (!attempt->job.rules.renewsBudgets) return;
  for (Member& member : cluster()) {
    for (Fiber& fiber : member.fibers) fiber.granted += allowance_ - std::exchange(fiber.budget, allowance_);
  }
}

// Each block has a clock of its own, so that the number of workers changes nothing. It runs faster the more it is read,
// so that a loop which only waits for it ends soon. Not so where a loop polls, which could then give up too early.
std::uint64_t Worker::readClock(const Site* site, bool isIdle) {
  constexpr std::uint64_t kNanosecondsToRead = 256;
  needTodaysForms(site);
  if (isIdle) return clock_;
  if (!attempt->job.spec.has(kPolls)) ++clockReads_;
  clock_ += kNanosecondsToRead * (1 + clockReads_ / member_->fibers.size());
  std::uint64_t now = clock_;
  for (const Fiber& fiber : member_->fibers) now += fiber.granted - fiber.budget;
  latestClock_ = std::max(latestClock_, now);
  return now;
}

}  // namespace heddle::wide
