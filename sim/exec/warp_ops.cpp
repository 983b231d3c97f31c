// Shuffles, votes, matches, reductions and the other operations at which the lanes of a warp meet.
#include <algorithm>

#include "abi/hooks.h"
#include "exec/grid.h"

namespace heddle {
namespace {

// The lanes at one operation.
struct Party {
  Block& block;
  unsigned warp;
  std::uint32_t lanes;

  Meeting& of(unsigned lane) const { return block.lane(warp, lane).meeting; }
  Meeting& first() const { return of(std::countr_zero(lanes)); }
  void give(std::uint64_t result) const {
    forEachBit(lanes, [&](unsigned lane) { of(lane).result = result; });
  }
  template <class Predicate>
  std::uint32_t where(Predicate holds) const {
    std::uint32_t found = 0;
    forEachBit(lanes, [&](unsigned lane) { found |= holds(of(lane)) ? 1U << lane : 0; });
    return found;
  }
  std::uint32_t holding(std::uint64_t value) const {
    return where([&](const Meeting& other) { return other.value == value; });
  }
};

// As the PTX manual defines shfl.sync.
void shuffle(const Party& party, int lane) {
  Meeting& mine = party.of(lane);
  const auto offset = static_cast<int>(mine.argument & 31);
  const auto clamp = static_cast<int>(mine.argument >> 32 & 31);
  const auto segment = static_cast<int>(mine.argument >> 40 & 31);
  const int bound = (lane & segment) | (clamp & ~segment);
  int source = (lane & segment) | (offset & ~segment);
  if (mine.op == WarpOp::ShuffleUp) source = lane - offset;
  if (mine.op == WarpOp::ShuffleDown) source = lane + offset;
  if (mine.op == WarpOp::ShuffleXor) source = lane ^ offset;
  if (mine.op == WarpOp::ShuffleUp ? source < bound : source > bound) {
    mine.result = mine.value;
  } else {
    mine.result = kShuffleInRange | ((party.lanes >> source & 1) != 0 ? party.of(source).value : kStrayMark);
  }
}

std::uint32_t combine(WarpOp op, std::uint32_t a, std::uint32_t b) {
  const bool lessSigned = static_cast<std::int32_t>(a) < static_cast<std::int32_t>(b);
  switch (op) {
    case WarpOp::Add: return a + b;
    case WarpOp::MinSigned: return lessSigned ? a : b;
    case WarpOp::MaxSigned: return lessSigned ? b : a;
    case WarpOp::MinUnsigned: return std::min(a, b);
    case WarpOp::MaxUnsigned: return std::max(a, b);
    case WarpOp::And: return a & b;
    case WarpOp::Or: return a | b;
    default: return a ^ b;
  }
}

// `shape` holds m, n and k, a byte each.
void multiply(Tiles& tiles, std::uint64_t shape) {
  auto& [a, b, c, d] = tiles.matrices;
  for (unsigned row = 0; row < (shape & 255); ++row) {
    for (unsigned column = 0; column < (shape >> 8 & 255); ++column) {
      double sum = c[row][column];
      for (unsigned k = 0; k < (shape >> 16 & 255); ++k) sum = __builtin_fma(a[row][k], b[k][column], sum);
      d[row][column] = sum;
    }
  }
}

void compute(const Party& party) {
  const Meeting& first = party.first();
  const auto yes = [&] { return party.lanes & ~party.holding(0); };
  switch (first.op) {
    case WarpOp::Sync:
    case WarpOp::Meet:
    case WarpOp::BarrierSync:
    case WarpOp::BarrierArrive: break;
    case WarpOp::ActiveMask: party.give(party.lanes); break;
    case WarpOp::ShuffleIndex:
    case WarpOp::ShuffleUp:
    case WarpOp::ShuffleDown:
    case WarpOp::ShuffleXor:
      forEachBit(party.lanes, [&](unsigned lane) { shuffle(party, static_cast<int>(lane)); });
      break;
    case WarpOp::Ballot: party.give(yes()); break;
    case WarpOp::All: party.give(yes() == party.lanes ? 1 : 0); break;
    case WarpOp::Any: party.give(yes() != 0 ? 1 : 0); break;
    case WarpOp::Uniform: party.give(yes() == 0 || yes() == party.lanes ? 1 : 0); break;
    case WarpOp::MatchAny:
      forEachBit(party.lanes, [&](unsigned lane) { party.of(lane).result = party.holding(party.of(lane).value); });
      break;
    case WarpOp::MatchAll: party.give(party.holding(first.value) == party.lanes ? party.lanes : 0); break;
    case WarpOp::MultiplyTiles: multiply(*party.block.warps[party.warp].tiles, first.argument); break;
    default: {
      auto total = static_cast<std::uint32_t>(first.value);
      forEachBit(party.lanes & (party.lanes - 1), [&](unsigned lane) {
        total = combine(first.op, total, static_cast<std::uint32_t>(party.of(lane).value));
      });
      party.give(total);
    }
  }
}

}  // namespace

std::uint64_t Grid::meet(const Site* site) {
  Thread& me = running();
  const Meeting& meeting = me.meeting;
  Block& own = *me.block;
  if (meeting.op == WarpOp::ActiveMask && options_.lockstep) preempt(site, {});
  step();

  me.site = site;
  if ((launch_.features & kPolls) != 0) me.polling.met = true;
  if (meeting.op != WarpOp::ActiveMask && (meeting.mask & me.laneBit()) == 0) {
    tell(&Listener::callerNotInMask, me);
    return static_cast<std::uint32_t>(meeting.value);
  }
  Warp& warp = own.warps[me.warp()];
  warp.waiting |= me.laneBit();
  if (meeting.op == WarpOp::ActiveMask) {
    warp.converging |= me.laneBit();
  } else if ((warp.live & ~meeting.mask) == 0) {
    warp.wantingAll |= me.laneBit();
  }
  ++own.atWarpOps;
  me.state = ThreadState::AtWarpOp;
  if (meeting.op == WarpOp::ActiveMask && meeting.argument == 0 && !options_.lockstep) {
    tell(&Listener::beyondScheduling, "the kernel uses __activemask()");
    if (scheduler_.choose(Choice::Diverge, 2) != 0) settleWarp(own, me.warp(), true);
  }
  stop();
  noteValue(me.meeting.result);
  return me.meeting.result;
}

std::uint32_t Grid::earliestLanes(Block& block, unsigned warp, std::uint32_t among) {
  std::uint32_t earliest = 0;
  forEachBit(among, [&](unsigned lane) {
    const int order =
        earliest == 0 ? -1 : comparePositions(block.lane(warp, lane), block.lane(warp, std::countr_zero(earliest)));
    if (order <= 0) earliest = (order < 0 ? 0 : earliest) | 1U << lane;
  });
  return earliest;
}

// Completes every operation whose lanes have all come. Lanes at __activemask() wait for as long as another lane of the
// warp could still join them, unless `impatient`.
void Grid::settleWarp(Block& block, unsigned warp, bool impatient) {
  const Warp& state = block.warps[warp];
  std::uint32_t converging = state.converging;
  // Lanes that name the whole warp can only finish together, which spares the usual case any search.
  const std::uint32_t hopeless = state.waiting == state.live ? 0 : state.wantingAll;
  for (std::uint32_t unseen = state.waiting & ~converging & ~hopeless; unseen != 0;) {
    const Meeting& sought = block.lane(warp, std::countr_zero(unseen)).meeting;
    const std::uint32_t needed = sought.mask & state.live;
    const std::uint32_t present = Party{block, warp, unseen}.where(
        [&](const Meeting& other) { return other.op == sought.op && (other.mask & state.live) == needed; });
    unseen &= ~present;
    if (present == needed) complete(block, warp, present);
  }
  if (converging == 0) return;
  forEachBit(impatient ? 0 : state.live & ~state.waiting, [&](unsigned lane) {
    if (block.lane(warp, lane).canRun()) converging = 0;
  });
  if (converging != 0) complete(block, warp, earliestLanes(block, warp, converging));
}

void Grid::complete(Block& block, unsigned warp, std::uint32_t lanes) {
  const Party party{block, warp, lanes};
  const WarpOp op = party.first().op;
  compute(party);
  Warp& state = block.warps[warp];
  state.waiting &= ~lanes;
  state.converging &= ~lanes;
  state.wantingAll &= ~lanes;
  block.atWarpOps -= std::popcount(lanes);
  tellWaited(std::array{&block}, 1U << warp, lanes);
  if (op == WarpOp::BarrierSync || op == WarpOp::BarrierArrive) {
    arriveAtNamedBarrier(block, warp, lanes);
    return;
  }
  if (op == WarpOp::Sync) tell(&Listener::lanesSynchronised, block, warp, party.first().mask & block.lanesOf(warp));
  for (std::uint32_t left = lanes; left != 0;) {
    const unsigned lane = std::bit_width(left) - 1;
    left ^= 1U << lane;
    Thread& thread = block.lane(warp, lane);
    thread.state = ThreadState::Ready;
    options_.lockstep ? wake(thread, true) : block.pushFront(thread);
  }
}

}  // namespace heddle
