#include "wide/worker.h"

#include <sys/mman.h>

#include "abi/atomic_ops.h"
#include "base/refusal.h"
#include "exec/pointers.h"
#include "order/use.h"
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

thread_local Worker* working = nullptr;

Class classOf(const Site& site, bool launchPolls, bool shared) {
  const bool polled = (site.flags & kPolled) != 0 && !shared;
  switch (useOf(site, launchPolls && !shared, shared)) {
    case Use::Read: return (site.flags & kReadOnly) != 0 && !shared ? Class::Fixed : Class::Read;
    case Use::VolatileRead: return polled ? Class::FlagRead : Class::Read;
    case Use::VolatileWrite: return Class::FlagWrite;
    case Use::AtomicRead: return polled ? Class::FlagRead : shared ? Class::Atomic : Class::AtomicRead;
    case Use::AtomicWrite: return Class::Atomic;
    default: return Class::Write;
  }
}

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
  leavesTraces = attempt->job.leavesTraces;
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
  for (std::uint32_t i = 0; i < 2 * source.importCount; ++i)
    ports_.push_back({.region = &nowhere_,
                      .site = static_cast<const Site*>(source.imports[i / 2]),
                      .careful = attempt->care.ports.contains(i)});

  const auto threads = static_cast<unsigned>(volume(spec.block));
  fibers_.assign(roundUp(threads, kWarpSize) / kWarpSize, {});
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
    for (std::uint32_t id = first; id < end && !own.hasFailed(); ++id) runBlock(id);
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
    attempt->fail(std::nullopt, {.inTurn = true});
    abandonContext(caller_);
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
  const Address pointer = sharedPointerOf(spec.blocksBefore + id);
  for (Region& region : shared_) {
    region.base = pointer + region.variable->address;
    region.unsetBytes = region.size;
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
    fiber.isFresh = true;
    fiber.polls = 0;
  }
  liveWarps_ = kAllLanes >> (kMostWarps - fibers_.size());
  switchContext(caller_, contextOf(fibers_.front()));
}

Context& Worker::contextOf(Fiber& fiber) {
  running_ = &fiber;
  if (fiber.isFresh)
    prepareContext(fiber.context, stacks_ + (&fiber - fibers_.data() + 1) * kWarpStack, kWarpStack, runFibers);
  return fiber.context;
}

// A fresh warp runs on the stack of one that has ended, with no switch.
void Worker::runFibers() {
  Worker& self = *working;
  Fiber* me = self.running_;
  while (me != nullptr && std::exchange(me->isFresh, false)) {
    self.attempt->job.entry(*me);
    if (!me->pending.empty()) self.leave(Reason::Feature);
    self.steps_ += self.allowance_ - me->budget;
    self.liveWarps_ &= ~(1U << (me - self.fibers_.data()));
    me = self.after(*me);
  }
  abandonContext(me != nullptr ? me->context : self.caller_);
}

Fiber* Worker::after(const Fiber& me) {
  if (const std::uint32_t later = liveWarps_ & ~1U << (&me - fibers_.data())) return &fibers_[std::countr_zero(later)];
  if (liveWarps_ == 0) return nullptr;
  if (attempt->hasFailed()) abandonContext(caller_);
  epoch = tick();
  enterPhase(phase_ + 1);
  lastMeeting_ = std::exchange(meeting_, {});
  return &fibers_[std::countr_zero(liveWarps_)];
}

std::pair<std::uint32_t, std::uint32_t> Worker::arrive(Fiber& me, std::uint32_t site, std::uint32_t votes) {
  if (meeting_.threads != 0 && meeting_.site != site) leave(Reason::Divergence);
  meeting_ = {site, meeting_.votes + votes, meeting_.threads + std::popcount(me.live)};
  if (Fiber* next = after(me); next != &me) switchContext(me.context, contextOf(*next));
  me.tag = epoch | me.tag % kTick;
  return {lastMeeting_.votes, lastMeeting_.threads};
}

void Worker::leave(Reason reason) {
  attempt->fail(reason);
  abandonContext(caller_);
}

void Worker::startAgain(const Region& careful) {
  {
    Care more;
    if (careful.allocation != nullptr) more.regions.insert(careful.base);
    // A port may have gone on to another variable since.
    for (const bool anywhere : {false, true}) {
      if (careful.allocation != nullptr || !more.ports.empty()) break;
      for (std::uint32_t i = 0; i < ports_.size(); ++i) {
        if (ports_[i].looseIn == epoch && (anywhere || ports_[i].region == &careful)) more.ports.insert(i);
      }
    }
    attempt->fail(std::nullopt, more);
  }
  abandonContext(caller_);
}

Region& Worker::sharedAt(const Site& site, Address address) {
  // Every extern array names the same bytes, which the first stands for.
  const auto region = std::ranges::find_if(shared_, [&](const Region& own) { return address - own.base < own.size; });
  if (region == shared_.end() || (site.variable != nullptr && site.variable->address != region->variable->address))
    leave(Reason::Stray);
  return *region;
}

bool Worker::tolerates(const Site& site) {
  const Job& job = attempt->job;
  // With fences, what looks like a race may be none.
  if (!job.spec.has(kHasAcceptedSites) || job.spec.has(kOrdersAnything | kPolls)) return false;
  const auto [entry, isNew] = tolerated_.try_emplace(&site, true);
  if (isNew)
    entry->second = std::ranges::all_of(
        tolerated_, [&](const auto& other) { return !other.second || job.accepts(site, *other.first); });
  return entry->second;
}

void Worker::aim(Port& port, Address address, Class plain, bool copies) {
  const Site& site = *port.site;
  port.last = {};
  const bool shared = site.variable != nullptr || !inWindow(address);
  if (shared) {
    if ((site.flags & kGlobalOnly) != 0) leave(Reason::Stray);
    port.region = &sharedAt(site, address);
  } else if (const auto known = global_.upper_bound(address); known != global_.end() && known->second.base <= address) {
    port.region = &known->second;
  } else {
    const Region region = attempt->regionAt(address, arena);
    if (address - region.base >= region.size) leave(Reason::Stray);
    port.region = &(global_[region.base + region.size] = region);
  }
  if (copies && shared != (plain == Class::Write)) leave(Reason::Feature);
  if (plain != Class::Read && inArea(Area::Constant, address)) leave(Reason::Stray);
  // A cp.async reads when it is issued, and that is right only if nothing changes its source.
  port.own = !copies ? classOf(site, attempt->job.spec.has(kPolls), shared) : shared ? Class::Write : Class::Fixed;
  port.isStrong = !shared && (site.action == Action::Atomic || port.own >= Class::FlagRead);
  // An atomic of block scope has no class of its own, and an mbarrier has checks of its own.
  if (site.action == Action::Atomic && (port.own == Class::Write || site.op >= AtomicOp::BarrierInit))
    leave(Reason::Feature);
  if (site.action == Action::Atomic && mixesAtomicSizes(attempt->job.spec.features) &&
      !attempt->agreesOnAtomics(shared ? port.region->variable->address : port.region->base,
                                sizeOfAtomicElement(site.type)))
    leave(Reason::Feature);
  if (!copies && port.own <= Class::Write && tolerates(site))
    port.own = port.own == Class::Read ? Class::AcceptedRead : Class::AcceptedWrite;
}

void Worker::refresh(Region& region) {
  region.epoch = epoch;
  region.loose = region.marked = {};
  region.accepted = 0;
  if (!attempt->job.spec.has(kUsesAsyncCopies)) return;
  for (const Fiber& fiber : fibers_) {
    for (const PendingCopy& copy : fiber.pending) region.marked[kWrites] |= copy.region == &region ? copy.strips : 0;
  }
}

Sheet& Worker::open(Region& region, std::uint32_t number) {
  Sheet& sheet = *(region.sheets[number] = arena.make<Sheet>());
  if (!attempt->open(sheet, region, number, arena)) leave(Reason::Cells);
  return sheet;
}

Tag* Worker::takeTags() {
  if (usedTags_ == spareTags_.size())
    spareTags_.push_back(arena.make<Tag>(kPage + 2 * Track::kMargin) + Track::kMargin);
  return spareTags_[usedTags_++];
}

void Worker::trace(Sheet& sheet, Trace trace) {
  trace.stamp |= stampAt(block_);
  const std::size_t count = sheet.traces.size();
  if (count != 0 && sheet.traces.back().absorb(trace)) return;
  // There is room for the next power of four, from 4 on.
  Trace* room = sheet.traces.data();
  if (count == 0 || (count > 1 && std::has_single_bit(count) && std::countr_zero(count) % 2 == 0))
    std::ranges::copy(sheet.traces, room = arena.take<Trace>(4 * std::max<std::size_t>(count, 1)));
  sheet.traces = {room, count + 1};
  sheet.traces.back() = trace;
}

Tiles& Worker::tiles() {
  if (!tiles_) tiles_ = std::make_unique<Tiles>();
  return *tiles_;
}

}  // namespace heddle::wide
