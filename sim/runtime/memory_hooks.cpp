// Where a kernel's accesses come when the inlined check cannot settle them.
#include <cstring>

#include "math/atomics.h"
#include "runtime/device.h"

namespace heddle {
namespace {

// A bad access is not carried out: it reads zeros from here, or writes here.
alignas(16) std::array<unsigned char, 16> nowhere;

std::uint64_t spread(std::uint32_t bytes) {
  std::uint64_t bits = 0;
  forEachBit(bytes & 255, [&](unsigned byte) { bits |= std::uint64_t{255} << 8 * byte; });
  return bits;
}

// A byte is unset only if all its bits are, so that setting one bit-field does not leave its byte suspect.
std::uint32_t gather(std::uint64_t bits) {
  std::uint32_t bytes = 0;
  for (unsigned byte = 0; bits != 0; ++byte, bits >>= 8) bytes |= (bits & 255) == 255 ? 1U << byte : 0;
  return bytes;
}

}  // namespace

unsigned char* Device::access(const Site& site, Address address, std::uint32_t size, const void* value,
                              std::uint32_t& unset, bool pending) {
  const Bounds::Verdict verdict = bounds.admit(site, address, size);
  if (verdict.bytes == nullptr) {
    if (verdict.faults)
      fault((address & (site.alignment - 1)) != 0 ? cudaErrorMisalignedAddress : cudaErrorIllegalAddress);
    unset = 0;
    return nullptr;
  }
  Thread& thread = Grid::running();
  const bool isAtomic = site.action == Action::Atomic;
  const bool strong = isAtomic || (site.flags & kVolatile) != 0;
  const bool reads = site.action == Action::Read || (isAtomic && site.op != AtomicOp::Store);
  const bool ordered = strong && ordering.reach() == Reach::Anything;
  races.tidy();
  if (strong && reads && (site.flags & kPolled) != 0) races.markPolled(verdict.shadowed);
  // A thread that drops an atomic's result cannot know whose release came before it.
  const bool learns = reads && ((site.flags & kResultUnused) == 0 || site.order != Order::Relaxed);
  if (ordered && learns) ordering.observe(thread, verdict.shadowed, site.order, site.scope);
  if (unset != 0) initialisation.copied(verdict.shadowed);
  unset = races.access({&site, verdict.shadowed, size, &thread, nullptr, nullptr, verdict.bytes,
                        static_cast<const unsigned char*>(value), unset, pending});
  if (reads && unset != 0) initialisation.read(site, verdict.shadowed);
  if (site.action == Action::Write && ordering.reach() == Reach::Anything) {
    if (strong) {
      ordering.publish(thread, verdict.shadowed, Order::Relaxed, Scope::System, false);
    } else {
      ordering.overwrite(verdict.shadowed);
    }
  }
  if (grid->observesAccesses()) {
    Intent intent{verdict.shadowed, size, 0, 0};
    if (value != nullptr) std::memcpy(&intent.operand, value, isAtomic ? 8 : std::min(size, 8U));
    if (isAtomic) std::memcpy(&intent.second, static_cast<const char*>(value) + 8, 8);
    Access seen = foresee(site, intent);
    seen.idle = seen.idle && value != nullptr && verdict.shadowed == address;
    grid->noteAccess(seen);
    for (std::uint32_t i = 0; reads && i < size; ++i) grid->noteValue(verdict.bytes[i]);
  }
  return verdict.bytes;
}

}  // namespace heddle

using namespace heddle;

void* heddle_read(const Site* site, Address address) {
  Device& device = Device::instance();
  device.grid->mayPreempt(site, {address, site->size});
  std::uint32_t unset = 0;
  unsigned char* bytes = device.access(*site, address, site->size, nullptr, unset);
  if ((site->flags & kComputedWith) != 0) unset = 0;
  heddle_running.unset[0] = spread(unset);
  heddle_running.unset[1] = spread(unset >> 8);
  if (bytes == nullptr) return (nowhere = {}).data();
  if ((site->flags & kPolled) != 0) Grid::notePolled(bytes, site->size);
  return bytes;
}

void* heddle_write(const Site* site, Address address, std::uint64_t low, std::uint64_t high, std::uint64_t unsetLow,
                   std::uint64_t unsetHigh) {
  Device& device = Device::instance();
  device.grid->mayPreempt(site, {address, site->size, low});
  const std::array value{low, high};
  std::uint32_t unset = gather(unsetLow) | gather(unsetHigh) << 8;
  unsigned char* bytes = device.access(*site, address, site->size, value.data(), unset);
  if (bytes == nullptr) return nowhere.data();
  if ((site->flags & kVolatile) != 0 && std::memcmp(bytes, value.data(), site->size) != 0)
    device.grid->noteChange(bytes, site->size);
  return bytes;
}

std::uint64_t heddle_atomic(const Site* site, Address address, std::uint64_t operand, std::uint64_t second) {
  Device& device = Device::instance();
  device.grid->mayPreempt(site, {address, site->size, operand, second});
  const std::array operands{operand, second};
  std::uint32_t unset = 0;
  unsigned char* bytes = device.access(*site, address, site->size, operands.data(), unset);
  if (bytes == nullptr) return 0;
  std::uint64_t old = 0;
  std::memcpy(&old, bytes, site->size);
  const std::uint64_t result = applyAtomic(site->op, site->type, old, operand, second);
  const bool stores = site->op != AtomicOp::Load && (site->op != AtomicOp::CompareExchange || old == operand);
  if (stores && device.ordering.reach() == Reach::Anything) {
    device.ordering.publish(Grid::running(), address, site->order, site->scope,
                            site->op != AtomicOp::Store && site->op != AtomicOp::BarrierInit);
  }
  if ((site->flags & kResultUnused) == 0) Grid::running().observation = {address, result, Grid::running().stamp};
  if (result != old) {
    std::memcpy(bytes, &result, site->size);
    device.grid->noteChange(bytes, site->size);
  }
  if ((site->flags & kPolled) != 0) Grid::notePolled(bytes, site->size);
  return old;
}

void heddle_host_access(Address address, std::uint64_t size, std::uint32_t flags) {
  Device::instance().hostAccess(address, size, flags, __builtin_frame_address(0));
}

void heddle_fence(const Site* /*site*/, Order order, Scope scope) {
  Device::instance().ordering.fence(Grid::running(), order, scope);
}

void heddle_undefined_use(const Site* site, Undefined why) { Device::instance().initialisation.used(*site, why); }

void heddle_local_out_of_bounds(const Site* site, std::int64_t offset, std::uint64_t size) {
  Device::instance().bounds.reportLocal(*site, offset, size);
}

void heddle_pop_locals(Address first) { Bounds::popLocals(first); }

void heddle_async_copy(const Site* site, void* to, const void* from, unsigned size, unsigned valid) {
  Device& device = Device::instance();
  Grid::step();
  device.grid->mayPreempt(site, {0, size});
  device.asyncCopies.issue(*site, addressOf(to), addressOf(from), std::min(size, 16U), std::min({valid, size, 16U}));
}

void heddle_async_commit() { Device::instance().asyncCopies.commit(); }

void heddle_async_wait(const Site* site, unsigned groupsLeft) {
  Grid::step();
  Device::instance().grid->mayPreempt(site, {0, 1});
  Device::instance().asyncCopies.wait(groupsLeft);
}

void heddle_async_attach(const Site* /*site*/, const void* barrier) {
  Device::instance().asyncCopies.attach(addressOf(barrier));
}

void heddle_async_land(const Site* /*site*/, const void* barrier, unsigned parity) {
  Device::instance().asyncCopies.land(addressOf(barrier), parity);
}

int heddle_in_space(const void* pointer, Space space) {
  const Address address = addressOf(pointer);
  const Variable* variable = isShared(address) ? nullptr : Device::instance().atlas.variableAt(address);
  const bool constant = variable != nullptr && variable->storage == Storage::Constant;
  return static_cast<int>(space == (isShared(address)  ? Space::Shared
                                    : isLocal(address) ? Space::Local
                                    : constant         ? Space::Constant
                                                       : Space::Global));
}
