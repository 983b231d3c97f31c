#include "wide/locals.h"

#include "exec/pointers.h"
#include "wide/accesses.h"

namespace heddle::wide {
namespace {

constexpr Address kNextLane = Address{1} << LocalPointer::kOwnerShift;

}  // namespace

void Locals::Unset::add(Fiber& me, std::uint32_t more, Origin given, std::uint8_t set) {
  if (lanes != 0 && (origin != given || setBits != set)) me.worker->leave(Reason::Unset);
  *this = {lanes | more, given, set};
}

void Locals::keepOnly(std::size_t count) {
  if (count < variables_.size()) used_ = variables_[count].start;
  variables_.resize(count);
}

void Locals::push(Fiber& me, std::uint32_t lanes, std::uint32_t size, const Site& declaration) {
  if (variables_.size() == LocalPointer::kMostLocals || size > kLargestWideFrame) me.worker->leave(Reason::Size);
  variables_.push_back({0, size, lanes, (declaration.flags & kGridConstant) != 0, used_});
  size = roundUp(size, 16);
  if (unset_.size() < used_ + size) unset_.resize(used_ + size), bytes_.resize(unset_.size() * kWarpSize);
  std::fill_n(unset_.data() + used_, size, Unset{});
  std::fill_n(bytes_.data() + used_ * kWarpSize, size * kWarpSize, 0);
  used_ += size;
  renew(me, count() - 1);
}

void Locals::renew(Fiber& me, std::size_t index) {
  const Address pointer = variables_[index].pointer =
      LocalPointer::to(LocalPointer::ownerOf(me.shared, me.number * kWarpSize), me.lives++, index).bits;
  store(me.results[0], all(pointer));
  store(me.results[1], all(pointer >> 32) + kLaneNumbers * static_cast<std::uint32_t>(kNextLane >> 32));
}

Address Locals::asRenewed(Address pointer) const {
  const LocalPointer parts{pointer};
  return variables_[parts.index()].pointer + parts.offset();
}

bool Locals::isGridConstant(Address pointer) const {
  const std::size_t index = LocalPointer{pointer}.index();
  return index < variables_.size() && variables_[index].isGridConstant;
}

void Locals::setAlive(Fiber& me, std::uint32_t lanes, bool alive) {
  std::uint32_t& own = variables_[LocalPointer{joined(&me.operands[0], std::countr_zero(lanes))}.index()].alive;
  own = alive ? own | lanes : own & ~lanes;
}

Locals::Place Locals::at(Fiber& me, std::uint32_t lanes, Address pointer, std::uint32_t size, const Site* site) {
  const std::size_t index = LocalPointer{pointer}.index();
  if (index >= variables_.size()) me.worker->leave(Reason::Stray, site);
  const Variable& variable = variables_[index];
  const Address offset = pointer - (variable.pointer + std::countr_zero(lanes) * kNextLane);
  if (offset >= variable.size || offset + size > variable.size || (lanes & ~variable.alive) != 0)
    me.worker->leave(Reason::Stray, site);
  return {bytes_.data(), variable.start + offset, &unset_[variable.start + offset]};
}

void callFunction(Fiber& me, std::uint32_t lanes, SiteWord word, Address function) {
  Worker& worker = *me.worker;
  if (++me.depth > worker.deepestCall || !worker.hasStackLeft()) worker.leave(Reason::Call, worker.siteOf(word));
  const std::size_t locals = me.locals.count();
  me.called = lanes;
  pointerTo<WideEntry>(function)(me);
  me.locals.keepOnly(locals);
  --me.depth;
}

void pushLocal(Fiber& me, std::uint32_t lanes, SiteWord word, std::uint64_t size) {
  me.locals.push(me, lanes, size, *me.worker->siteOf(word));
}

void renewLocal(Fiber& me, std::uint32_t lanes, SiteWord /*word*/, std::uint64_t /*unused*/) {
  me.locals.renew(me, LocalPointer{joined(&me.operands[0], std::countr_zero(lanes))}.index());
}

void setLocalAlive(Fiber& me, std::uint32_t lanes, SiteWord /*word*/, std::uint64_t /*unused*/) {
  me.locals.setAlive(me, lanes, me.operands[2][std::countr_zero(lanes)] != 0);
}

// The compiler has made the pointer, the length and the origin from constants, so they are alike in all the lanes.
void unsetLocal(Fiber& me, std::uint32_t lanes, SiteWord /*word*/, std::uint64_t /*unused*/) {
  const unsigned first = std::countr_zero(lanes);
  const std::uint32_t length = me.operands[2][first];
  if (length == 0) return;
  const Address pointer = me.locals.asRenewed(joined(&me.operands[0], first)) + first * kNextLane;
  const Locals::Place place = me.locals.at(me, lanes, pointer, length, nullptr);
  for (Locals::Unset& byte : std::span(place.unset, length)) {
    byte.lanes &= ~lanes;
    if (const Origin origin = me.operands[3][first]) byte.add(me, lanes, origin);
  }
}

namespace {

void accessLocal(Fiber& me, std::uint32_t lanes, SiteState& state, Address pointer, unsigned size) {
  const Locals::Place place = me.locals.at(me, lanes, pointer, size, state.site);
  const bool writes = state.site->action == Action::Write;
  for (unsigned part = 0; part < size / 4; ++part) {
    auto* row = reinterpret_cast<std::uint32_t*>(place.of(0, 4 * part));
    std::uint32_t* __restrict to = writes ? row : me.results[part].data();
    const std::uint32_t* __restrict from = writes ? me.operands[part].data() : row;
    lanes == kAllLanes ? void(std::copy_n(from, kWarpSize, to))
                       : forEachBit(lanes, [&](unsigned lane) { to[lane] = from[lane]; });
  }
  forEachBit(size < 4 ? lanes : 0, [&](unsigned lane) {
    if (!writes) me.results[0][lane] = 0;
    writes ? std::memcpy(place.of(lane, 0), &me.operands[0][lane], size)
           : std::memcpy(&me.results[0][lane], place.of(lane, 0), size);
  });
  for (unsigned byte = 0; byte < size; ++byte) {
    Locals::Unset& unset = place.unset[byte];
    if (writes) unset.lanes &= ~lanes;
    forEachBit(unset.lanes & lanes, [&](unsigned lane) {
      me.worker->readUnset(me, state, lane, UnsetBytes::ofByte(byte, unset.origin, unset.setBits));
    });
  }
}

}  // namespace

std::uint32_t accessLocals(Fiber& me, std::uint32_t lanes, SiteWord word, Address base) {
  SiteState& state = stateOf(me, word);
  const Site& site = *state.site;
  const unsigned first = std::countr_zero(lanes);
  const Address pointer = base + me.farOffsets[first];
  const Address ofLaneZero = me.farOffsets[first] - first * kNextLane;
  std::uint32_t alike = 0;
  for (unsigned lane = 0; lane < kWarpSize; ++lane)
    alike |= me.farOffsets[lane] == ofLaneZero + lane * kNextLane ? 1U << lane : 0;
  if (site.isAtomic() || me.behalf != Behalf::Thread) me.worker->leave(Reason::Feature, &site);
  if (pointer % (1U << word.alignmentLog) != 0 || site.variable != nullptr || (site.flags & kGlobalOnly) != 0)
    me.worker->leave(Reason::Stray, &site);
  accessLocal(me, lanes & alike, state, pointer, sizeOfAccess(static_cast<Routine>(word.routine)));
  return lanes & alike;
}

}  // namespace heddle::wide
