#include "exec/load_store.h"

#include <cstring>

#include "exec/launch.h"
#include "exec/pointers.h"
#include "math/atomics.h"

namespace heddle {
namespace {

bool isAllMemory(Address address, std::uint32_t size) {
  for (Address word = roundDown(address, 4); word < address + size; word += 4) {
    if (!Shadow::isMemory(std::min(word + 4, address + size) - 1)) return false;
  }
  return true;
}

// Where a GPU would stop the kernel. An access that only strays a little goes unnoticed there.
std::optional<Fault> faultFor(Violation violation) {
  using enum Violation;
  if (violation == Misaligned) return Fault::MisalignedAddress;
  if (violation == NotGlobal) return Fault::AddressSpace;
  if (violation == NotDeviceMemory || violation == ForeignShared || violation == ForeignLocal ||
      violation == ForeignDevice || violation == WritesReadOnly)
    return Fault::IllegalAddress;
  return std::nullopt;
}

bool mayPreemptAt(const Site& site) { return Launch::mustAsk() && (site.flags & kContinues) == 0; }

void notePolled(const Access& access) {
  Parking::notePolled(access.newest != nullptr ? access.newest : access.bytes, access.size, access.bytes);
}

// The rank, in the block's cluster, of the block to whose shared memory the pointer leads. It may be far too large.
std::uint64_t rankAt(Address pointer, const Block& block) {
  return sharedOwnerFrom(block.sharedPointer / kSharedStride - block.clusterRank, pointer);
}

// Of the eight bytes from `first` on.
Unset spread(const UnsetBytes& read, unsigned first) {
  Unset unset;
  forEachBit(read.bytes >> first & 255, [&](unsigned byte) {
    unset = {unset.bits | (Bits{255} ^ read.setBits[first + byte]) << 8 * byte, read.origin};
  });
  return unset;
}

}  // namespace

Address LoadStoreUnit::addressFor(Address pointer) const {
  if (inWindow(pointer) || isLocal(pointer)) return pointer;
  const Block& block = *Launch::running().block;
  const Address offset = pointer - block.sharedPointer;
  if (offset < kSharedStride) return block.sharedBase() + offset % windows().slotSize;
  const Block* owner = isInCluster(pointer, block) ? block.cluster->members[rankAt(pointer, block)] : nullptr;
  return owner != nullptr ? owner->sharedBase() + pointer % windows().slotSize : memory_.allocations.shadowed(pointer);
}

bool LoadStoreUnit::isInCluster(Address pointer, const Block& block) {
  return block.cluster && kSharedPointers.holds(pointer) && rankAt(pointer, block) < block.cluster->members.size();
}

Violation LoadStoreUnit::resolveShared(Access& access) const {
  access.owner = access.thread->block;
  if (access.site->variable == nullptr && isInCluster(access.pointer, *access.owner)) {
    access.owner = access.owner->cluster->members[rankAt(access.pointer, *access.owner)];
    if (access.owner == nullptr) return Violation::DeadShared;
  }
  const Block& block = *access.owner;
  const Address offset = access.pointer - block.sharedPointer;
  access.address = block.sharedBase() + offset;
  access.bytes = bytesAt(access.address);
  if (const Variable* variable = access.site->variable) {
    const Range own{variable->address, variable->size};
    return own.holds(offset) && own.holds(offset + access.size - 1) ? Violation::None : Violation::OutsideShared;
  }
  // An index that is far too low leads into the pointers of the block before.
  constexpr Address kBelow = 1 << 18;
  if (offset >= kSharedStride) return -offset < kBelow ? Violation::OutsideShared : Violation::ForeignShared;
  return offset < windows().slotSize && isAllMemory(access.address, access.size) ? Violation::None
                                                                                 : Violation::OutsideShared;
}

Violation LoadStoreUnit::resolveLocal(Access& access) {
  const Thread& thread = *access.thread;
  const LocalPointer pointer{access.address = access.pointer};
  if (pointer.owner() != LocalPointer::ownerOf(thread.block->sharedPointer, thread.rank))
    return Violation::ForeignLocal;
  const Local* local = thread.localAt(access.pointer);
  if (local == nullptr || !local->alive) return Violation::DeadLocal;
  const Range own{0, local->size};
  if (!own.holds(pointer.offset()) || !own.holds(pointer.offset() + access.size - 1)) return Violation::OutsideLocal;
  access.bytes = local->bytes + pointer.offset();
  access.localOrigins = local->origins + pointer.offset();
  return Violation::None;
}

Violation LoadStoreUnit::resolveGlobal(Access& access) {
  const Address address = access.address = memory_.allocations.shadowed(access.pointer);
  access.bytes = inWindow(access.pointer) ? bytesAt(address) : pointerTo(access.pointer);
  if (!inWindow(address) || isShared(address)) return Violation::NotDeviceMemory;
  if (!isAllMemory(address, access.size)) {
    const Allocation* allocation = memory_.allocations.holding(address);
    if (allocation == nullptr || !allocation->holds(address, access.size))
      return memory_.allocations.nearest(address) != nullptr ? Violation::OutsideGlobal : Violation::NotDeviceMemory;
    if (allocation->unborn) return Violation::Unborn;
    memory_.materialise(*allocation, address, access.size);
  }
  if (const LaunchSpec& spec = launch_.spec();
      spec.machine.devices > 1 && !memory_.allocations.holding(address)->isOpenTo(spec.device, spec.peers))
    return Violation::ForeignDevice;
  if (memory_.allocations.anyPools() &&
      !memory_.allocations.holding(address)->allows(address, access.size, launch_.spec().moment))
    return Violation::OutsidePiece;
  const bool writes = access.site->action == Action::Write || (access.isAtomic() && access.site->op != AtomicOp::Load);
  // Neither kind of memory takes the inlined check.
  if (writes && (memory_.allocations.anyPools() || address != access.pointer) &&
      memory_.allocations.holding(address)->isReadOnly({address, access.size}, launch_.spec().device,
                                                       launch_.spec().moment))
    return Violation::WritesReadOnly;
  return writes && inArea(Area::Constant, address) ? Violation::WritesConstant : Violation::None;
}

Violation LoadStoreUnit::resolve(Access& access) {
  const bool shared = access.site->variable != nullptr || kSharedPointers.holds(access.pointer);
  if ((access.site->flags & kGlobalOnly) != 0 && (shared || isLocal(access.pointer)) &&
      !access.thread->isGridConstant(access.pointer))
    return Violation::NotGlobal;
  const Violation violation = shared                    ? resolveShared(access)
                              : isLocal(access.pointer) ? resolveLocal(access)
                                                        : resolveGlobal(access);
  const bool aligned = (access.pointer & (access.site->alignment - 1)) == 0;
  return violation != Violation::None || aligned ? violation : Violation::Misaligned;
}

Address LoadStoreUnit::derived(const Site& site, Address base, Address pointer) {
  const Allocations& allocations = memory_.allocations;
  Thread& thread = Launch::running();
  const bool shared = kSharedPointers.holds(base);
  const Range own = shared
                        ? SharedLayout::reachFrom(launch_.sharedLayout().variables(), thread.block->sharedPointer, base)
                        : allocations.referentOf(base, site.baseIsGiven, launch_.spec().moment).range;
  __heddle_running.reachableAt(site) = {base, own};
  if (pointer == kRefused || own.holds(pointer) || allocations.mayLeadTo(base, pointer, launch_.spec().moment))
    return pointer;
  launch_.tell(&Listener::strayedFrom, Access{&site, &thread, pointer, site.size}, base);
  if (!shared && allocations.nearest(pointer) == nullptr) launch_.fault(Fault::IllegalAddress);
  return kRefused;
}

unsigned LoadStoreUnit::overflow(const Overflow& overflow) {
  auto known = std::ranges::find(overflows_, overflow.site, &Overflow::site);
  if (known == overflows_.end()) known = overflows_.insert(known, overflow);
  return known - overflows_.begin() + 1;
}

void LoadStoreUnit::usesOverflow(const Site& site, unsigned number) {
  launch_.tell(&Listener::usedOverflow, site, overflows_.at(number - 1));
}

bool LoadStoreUnit::admit(Access& access) {
  if (access.pointer == kRefused) return false;
  if (const Violation violation = resolve(access); violation != Violation::None) {
    launch_.tell(&Listener::refused, access, violation);
    if (const std::optional<Fault> fault = faultFor(violation)) launch_.fault(*fault);
    return false;
  }
  launch_.tellOfAccess(&Listener::accessing, access);
  if (access.acquiresLate) launch_.tellOfAccess(&Listener::checked, access);
  if (launch_.spec().has(kOrdersAnything) && access.stores()) launch_.tellOfAccess(&Listener::stored, access);
  if (launch_.observesAccesses()) trace(access);
  return true;
}

void LoadStoreUnit::trace(const Access& access) {
  Intent intent{access.address, access.size, 0, 0};
  if (const auto* operands = static_cast<const char*>(access.operands)) {
    std::memcpy(&intent.operand, operands, access.isAtomic() ? 8 : std::min(access.size, 8U));
    if (access.isAtomic()) std::memcpy(&intent.second, operands + 8, 8);
  }
  Footprint footprint = foresee(*access.site, intent, launch_.spec().machine.weak);
  if (access.newest != nullptr && access.reads()) std::memcpy(&footprint.value, access.bytes, access.size);
  footprint.idle = footprint.idle && access.operands != nullptr && access.bytes == bytesAt(access.address);
  launch_.noteAccess(footprint);
  for (std::uint32_t i = 0; access.reads() && i < access.size; ++i) launch_.noteValue(access.bytes[i]);
}

void* LoadStoreUnit::read(const Site& site, Address pointer) {
  if (mayPreemptAt(site)) launch_.preempt(&site, {addressFor(pointer), site.size});
  Access access{.site = &site, .thread = &Launch::running(), .pointer = pointer, .size = site.size, .mayLag = true};
  const bool valid = admit(access);
  __heddle_running.carried[0] = spread(access.read, 0);
  __heddle_running.carried[1] = spread(access.read, 8);
  if (!valid) return (nowhere_ = {}).data();
  if ((site.flags & kPolled) != 0) notePolled(access);
  return access.bytes;
}

void* LoadStoreUnit::write(const Site& site, Address pointer, const std::array<Bits, 2>& value, UnsetBytes unset) {
  if (mayPreemptAt(site)) launch_.preempt(&site, {addressFor(pointer), site.size, value[0]});
  Access access{&site, &Launch::running(), pointer, site.size, value.data(), unset, false, true};
  if (!admit(access)) return nowhere_.data();
  if ((site.flags & kVolatile) != 0 && std::memcmp(access.bytes, value.data(), site.size) != 0)
    launch_.parking().noteChange(access.bytes, site.size);
  return access.bytes;
}

void LoadStoreUnit::fence(const Site& site, Order order, Scope scope) {
  if (order == Order::Sequential && launch_.spec().machine.weak) {
    static constexpr Site kFence{.action = Action::Other};
    Launch::step();
    launch_.mayPreempt(&site, {kFenceAddress, 4});
    if (launch_.observesAccesses()) launch_.noteAccess({&kFence, kFenceAddress, 4, Effect::Writes, false, 0});
  }
  launch_.tellOfAccess(&Listener::fenced, Launch::running(), order, scope);
}

Bits LoadStoreUnit::atomic(const Site& site, Address pointer, Bits operand, Bits second) {
  if (site.order == Order::Sequential && launch_.spec().machine.weak) fence(site, site.order, site.scope);
  if (mayPreemptAt(site)) launch_.preempt(&site, {addressFor(pointer), site.size, operand, second});
  const std::array operands{operand, second};
  Thread& thread = Launch::running();
  Access access{&site, &thread, pointer, site.size, operands.data(), {}, false, true};
  if (!admit(access)) return 0;
  std::uint64_t old = 0;
  std::memcpy(&old, access.bytes, site.size);
  const std::uint64_t result = applyAtomic(site.op, site.type, old, operand, second, !isShared(access.address));
  const Address data = dataAddress(access.address);
  LastUpdate& last = __heddle_running.lastUpdateNear(data);
  if (site.op != AtomicOp::Load) last.note(data);
  if ((site.flags & kResultUnused) == 0) thread.observation = {data, result, thread.stamp, last.count};
  if (result != old) {
    std::memcpy(access.bytes, &result, site.size);
    launch_.parking().noteChange(access.bytes, site.size);
  }
  if ((site.flags & kPolled) != 0) notePolled(access);
  return old;
}

}  // namespace heddle
