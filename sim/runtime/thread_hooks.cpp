// The hooks that steer a thread: barriers, warp operations, loops, calls, and the ways in which a thread can end.
#include <fmt/format.h>

#include "abi/digest.h"
#include "report/refusal.h"
#include "runtime/device.h"

using namespace heddle;

namespace {

Grid& grid() { return *Device::instance().grid; }

void report(Kind kind, const Site* site, const std::string& message, const char* help = "",
            Severity severity = Severity::Error) {
  Device::instance().run->log.add(keyAt(kind, site, severity), [&] {
    Finding finding = findingAt(grid(), *site, message, "reached");
    finding.help = help;
    return finding;
  });
}

[[noreturn]] void overflow(const Site* site) {
  report(Kind::StackOverflow, site, "a thread has run out of stack",
         "if the recursion does end, raise cudaLimitStackSize");
  Device::instance().fault(cudaErrorIllegalAddress);
}

Tiles& tiles() {
  std::unique_ptr<Tiles>& own = Grid::running().block->warps[Grid::running().warp()].tiles;
  if (!own) own = std::make_unique<Tiles>();
  return *own;
}

}  // namespace

void heddle_barrier(const Site* site) { grid().arriveAtBarrier(site, true); }

void heddle_barrier_anywhere(const Site* site) {
  Grid::step();
  grid().arriveAtBarrier(site, false);
}

unsigned heddle_barrier_vote(const Site* site, BarrierVote vote, int predicate) {
  Block& block = *Grid::running().block;
  block.votes += predicate != 0 ? 1 : 0;
  Grid::step();
  grid().arriveAtBarrier(site, true);
  grid().noteValue(block.lastVotes);
  if (vote == BarrierVote::Count) return block.lastVotes;
  return static_cast<unsigned>(vote == BarrierVote::And ? block.lastVotes == block.lastArrived : block.lastVotes != 0);
}

void heddle_grid_barrier(const Site* site) {
  if (!grid().launch().cooperative) {
    report(Kind::InvalidLaunch, site, "a grid synchronises, but its launch was not cooperative",
           "launch it with cudaLaunchCooperativeKernel()");
    Device::instance().fault(cudaErrorLaunchFailure);
  }
  Grid::step();
  grid().arriveAtGridBarrier(site);
}

__heddle::Bits heddle_warp(const Site* site, WarpOp op, unsigned mask, __heddle::Bits value, __heddle::Bits argument) {
  Grid::running().meeting = {op, mask, value, argument, 0};
  return grid().meet(site);
}

void heddle_tile_put(__heddle::Tile tile, unsigned row, unsigned column, double value) {
  tiles().matrices[static_cast<unsigned>(tile)][row % Tiles::kSide][column % Tiles::kSide] = value;
}

double heddle_tile_get(unsigned row, unsigned column) {
  return tiles().matrices.back()[row % Tiles::kSide][column % Tiles::kSide];
}

void heddle_mailbox_put(unsigned warp, unsigned word, __heddle::Bits value) {
  std::vector<Warp>& warps = Grid::running().block->warps;
  warps[warp % warps.size()].mailbox[word % 8] = value;
}

__heddle::Bits heddle_mailbox_get(unsigned warp, unsigned word) {
  const std::vector<Warp>& warps = Grid::running().block->warps;
  return warps[warp % warps.size()].mailbox[word % 8];
}

void heddle_loop(const Site* site, std::uint64_t state) { grid().endLoopPass(site, state); }

void heddle_poll(const Site* site, std::uint64_t state) {
  Grid::step();
  grid().endPollingPass(site, state);
}

void heddle_call(const Site* site, CallFrame* frame, const void* indirectTarget, std::uint32_t isIndirect) {
  Thread& thread = Grid::running();
  Grid::step();
  grid().mayPreempt(site);
  if (isIndirect != 0 && !Device::instance().modules.isFunction(indirectTarget)) {
    report(Kind::InvalidPointer, site, "call through a pointer that is not to a device function",
           "an object with virtual functions, or a function pointer, must be made on the device");
    Device::instance().fault(cudaErrorInvalidPc);
  }
  const auto used = static_cast<std::size_t>(thread.stackTop - static_cast<char*>(__builtin_frame_address(0)));
  if (used + kStackReserve + grid().launch().largestFrame > grid().launch().stackSize) overflow(site);
  *frame = {site, thread.calls, mix(thread.callPath(), site->position) | 1};
  thread.calls = frame;
}

void heddle_enter(const Site* site) { Device::instance().callers.note(*site, Grid::running().calls); }

void heddle_return(const CallFrame* frame) { Grid::running().calls = frame->caller; }

Address heddle_push_local(const Site* site, std::uint64_t size, std::uint64_t alignment, std::uint32_t startsUnset) {
  const Address address = Device::instance().bounds.pushLocal(size, alignment, startsUnset != 0);
  if (address == 0) overflow(site);
  return address;
}

__heddle::Bits heddle_clock() {
  // Reading the clock takes time, so that a loop which waits on it ends soon.
  const std::uint64_t now = (Device::instance().state.nanoseconds += 256) + grid().steps();
  grid().noteValue(now);
  grid().tell(&Listener::beyondScheduling, "the kernel reads the clock");
  return now;
}

void heddle_sleep(const Site* /*site*/, unsigned nanoseconds) {
  Device::instance().state.nanoseconds += std::min(nanoseconds, 1'000'000U);
}

void heddle_division_by_zero(const Site* site) {
  report(Kind::DivisionByZero, site, "integer division by zero, whose result is unspecified", "", Severity::Warning);
}

void heddle_exit() { grid().exitThread(); }

void heddle_trap(const Site* site) {
  report(Kind::Assert, site, "the kernel trapped");
  Device::instance().fault(cudaErrorLaunchFailure);
}

void heddle_unreachable(const Site* site) {
  report(Kind::Assert, site, "the kernel reached code that was declared unreachable");
  Device::instance().fault(cudaErrorLaunchFailure);
}

void heddle_assert(const Site* site, const char* condition, const char* /*file*/, unsigned /*line*/,
                   const char* /*function*/) {
  const bool readable = Device::instance().allocations.holding(addressOf(condition)) != nullptr;
  report(Kind::Assert, site,
         fmt::format("assertion `{}` failed",
                     readable ? reinterpret_cast<const char*>(bytesAt(addressOf(condition))) : ""));
  Device::instance().fault(cudaErrorAssert);
}

void heddle_refuse(const Site* site, const char* feature) {
  const Frame* frame = userFrame(site->frame, Grid::running().calls);
  refuse(fmt::format("{}:{}: cannot simulate {}", frame->file, frame->line, feature));
}

void* heddle_malloc(const Site* site, __heddle::Bits size) {
  Device& device = Device::instance();
  const std::size_t limit = device.state.limits[cudaLimitMallocHeapSize];
  Allocation* allocation = size <= limit && device.allocations.bytesIn(Origin::Heap) + size <= limit
                               ? device.allocations.allocate(size, Origin::Heap, 16)
                               : nullptr;
  if (allocation == nullptr) return nullptr;
  allocation->madeInKernel = site;
  device.shadow.paint(allocation->base, size, kNeverWritten);
  return pointerTo(allocation->base);
}

void heddle_free(const Site* site, void* pointer) {
  Device& device = Device::instance();
  if (pointer == nullptr) return;
  Allocation* allocation = device.allocations.startingAt(addressOf(pointer));
  if (allocation == nullptr || allocation->origin != Origin::Heap) {
    Kind kind{};
    Finding finding = device.bounds.describeBadFree(addressOf(pointer), "free()", kind);
    finding.kernel = grid().launch().kernel->name;
    finding.locations.push_back(locate(*site, "freed", Grid::running()));
    device.run->log.add(keyAt(kind, site), [&] { return finding; });
    return;
  }
  // Freeing races with whatever is not ordered before it, as a write would.
  for (std::uint64_t done = 0; done < allocation->size; done += 16) {
    std::uint32_t unset = 0;
    device.access(device.sites.derived(*site, Action::Write), allocation->base + done,
                  std::min<std::uint64_t>(16, allocation->size - done), nullptr, unset);
  }
  allocation->freedInKernel = site;
  device.allocations.release(*allocation);
}
