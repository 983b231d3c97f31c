// The hooks of the async proxy: bulk copies, asynchronous stores, their fences, and wgmma.
#include <fmt/format.h>

#include <cstring>

#include "abi/hooks.h"
#include "check/describe.h"
#include "devices/kernel_run.h"
#include "math/tensor_boxes.h"
#include "units/async_copies.h"
#include "units/bulk_copies.h"
#include "units/mbarriers.h"
#include "units/warpgroups.h"

using namespace heddle;

namespace {

KernelRun& step(const Site* site) {
  KernelRun& launch = KernelRun::current();
  Launch::step();
  launch.mayPreempt(site, {0, 1});
  return launch;
}

void requireMultiple(const Site& site, Address value, Address multiple, const char* what) {
  if (value % multiple == 0) return;
  KernelRun& launch = KernelRun::current();
  launch.report(Kind::Misaligned, site,
                fmt::format("{} must be a multiple of {} bytes, and is {} past one", what, multiple, value % multiple));
  launch.fault(Fault::MisalignedAddress);
}

[[noreturn]] void stopAt(const Site& site, const std::string& why) {
  KernelRun& launch = KernelRun::current();
  launch.report(Kind::ApiMisuse, site, "a GPU stops at this copy, because " + why);
  launch.fault(Fault::IllegalInstruction);
}

void requireGlobal(const Site& site, Address pointer, const char* what, const char* help = "") {
  if (!kSharedPointers.holds(pointer) && __heddle_sim_in_space(pointerTo(pointer), Space::Local) == 0) return;
  KernelRun& launch = KernelRun::current();
  launch.report(Kind::InvalidPointer, site,
                fmt::format("a bulk copy's {} is in {} memory", what, isLocal(pointer) ? "local" : "shared"), help);
  launch.fault(Fault::IllegalAddress);
}

void issue(BulkCopy copy, unsigned blocks) {
  KernelRun& launch = KernelRun::current();
  if (!copy.form.multicasts) {
    if (copy.form.toBarrier && !copy.pieces.empty() && (copy.barrier ^ copy.pieces.front().to) >= kSharedStride)
      stopAt(*copy.site, "its mbarrier is not in the block that it writes to");
    return launch.unit<BulkCopies>().issue(copy);
  }
  if (blocks >> launch.spec().clusterSize() != 0)
    stopAt(*copy.site, fmt::format("its mask is {:#x}, and the cluster has {}", blocks,
                                   countOf(launch.spec().clusterSize(), "block")));
  const Block& own = *Launch::running().block;
  forEachBit(blocks, [&](unsigned rank) {
    copy.moveTo(own.sharedPointer, own.clusterRank, rank);
    launch.unit<BulkCopies>().issue(copy);
  });
}

TensorMap readMap(const Site& call, Address pointer) {
  KernelRun& launch = KernelRun::current();
  requireMultiple(call, pointer, 64, "a tensor map's address");
  requireGlobal(call, pointer, "tensor map",
                "pass it as a const __grid_constant__ parameter, or keep it in constant or global memory");
  const Site& site = launch.device().memory().sites.derived(call, Action::Read, 16, kProxied, kTensorMap.data());
  std::array<unsigned char, sizeof(TensorMap)> bytes{};
  for (std::size_t done = 0; done < bytes.size(); done += 16) {
    Access read{&site, &Launch::running(), pointer + done, 16};
    if (launch.loadStore().admit(read)) std::memcpy(&bytes[done], read.bytes, 16);
  }
  return std::bit_cast<TensorMap>(bytes);
}

}  // namespace

void __heddle::__heddle_sim_bulk_copy(const Site* site, Bits form, void* to, const void* from, unsigned size,
                                      void* barrier, unsigned blocks) {
  step(site);
  requireMultiple(*site, size, 16, "a bulk copy's size");
  if (size > kSharedStride) stopAt(*site, fmt::format("its {} bytes are more than shared memory holds", size));
  BulkCopy copy{site, std::bit_cast<BulkForm>(form), addressOf(barrier)};
  if (!copy.form.toBarrier) requireGlobal(*site, addressOf(to), "target");
  if (copy.form.fromGlobal || isLocal(addressOf(from))) requireGlobal(*site, addressOf(from), "source");
  if (kSharedPointers.holds(addressOf(from)) && __heddle_sim_in_space(from, Space::Shared) == 0) {
    KernelRun::current().report(Kind::InvalidPointer, *site, "a bulk copy's source is in another block's shared memory",
                                "let the block that has the data send it");
    KernelRun::current().fault(Fault::IllegalAddress);
  }
  for (Address done = 0; done < size; done += 16)
    copy.pieces.push_back({addressOf(to) + done, addressOf(from) + done, 16, 16});
  issue(std::move(copy), blocks);
}

void __heddle::__heddle_sim_library_copy(const Site* site, void* to, const void* from, unsigned size, void* barrier) {
  __heddle_sim_bulk_copy(site, std::bit_cast<Bits>(BulkForm{.toBarrier = true}), to, from, size, barrier, 0);
}

void __heddle::__heddle_sim_tensor_copy(const Site* site, Bits form, void* tile, const void* map, void* barrier,
                                        unsigned blocks, int a, int b, int c, int d, int e, Bits offsets) {
  step(site);
  const TensorBox box{
      readMap(*site, addressOf(map)), {a, b, c, d, e}, std::bit_cast<std::array<std::uint16_t, 4>>(offsets)};
  BulkCopy copy{site, std::bit_cast<BulkForm>(form), addressOf(barrier)};
  if (const std::optional<std::string> why = box.whyIllegal(copy.form)) stopAt(*site, *why);
  requireMultiple(*site, addressOf(tile), kBoxAlignment, "the address of a tensor's box in shared memory");
  box.describe(copy, addressOf(tile));
  issue(std::move(copy), blocks);
}

void __heddle::__heddle_sim_async_store(const Site* site, Bits form, void* to, unsigned size, void* barrier, Bits low,
                                        Bits high) {
  step(site);
  issue({.site = site,
         .form = std::bit_cast<BulkForm>(form),
         .barrier = addressOf(barrier),
         .pieces = {{addressOf(to), 0, size, 0}},
         .fill = std::bit_cast<std::array<unsigned char, 16>>(std::array{low, high}),
         .isProxied = false},
        0);
}

void __heddle::__heddle_sim_bulk_commit() { KernelRun::current().unit<BulkCopies>().commit(); }

void __heddle::__heddle_sim_bulk_wait(const Site* site, unsigned groupsLeft, bool onlyReads) {
  step(site).unit<BulkCopies>().wait(groupsLeft, onlyReads);
}

void __heddle::__heddle_sim_proxy_fence(bool shared, bool global) {
  KernelRun& launch = KernelRun::current();
  if (launch.spec().hasPeersOrProxy()) launch.ordering().fenceProxy(Launch::running(), shared, global);
}

void __heddle::__heddle_sim_release_maps() {
  KernelRun& launch = KernelRun::current();
  launch.tellOfAccess(&Listener::releasingMaps, Launch::running());
  if (launch.spec().hasPeersOrProxy()) launch.ordering().releaseMaps(Launch::running());
}

void __heddle::__heddle_sim_acquire_map(const void* map) {
  KernelRun& launch = KernelRun::current();
  if (launch.spec().hasPeersOrProxy()) launch.ordering().acquireMap(Launch::running(), addressOf(map));
}

void __heddle::__heddle_sim_barrier_tested(const Site* site, const void* barrier, unsigned parity, bool isOver) {
  KernelRun& launch = KernelRun::current();
  const Address address = launch.loadStore().addressFor(addressOf(barrier));
  Launch::running().company = {0};
  launch.unit<Mbarriers>().tested(*site, address, isOver);
  if (isOver) return launch.unit<AsyncCopies>().land(address, parity);
  if (launch.spec().hasPeersOrProxy()) launch.unit<BulkCopies>().hurry(address);
}

void __heddle::__heddle_sim_operand_put(unsigned index, unsigned value) {
  KernelRun::current().unit<Warpgroups>().operand(index) = {value, __heddle_running.carried[0].origin};
}

unsigned __heddle::__heddle_sim_operand_get(unsigned index) {
  const auto [bits, origin] = KernelRun::current().unit<Warpgroups>().operand(index);
  __heddle_running.carried[0] = {0xffffffff, origin};
  return bits;
}

void __heddle::__heddle_sim_operand_held(Bits variable) { KernelRun::current().unit<Warpgroups>().hold(variable); }
void __heddle::__heddle_sim_operand_changed(const Site* site, Bits variable) {
  KernelRun::current().unit<Warpgroups>().change(*site, variable);
}
void __heddle::__heddle_sim_operand_round() { KernelRun::current().unit<Warpgroups>().goRound(); }

void __heddle::__heddle_sim_wgmma(const Site* site, Bits form, unsigned options, Bits a, Bits b) {
  step(site).unit<Warpgroups>().multiply({site, std::bit_cast<WgmmaForm>(form), options, a, b});
}

void __heddle::__heddle_sim_wgmma_fence() { KernelRun::current().unit<Warpgroups>().fence(); }
void __heddle::__heddle_sim_wgmma_commit(const Site* site) { KernelRun::current().unit<Warpgroups>().commit(*site); }
void __heddle::__heddle_sim_wgmma_wait(unsigned groupsLeft) {
  KernelRun::current().unit<Warpgroups>().wait(groupsLeft);
}
