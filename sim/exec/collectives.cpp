#include "exec/collectives.h"

#include <algorithm>

#include "abi/hooks.h"
#include "math/lanes.h"

namespace heddle {
namespace {

constexpr std::uint64_t kWord = 0xffffffff;

void give(const Party& party, std::uint64_t result, Unset unset = {}) {
  forEachBit(party.lanes, [&](unsigned lane) {
    party.of(lane).result = result;
    party.of(lane).unsetResult = unset;
  });
}

std::uint32_t holding(const Party& party, std::uint64_t value) {
  return party.where([&](const Meeting& other) { return other.value == value; });
}

void shuffle(const Party& party, int lane, Origins& origins) {
  Meeting& mine = party.of(lane);
  const int source = shuffleSource(mine.op, lane, mine.argument, mine.argument >> 32);
  const bool inRange = source >= 0;
  if (!inRange || (party.lanes >> source & 1) != 0) {
    const Meeting& giver = inRange ? party.of(source) : mine;
    mine.result = (inRange ? kShuffleInRange : 0) | giver.value;
    mine.unsetResult = giver.unset;
    return;
  }
  const Thread& thread = party.block.lane(party.warp, lane);
  const Origin origin = origins.add({.kind = Provenance::Kind::AbsentLane,
                                     .site = thread.site,
                                     .thread = std::to_array(thread.index),
                                     .block = std::to_array(party.block.index)});
  mine.result = kShuffleInRange;
  mine.unsetResult = {kWord, computed(origin)};
}

// A lane whose operand is unset spoils only what it could change.
void vote(const Party& party, WarpOp op) {
  Origin origin = 0;
  const std::uint32_t unsure = party.where([&](const Meeting& lane) {
    origin = std::max(origin, computed(lane.unset.origin));
    return lane.unset.origin != 0;
  });
  const auto spoilt = [&](std::uint64_t bits) { return origin != 0 && bits != 0 ? Unset{bits, origin} : Unset{}; };
  const std::uint32_t yes = party.lanes & ~holding(party, 0);
  const bool surelyYes = (yes & ~unsure) != 0;
  const bool surelyNo = (party.lanes & ~yes & ~unsure) != 0;
  switch (op) {
    case WarpOp::Ballot: return give(party, yes, spoilt(unsure));
    case WarpOp::All: return give(party, yes == party.lanes ? 1 : 0, spoilt(surelyNo ? 0 : 1));
    case WarpOp::Any: return give(party, yes != 0 ? 1 : 0, spoilt(surelyYes ? 0 : 1));
    case WarpOp::Uniform:
      return give(party, yes == 0 || yes == party.lanes ? 1 : 0, spoilt(surelyYes && surelyNo ? 0 : 1));
    case WarpOp::MatchAll:
      return give(party, holding(party, party.first().value) == party.lanes ? party.lanes : 0, spoilt(kWord));
    case WarpOp::MatchAny:
      return forEachBit(party.lanes, [&](unsigned lane) {
        Meeting& mine = party.of(lane);
        mine.result = holding(party, mine.value);
        mine.unsetResult = spoilt(mine.unset.origin != 0 ? party.lanes & ~(1U << lane) : unsure);
      });
    default: {
      auto total = static_cast<std::uint32_t>(party.first().value);
      forEachBit(party.lanes & (party.lanes - 1),
                 [&](unsigned lane) { total = reduce(op, total, static_cast<std::uint32_t>(party.of(lane).value)); });
      give(party, total, spoilt(kWord));
    }
  }
}

}  // namespace

void computeCollective(const Party& party, Origins& origins) {
  const Meeting& first = party.first();
  switch (first.op) {
    case WarpOp::Sync:
    case WarpOp::Meet:
    case WarpOp::BarrierSync:
    case WarpOp::BarrierArrive: return;
    case WarpOp::ActiveMask: return give(party, party.lanes);
    case WarpOp::ShuffleIndex:
    case WarpOp::ShuffleUp:
    case WarpOp::ShuffleDown:
    case WarpOp::ShuffleXor:
      return forEachBit(party.lanes, [&](unsigned lane) { shuffle(party, static_cast<int>(lane), origins); });
    case WarpOp::MultiplyTiles:
      return party.block.warps[party.warp].tiles->multiply(std::bit_cast<__heddle::TileProduct>(first.argument));
    default: return vote(party, first.op);
  }
}

}  // namespace heddle
