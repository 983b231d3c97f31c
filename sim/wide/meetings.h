// The routines in which lanes or warps meet. The lanes that a call names must be those that have come together.
#pragma once
#include "math/lanes.h"
#include "wide/worker.h"

namespace heddle::wide {

// Visits each set of lanes that name each other.
template <class Visit>
HEDDLE_WIDE void forEachParty(Fiber& me, std::uint32_t lanes, SiteWord word, Visit visit) {
  const Lanes members = load(me.operands[0]) & me.live;
  for (std::uint32_t left = lanes; left != 0;) {
    const std::uint32_t party = me.operands[0][std::countr_zero(left)] & me.live;
    if ((left & where(members == party)) != party || party == 0)
      me.worker->leave(Reason::Divergence, me.worker->siteOf(word));
    HEDDLE_INLINED visit(party);
    left &= ~party;
  }
}

HEDDLE_WIDE void barrier(Fiber& me, std::uint32_t lanes, SiteWord word, std::uint64_t /*unused*/) {
  if (lanes != me.live) me.worker->leave(Reason::Divergence, me.worker->siteOf(word));
  me.worker->arrive(me, word.index);
}
HEDDLE_WIDE void vote(Fiber& me, std::uint32_t lanes, SiteWord word, std::uint64_t /*unused*/) {
  if (lanes != me.live) me.worker->leave(Reason::Divergence, me.worker->siteOf(word));
  const std::uint32_t votes = std::popcount(lanes & where(load(me.operands[0]) != 0));
  std::tie(me.results[0][0], me.results[1][0]) = me.worker->vote(me, word.index, votes);
}

// A warp that has gone round twice and changed nothing waits for another, which may never come.
HEDDLE_WIDE void poll(Fiber& me, std::uint32_t /*lanes*/, SiteWord word, std::uint64_t /*unused*/) {
  constexpr std::uint32_t kMostPolls = 1 << 16;
  if (++me.polls > kMostPolls) me.worker->leave(Reason::Waiting, me.worker->siteOf(word));
  if (me.polls > 1 && me.worker->isShuffled) me.worker->letOtherBlocksGoOn(true);
  if (me.polls > 1 && me.worker->attempt->job.rules.pollsYield)
    me.worker->isInCluster ? me.worker->yieldInCluster(me) : me.worker->yield(me);
}

// It orders the lanes that it names and that have exited, too.
HEDDLE_WIDE void syncWarp(Fiber& me, std::uint32_t lanes, SiteWord word, std::uint64_t /*unused*/) {
  const Lanes named = load(me.operands[0]) & me.lanes;
  forEachParty(me, lanes, word, [&](std::uint32_t party) {
    const std::uint32_t first = named[std::countr_zero(party)];
    me.worker->synchronise(me, (party & where(named != first)) == 0 ? first : party);
  });
}

inline void meetNamed(Fiber& me, std::uint32_t lanes, SiteWord word, std::uint64_t op) {
  me.worker->barriers().meetNamed(me, lanes, me.worker->siteOf(word), static_cast<WarpOp>(op));
}

HEDDLE_WIDE void testBarrier(Fiber& me, std::uint32_t lanes, SiteWord word, std::uint64_t /*unused*/) {
  me.worker->makeRoomInTime();
  const std::uint32_t over = where(load(me.operands[2]) != 0);
  // The load before this has shown the addresses to be in the block's shared memory, so their low words tell them
  // apart.
  forEachGroup(me.operands[0], lanes, [&](std::uint32_t /*low*/, std::uint32_t group) {
    me.worker->barriers().test(me, group, me.worker->siteOf(word), joined(&me.operands[0], std::countr_zero(group)),
                               group & over);
  });
}

inline void fence(Fiber& me, std::uint32_t lanes, SiteWord /*word*/, std::uint64_t argument) {
  const auto scope = static_cast<Scope>(argument >> 8);
  if (scope >= Scope::Device && me.worker->attempt->logsAccesses) me.worker->needClocks(nullptr);
  if (!me.worker->keepsClocks) return;
  me.worker->makeRoomInTime();
  me.worker->advance(me);
  me.worker->clocks.fence(me, lanes, static_cast<Order>(argument & 255), scope);
}

// Where the first lane takes no part, its result is that of one that does.
HEDDLE_WIDE void give(Fiber& me, std::uint32_t party, std::uint32_t lanes, std::uint32_t result) {
  store(me.results[0], party == lanes ? all(result) : among(party) ? all(result) : load(me.results[0]));
}

HEDDLE_WIDE void ballot(Fiber& me, std::uint32_t lanes, SiteWord word, std::uint64_t /*unused*/) {
  const std::uint32_t yes = where(load(me.operands[1]) != 0);
  forEachParty(me, lanes, word, [&](std::uint32_t party) { give(me, party, lanes, yes & party); });
}

HEDDLE_WIDE void shuffle(Fiber& me, std::uint32_t lanes, SiteWord word, std::uint64_t op) {
  const auto& [members, values, b, c] = firstRows<4>(me);
  forEachParty(me, lanes, word, [](std::uint32_t /*party*/) {});
  Row sources;
  for (unsigned lane = 0; lane < kWarpSize; ++lane)
    sources[lane] = shuffleSource(static_cast<WarpOp>(op), static_cast<int>(lane), b[lane], c[lane]);
  const Truths inRange = load(sources) < kWarpSize;
  const Lanes from = inRange ? load(sources) : kLaneNumbers;
  if ((lanes & where(((load(members) & me.live) >> from & 1) == 0)) != 0)
    me.worker->leave(Reason::Unset, me.worker->siteOf(word));
  store(sources, from);
  store(me.results[1], inRange ? all(1) : all(0));
  Lanes taken;
#pragma GCC unroll 32
  for (unsigned lane = 0; lane < kWarpSize; ++lane) taken[lane] = values[sources[lane]];
  store(me.results[0], taken);
}

HEDDLE_WIDE void collective(Fiber& me, std::uint32_t lanes, SiteWord word, std::uint64_t argument) {
  const auto op = static_cast<WarpOp>(argument);
  const auto& [members, low, high] = firstRows<3>(me);
  const auto matching = [&](unsigned lane) __attribute__((always_inline)) {
    return where(load(low) == low[lane] && load(high) == high[lane]);
  };
  forEachParty(me, lanes, word, [&](std::uint32_t party) {
    const unsigned first = std::countr_zero(party);
    if (op == WarpOp::MatchAny) {
      forEachLane(party, [&](unsigned lane) { me.results[0][lane] = party & matching(lane); });
      if (party == lanes) me.results[0][0] = me.results[0][first];
    } else if (op == WarpOp::MatchAll) {
      give(me, party, lanes, (party & ~matching(first)) == 0 ? party : 0);
    } else if (op != WarpOp::Meet) {
      std::uint32_t total = low[first];
      forEachLane(party & (party - 1), [&](unsigned lane) { total = reduce(op, total, low[lane]); });
      give(me, party, lanes, total);
    }
  });
}

}  // namespace heddle::wide
