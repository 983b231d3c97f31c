#include "exec/warp_ops.h"

#include "exec/launch.h"

namespace heddle {

void WarpOps::meet(const Site* site) {
  Thread& me = Launch::running();
  Meeting& meeting = me.meeting;
  Block& own = *me.block;
  const bool lockstep = launch_.lockstep();
  if (meeting.op == WarpOp::ActiveMask && lockstep) launch_.preempt(site, {});
  Launch::step();

  me.site = site;
  if (launch_.spec().has(kPolls)) me.polling.met = true;
  if (meeting.op != WarpOp::ActiveMask && (meeting.mask & me.laneBit()) == 0) {
    launch_.tell(&Listener::callerNotInMask, me);
    meeting.result = static_cast<std::uint32_t>(meeting.value);
    return;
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
  if (meeting.op == WarpOp::ActiveMask && meeting.argument == 0 && !lockstep) {
    launch_.tell(&Listener::beyondScheduling, "the kernel uses __activemask()");
    if (launch_.chooser().choose(Choice::Diverge, 2) != 0) review(own, me.warp(), true);
  }
  launch_.stop();
  launch_.noteValue(meeting.result);
}

void WarpOps::review(Block& block, unsigned warp, bool impatient) {
  const Warp& state = block.warps[warp];
  std::uint32_t converging = state.converging;
  // Lanes that name the whole warp can only finish together, which spares the usual case any search.
  const std::uint32_t stuck = state.waiting == state.live ? 0 : state.wantingAll;
  for (std::uint32_t unseen = state.waiting & ~converging & ~stuck; unseen != 0;) {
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
  if (converging != 0) complete(block, warp, block.earliestLanes(warp, converging));
}

void WarpOps::complete(Block& block, unsigned warp, std::uint32_t lanes) {
  const Party party{block, warp, lanes};
  const WarpOp op = party.first().op;
  computeCollective(party, origins_);
  Warp& state = block.warps[warp];
  if ((state.aligned & lanes) != 0) launch_.tell(&Listener::alignedLanesMet, block, warp, lanes, state.needsAllLanes);
  state.aligned &= ~lanes;
  state.waiting &= ~lanes;
  state.converging &= ~lanes;
  state.wantingAll &= ~lanes;
  block.atWarpOps -= std::popcount(lanes);
  launch_.tellWaited(std::array{&block}, 1U << warp, lanes);
  if (op == WarpOp::BarrierSync || op == WarpOp::BarrierArrive)
    return launch_.barriers().arriveAtNamed(block, warp, lanes);
  if (op == WarpOp::Sync)
    launch_.tell(&Listener::lanesSynchronised, block, warp, party.first().mask & block.lanesOf(warp));
  std::optional<Time> earliest;
  for (std::uint32_t left = lanes; left != 0;) {
    const unsigned lane = std::bit_width(left) - 1;
    left ^= 1U << lane;
    Company& company = block.lane(warp, lane).company;
    if (company.lanes == 0) {
      forEachBit(earliest ? 0 : lanes, [&](unsigned other) {
        earliest = std::min(earliest.value_or(kLastTime), block.lane(warp, other).time());
      });
      company.since = earliest.value_or(0);
    }
    company.lanes |= lanes;
    launch_.wake(block.lane(warp, lane), true);
  }
}

}  // namespace heddle
