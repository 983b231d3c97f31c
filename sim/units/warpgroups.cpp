#include "units/warpgroups.h"

#include <cstring>

#include "abi/atomic_ops.h"
#include "math/formats.h"

namespace heddle {

void Warpgroups::blockStarted(Block& block) {
  if (blocks_.size() <= block.seat) blocks_.resize(block.seat + 1);
  blocks_[block.seat].lanes.assign(block.warps.size() * kWarpSize, {});
  blocks_[block.seat].warpgroups.assign((block.threads.size() + kWarpgroupThreads - 1) / kWarpgroupThreads, {});
}

Time Warpgroups::timeOfGroup(std::uint32_t group) {
  Warpgroup& own = ownGroup();
  while (own.times.size() <= group) own.times.push_back(ordering_.channels().next(own.channel));
  return own.times[group];
}

void Warpgroups::unsetDecides(const Site& site, Origin origin, Decision /*decision*/) {
  if (!isSumOfGroup(origin)) return;
  const Lane& lane = own();
  // Triton leaves some waits to ptxas, which adds them.
  if (origin >> 1 <= lane.waited || lane.latest == nullptr || launch_.spec().has(kOfTriton)) return;
  tell(misuse::UnfinishedSum{site, *lane.latest, origin >> 1 <= lane.committed});
}

// Sums may pass straight from one wgmma to the next. All other registers must be at rest, and fenced.
void Warpgroups::checkRegisters(const Wgmma& product) {
  Lane& lane = own();
  // Sums that are to be overwritten have been read since they were made.
  bool needsFence = product.form.aInRegisters || !product.has(kAddsToSums);
  for (Register& sum : std::span(lane.registers).first(product.sumRegisters())) {
    needsFence = needsFence || !isSumOfGroup(sum.origin) || sum.origin == computed(sum.origin);
    if (!product.has(kAddsToSums)) sum = {};
  }
  for (unsigned i = 0; product.form.aInRegisters && i < 4; ++i)
    unsetDecides(*product.site, lane.registers[kFirstOfA + i].origin, {});
  if (needsFence && !lane.isFenced) tell(misuse::Wgmma{*product.site, misuse::Wgmma::Fault::Unfenced});
}

void Warpgroups::fetch(const Wgmma& product, bool isB, std::span<Origin> origins) {
  static constexpr std::array<unsigned char, 16> kZeros{};
  Thread& thread = Launch::running();
  const Site& site = sites_.derived(*product.site, Action::Read, 16, kAsynchronous | kProxied, kWgmma.data());
  const Time time = timeOfGroup(own().committed);
  product.findPieces(isB, thread.warp(), pieces_);
  for (const Wgmma::Piece piece : pieces_) {
    Access access{.site = &site,
                  .thread = &thread,
                  .pointer = thread.block->sharedPointer + piece.offset,
                  .size = 16,
                  .time = time};
    operands_.take(product, isB, piece, launch_.loadStore().admit(access) ? access.bytes : kZeros.data());
    for (unsigned i = 0; access.read.origin != 0 && i < 8; ++i) {
      if (product.isTransposed(isB) && (access.read.bytes >> 2 * i & 3) == 0) continue;
      Origin& origin = origins[piece.line + (product.isTransposed(isB) ? i : 0)];
      origin = std::max(origin, access.read.origin);
    }
  }
}

void Warpgroups::workOut(const Wgmma& product, std::span<Lane> lanes) {
  const WgmmaForm& form = product.form;
  std::array<Origin, kRowsOfWarp> ofRows{};
  std::array<Origin, WgmmaOperands::kMostColumns> ofColumns{};
  fetch(product, true, ofColumns);
  operands_.decodeB(product);
  if (!form.aInRegisters) fetch(product, false, ofRows);
  for (unsigned row = 0; row < kRowsOfWarp && form.aInRegisters; ++row) {
    for (unsigned word = 0; word < WgmmaOperands::kDenseBytes / 4; ++word) {
      const auto [index, lane] = WgmmaOperands::placeOfA(row, word);
      ofRows[row] = std::max(ofRows[row], lanes[lane].registers[index].origin);
    }
  }
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    for (unsigned i = 0; i < product.sumRegisters(); ++i) registers_[i][lane] = lanes[lane].registers[i].bits;
    for (unsigned i = kFirstOfA; i < registers_.size(); ++i) registers_[i][lane] = lanes[lane].registers[i].bits;
  }
  if (!operands_.multiply(product, registers_))
    tell(misuse::Wgmma{*product.site, misuse::Wgmma::Fault::RepeatedColumn});
  const Origin mark = markOfSums(own().committed);
  for (unsigned row = 0; row < kRowsOfWarp; ++row) {
    for (unsigned column = 0; column < form.columns; ++column) {
      const auto [index, lane] = WgmmaOperands::placeOfSum(form, row, column);
      Register& target = lanes[lane].registers[index];
      const Origin unset = std::max({target.origin, ofRows[row], ofColumns[column]});
      target = {registers_[index][lane], unset > mark ? computed(unset) : mark};
    }
  }
}

void Warpgroups::multiply(const Wgmma& product) {
  Thread& thread = Launch::running();
  checkRegisters(product);
  own().latest = product.site;
  own().issue(*product.site);
  const std::uint64_t number = ++own().issued;
  thread.meeting = {.op = WarpOp::Sync, .mask = kAllLanes};
  launch_.warpOps().meet(product.site);
  Warpgroup& group = ownGroup();
  if (std::uint64_t& worked = group.worked[thread.warp() % 4]; worked != number) {
    if (std::ranges::max(group.worked) < number) group.latest = product;
    worked = number;
    workOut(product, std::span(ownBlock().lanes).subspan(thread.rank - thread.lane(), kWarpSize));
  }
  if (!launch_.spec().machine.rules().meetsAtEachWgmma) return;
  if (product.a != group.latest.a || product.b != group.latest.b)
    tell(misuse::Wgmma{*product.site, misuse::Wgmma::Fault::DifferentDescriptors});
  meet(*product.site);
}

void Warpgroups::meet(const Site& site) {
  Thread& thread = Launch::running();
  thread.meeting = {.op = WarpOp::BarrierSync,
                    .mask = kAllLanes,
                    .value = kWarpgroupBarrier + thread.rank / kWarpgroupThreads,
                    .argument = kWarpgroupThreads};
  launch_.warpOps().meet(&site);
}

void Warpgroups::hold(Bits variable) {
  if (const std::optional<WgmmaGroups::Held> held = own().hold(variable))
    tell(misuse::ChangedOperand{*held->change, *held->reader});
}

void Warpgroups::commit(const Site& site) {
  if (!launch_.spec().machine.rules().meetsAtEachWgmma) meet(site);
  ++own().committed;
}

void Warpgroups::wait(std::uint32_t groupsLeft) {
  Lane& lane = own();
  if (!lane.wait(groupsLeft)) return;
  ordering_.learn(Launch::running(), ordering_.channels().completionOf(timeOfGroup(lane.waited - 1)));
}

constexpr UnitKind Warpgroups::kKind{"wgmma", attachIfNeeded<Warpgroups>};
constexpr const UnitKind& kWarpgroups = Warpgroups::kKind;
HEDDLE_REGISTER_IN(unitKinds, kWarpgroups);

}  // namespace heddle
