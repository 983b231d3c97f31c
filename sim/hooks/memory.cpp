// Where a kernel's accesses come when the inlined check cannot decide them, and the hooks for its own allocations.
#include "abi/hooks.h"
#include "check/describe.h"
#include "check/places.h"
#include "devices/kernel_run.h"
#include "units/async_copies.h"
#include "units/mbarriers.h"

using namespace heddle;

void* __heddle::__heddle_sim_read(const Site* site, Address address) {
  return Launch::current()->loadStore().read(*site, address);
}

void* __heddle::__heddle_sim_write(const Site* site, Address address, Bits low, Bits high, Bits unsetLow,
                                   Bits unsetHigh, Origin origin) {
  if (isSumOfGroup(origin) && !isLocal(address)) {
    __heddle_sim_unset_decides(site, origin, Decision::Store);
    unsetLow = unsetHigh = origin = 0;
  }
  return Launch::current()->loadStore().write(*site, address, {low, high},
                                              UnsetBytes::of({unsetLow, unsetHigh}, origin));
}

Bits __heddle::__heddle_sim_atomic(const Site* site, Address address, Bits operand, Bits second) {
  return Launch::current()->loadStore().atomic(*site, address, operand, second);
}

Address __heddle::__heddle_sim_derived(const Site* site, Address base, Address address) {
  return Launch::current()->loadStore().derived(*site, base, address);
}

void __heddle::__heddle_sim_outside_array(const Site* site, long index, Bits count, bool isRow) {
  Launch::current()->tell(&Listener::strayedFromArray, *site, index, count, isRow);
}

unsigned __heddle::__heddle_sim_overflow(const Site* site, long exact, long wrapped) {
  return Launch::current()->loadStore().overflow({site, exact, wrapped});
}

void __heddle::__heddle_sim_uses_overflow(const Site* site, unsigned number) {
  Launch::current()->loadStore().usesOverflow(*site, number);
}

void __heddle::__heddle_sim_wide_atomic(const Site* site, Address address, Scope scope, bool compares, Bits low,
                                        Bits high, Bits expectedLow, Bits expectedHigh) {
  KernelRun& launch = KernelRun::current();
  LoadStoreUnit& unit = launch.loadStore();
  const Site& half = launch.device().memory().sites.wideHalf(*site, scope);
  Launch::step();
  launch.mayPreempt(&half, {unit.addressFor(address), 16});
  if (address % 16 != 0) {
    launch.report(Kind::Misaligned, *site, "an atomic of 16 bytes needs an address that is a multiple of 16");
    launch.fault(Fault::MisalignedAddress);
  }
  // Exchanging 0 for 0 only reads.
  const std::array old{unit.atomic(half, address, 0, 0), unit.atomic(half, address + 8, 0, 0)};
  if (!compares || old == std::array{expectedLow, expectedHigh}) {
    unit.atomic(half, address, old[0], low);
    unit.atomic(half, address + 8, old[1], high);
  }
  launch.fetched().components = std::bit_cast<std::array<unsigned, 4>>(old);
}

Bits __heddle::__heddle_sim_wide_result(unsigned half) {
  return std::bit_cast<std::array<Bits, 2>>(KernelRun::current().fetched().components)[half % 2];
}

void __heddle::__heddle_sim_fence(const Site* site, Order order, Scope scope) {
  Launch::current()->loadStore().fence(*site, order, scope);
}

void __heddle::__heddle_sim_restricted_fence(const Site* /*site*/, Order order, bool onlyInits) {
  Ordering& ordering = KernelRun::current().ordering();
  if (acquires(order)) ordering.acquireShared(Launch::running());
  if (releases(order))
    ordering.releaseOnly(Launch::running(), onlyInits ? &SideOrders::releasedInits : &SideOrders::inShared);
}

void __heddle::__heddle_sim_unset_decides(const Site* site, Origin origin, Decision decision) {
  Launch::current()->tell(&Listener::unsetDecides, *site, origin, decision);
}

void __heddle::__heddle_sim_unset_parameter(const Site* site, unsigned index, unsigned offset, Decision decision) {
  KernelRun& launch = KernelRun::current();
  const Origin origin =
      launch.device().memory().origins.add({.kind = Provenance::Kind::Parameter,
                                            .site = site,
                                            .address = launch.spec().kernel->parameters[index].offset + offset});
  __heddle_sim_unset_decides(site, origin, decision);
  // A pointer or an index of such bits leads nowhere.
  if (decision == Decision::Address) launch.fault(Fault::IllegalAddress);
}

Origin __heddle::__heddle_sim_unset_chooses(const Site* site, Origin origin) {
  if (isSumOfGroup(origin)) return __heddle_sim_unset_decides(site, origin, Decision::Branch), 0;
  Origins& origins = KernelRun::current().device().memory().origins;
  // The first choice is kept, because its parent is where the value arose.
  if (origins.provenanceOf(origin).kind == Provenance::Kind::Choice) return computed(origin);
  return computed(origins.add({.kind = Provenance::Kind::Choice, .site = site, .parent = origin}));
}

void __heddle::__heddle_sim_async_copy(const Site* site, void* to, const void* from, unsigned size, unsigned valid) {
  KernelRun& launch = KernelRun::current();
  Launch::step();
  launch.mayPreempt(site, {0, size});
  if (valid > size) __heddle_sim_broken_rule(site, Rule::SourceSize, valid);
  if (size != 4 && size != 8 && size != 16) {
    launch.report(Kind::ApiMisuse, *site, "an asynchronous copy of " + countOf(size, "byte"), "it copies 4, 8 or 16");
    launch.fault(Fault::Trap);
  }
  if (addressOf(to) == kRefused) return;
  if (addressOf(from) == kRefused) valid = 0;
  if (spaceOf(addressOf(to)) != Space::Shared) {
    launch.report(Kind::InvalidPointer, *site, "an asynchronous copy's target is not in shared memory");
    launch.fault(Fault::AddressSpace);
  }
  launch.unit<AsyncCopies>().issue(*site, addressOf(to), addressOf(from), size, std::min(valid, size));
}

void __heddle::__heddle_sim_async_commit() { KernelRun::current().unit<AsyncCopies>().commit(); }

void __heddle::__heddle_sim_async_wait(const Site* site, unsigned groupsLeft) {
  KernelRun& launch = KernelRun::current();
  Launch::step();
  launch.mayPreempt(site, {0, 1});
  launch.unit<AsyncCopies>().wait(groupsLeft);
}

void __heddle::__heddle_sim_async_attach(const Site* site, const void* barrier) {
  KernelRun& launch = KernelRun::current();
  const Address address = launch.loadStore().addressFor(addressOf(barrier));
  launch.unit<Mbarriers>().use(*site, address);
  launch.unit<AsyncCopies>().attach(address);
}

int __heddle::__heddle_sim_in_space(const void* pointer, Space space) {
  const Address address = addressOf(pointer);
  if (Launch::running().isGridConstant(address)) return space == Space::GridConstant || space == Space::Global ? 1 : 0;
  const bool isPeers =
      Launch::current()->spec().clusterSize() > 1 && address - __heddle_running.shared >= kSharedStride;
  if (kSharedPointers.holds(address) && (isPeers || space == Space::ClusterShared))
    return space == Space::ClusterShared ? 1 : 0;
  return space == spaceOf(address) ? 1 : 0;
}

void* __heddle::__heddle_sim_malloc(const Site* site, Bits size, Bits alignment) {
  Device& device = KernelRun::current().device();
  const std::size_t limit =
      device.execution().limits[KernelRun::current().spec().context].values[cudaLimitMallocHeapSize];
  const std::uint32_t own = KernelRun::current().spec().device;
  Allocation* allocation =
      size <= limit && device.allocations().bytesIn(MemoryKind::Heap, own) + size <= limit
          ? device.allocations().allocate(size, MemoryKind::Heap,
                                          std::bit_ceil(std::clamp<Bits>(alignment, 16, 1 << 20)), own)
          : nullptr;
  if (allocation == nullptr) return nullptr;
  allocation->madeInKernel = site;
  device.memory().paintUnset(allocation->base, size);
  return pointerTo(allocation->base);
}

void __heddle::__heddle_sim_free(const Site* site, void* pointer) {
  if (pointer == nullptr) return;
  KernelRun& launch = KernelRun::current();
  Allocations& allocations = launch.device().allocations();
  Allocation* allocation = allocations.startingAt(addressOf(pointer));
  if (allocation == nullptr || allocation->kind != MemoryKind::Heap) {
    Finding finding = describeBadFree(allocations, addressOf(pointer), "free()");
    finding.kernel = launch.spec().kernel->name;
    finding.locations.push_back(locate(*site, "freed", Launch::running()));
    launch.device().run().log.add(keyAt(finding.kind, site), [&] { return finding; });
    return;
  }
  // Freeing races with whatever is not ordered before it, as a write would.
  for (std::uint64_t done = 0; done < allocation->size; done += 16)
    launch.accessFor(*site, Action::Write, allocation->base + done,
                     std::min<std::uint64_t>(16, allocation->size - done));
  allocation->freedInKernel = site;
  allocations.release(*allocation);
}
