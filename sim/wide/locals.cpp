#include "wide/locals.h"

#include "exec/pointers.h"
#include "wide/accesses.h"

namespace heddle::wide {
namespace {

constexpr Address kNextLane = Address{1} << LocalPointer::kOwnerShift;

}  // namespace

void Locals::Unset::add(Fiber& me, std::uint32_t more, Origin given) {
  if (lanes != 0 && origin != given) me.worker->leave(Reason::Unset);
  *this = {lanes | more, given};
}

void Locals::keepOnly(std::size_t count) {
  if (count < variables_.size()) used_ = variables_[count].start;
  variables_.resize(count);
  if (count == 0) pushes_ = 0;
}

void Locals::push(Fiber& me, std::uint32_t lanes, std::uint32_t size, const Site& declaration) {
  if (variables_.size() == LocalPointer::kMostLocals || size > kLargestWideFrame) me.worker->leave(Reason::Size);
  const Address pointer =
      LocalPointer::to(LocalPointer::ownerOf(me.shared, me.number * kWarpSize), me.calls + pushes_++, count()).bits;
  variables_.push_back({pointer, size, lanes, (declaration.flags & kGridConstant) != 0, used_});
  if (unset_.size() < used_ + size) unset_.resize(used_ + size), bytes_.resize(unset_.size() * kWarpSize);
  std::fill_n(unset_.data() + used_, size, Unset{});
  std::fill_n(bytes_.data() + used_ * kWarpSize, size * kWarpSize, 0);
  used_ += size;
  store(me.results[0], all(pointer));
  store(me.results[1], all(pointer >> 32) + kLaneNumbers * static_cast<std::uint32_t>(kNextLane >> 32));
}

bool Locals::isGridConstant(Address pointer) const {
  const std::size_t index = LocalPointer{pointer}.index();
  return index < variables_.size() && variables_[index].isGridConstant;
}

void Locals::setAlive(Fiber& me, std::uint32_t lanes, bool alive) {
  std::uint32_t& own = variables_[LocalPointer{joined(&me.operands[0], std::countr_zero(lanes))}.index()].alive;
  own = alive ? own | lanes : own & ~lanes;
}

Locals::Place Locals::at(Fiber& me, unsigned lane, Address pointer, std::uint32_t size, const Site* site) {
  const std::size_t index = LocalPointer{pointer}.index();
  if (index >= variables_.size()) me.worker->leave(Reason::Stray, site);
  const Variable& variable = variables_[index];
  const Address offset = pointer - (variable.pointer + lane * kNextLane);
  if (offset >= variable.size || offset + size > variable.size || (variable.alive >> lane & 1) == 0)
    me.worker->leave(Reason::Stray, site);
  return {&bytes_[variable.start * kWarpSize + std::size_t{lane} * variable.size + offset],
          &unset_[variable.start + offset]};
}

void callFunction(Fiber& me, std::uint32_t lanes, SiteWord word, Address function) {
  Worker& worker = *me.worker;
  if (++me.depth > worker.deepestCall || !worker.hasStackLeft()) worker.leave(Reason::Call, worker.siteOf(word));
  const std::size_t locals = me.locals.count();
  me.called = lanes;
  ++me.calls;
  pointerTo<WideEntry>(function)(me);
  me.locals.keepOnly(locals);
  --me.depth;
}

void pushLocal(Fiber& me, std::uint32_t lanes, SiteWord word, std::uint64_t size) {
  me.locals.push(me, lanes, size, *me.worker->siteOf(word));
}

void setLocalAlive(Fiber& me, std::uint32_t lanes, SiteWord /*word*/, std::uint64_t /*unused*/) {
  me.locals.setAlive(me, lanes, me.operands[2][std::countr_zero(lanes)] != 0);
}

// The compiler has made the pointer, the length and the origin from constants, so they are alike in all the lanes.
void unsetLocal(Fiber& me, std::uint32_t lanes, SiteWord /*word*/, std::uint64_t /*unused*/) {
  const unsigned first = std::countr_zero(lanes);
  const std::uint32_t length = me.operands[2][first];
  if (length == 0) return;
  const Locals::Place place = me.locals.at(me, first, joined(&me.operands[0], first), length, nullptr);
  for (Locals::Unset& byte : std::span(place.unset, length)) {
    byte.lanes &= ~lanes;
    if (const Origin origin = me.operands[3][first]) byte.add(me, lanes, origin);
  }
}

namespace {

template <unsigned Size>
void accessLocals(Fiber& me, std::uint32_t lanes, SiteState& state, Address base, bool writes) {
  forEachLane(lanes, [&](unsigned lane) {
    const auto [bytes, unset] = me.locals.at(me, lane, base + me.farOffsets[lane], Size, state.site);
    for (unsigned part = 0; part < kWordsIn<Size>; ++part) {
      const auto value = static_cast<Word<Size>>(me.operands[part][lane]);
      writes ? void(std::memcpy(bytes + part * sizeof value, &value, sizeof value))
             : void(me.results[part][lane] = wordAt<Size>(bytes, part));
    }
    std::uint32_t any = 0;
    for (unsigned byte = 0; byte < Size; ++byte) any |= unset[byte].lanes;
    for (unsigned byte = 0; (any >> lane & 1) != 0 && byte < Size; ++byte) {
      if (writes) unset[byte].lanes &= ~(1U << lane);
      if ((unset[byte].lanes >> lane & 1) != 0) me.worker->readUnset(me, state, lane, 1U << byte, unset[byte].origin);
    }
  });
}

}  // namespace

std::uint32_t accessLocals(Fiber& me, std::uint32_t lanes, SiteWord word, Address base) {
  SiteState& state = stateOf(me, word);
  std::uint32_t own = 0;
  Address every = 0;
  forEachLane(lanes, [&](unsigned lane) {
    const Address pointer = base + me.farOffsets[lane];
    if (isLocal(pointer)) own |= 1U << lane, every |= pointer;
  });
  if (state.site->isAtomic() || me.behalf != Behalf::Thread) me.worker->leave(Reason::Feature, state.site);
  if (every % (1U << word.alignmentLog) != 0 || state.site->variable != nullptr ||
      (state.site->flags & kGlobalOnly) != 0)
    me.worker->leave(Reason::Stray, state.site);
  constexpr std::array kBySize{accessLocals<1>, accessLocals<2>, accessLocals<4>, accessLocals<8>, accessLocals<16>};
  kBySize[std::countr_zero(sizeOf(static_cast<Routine>(word.routine)))](me, own, state, base,
                                                                        state.site->action == Action::Write);
  return own;
}

}  // namespace heddle::wide
