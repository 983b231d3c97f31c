// PTX's instructions that move data: between registers, to and from memory, and asynchronously.
#include "ptx/instruction.h"

using namespace llvm;

namespace heddle::ptx {
namespace {

void transfer(Instruction& i) {
  const bool loads = i.opcode != "st";
  Value* base = i.address(loads ? 1 : 0, i.isShared());
  for (const char* hints : {"global const local", "v2 v4", "weak nc", "ca cs lu wb wt"}) i.oneOf(hints);
  if (loads ? i.has("nc") : i.oneOf("cg wt") >= 0)
    base = i.b.CreateAddrSpaceCast(base, i.b.getPtrTy(loads ? __HEDDLE_READ_ONLY_SPACE : __HEDDLE_WRITE_THROUGH_SPACE));
  // A load that bypasses the multiprocessor's cache sees other blocks' stores, as a volatile one does.
  const bool isVolatile = i.has("volatile") || (i.oneOf("cg cv") >= 0 && loads && !i.has("nc"));
  const bool isAtomic = i.oneOf("relaxed acquire release") >= 0;
  const std::vector<Operand> values = i.elements(loads ? 0 : 1);
  for (unsigned n = 0; n < values.size(); ++n) {
    Value* address = i.b.CreateConstGEP1_64(i.b.getIntNTy(i.width()), base, n);
    const Align alignment(sizeOf(i.type()) * (n == 0 ? bit_floor(values.size()) : 1));
    Value* value = loads ? nullptr : i.read(values[n]);
    if (isAtomic) {
      value = i.b.CreateTrunc(i.atomic(address, loads ? AtomicOp::Load : AtomicOp::Store, i.type(),
                                       i.order(Order::Relaxed), i.scope(), value),
                              i.b.getIntNTy(i.width()));
    } else if (loads) {
      value = i.b.CreateAlignedLoad(i.b.getIntNTy(i.width()), address, alignment, isVolatile);
    } else {
      i.b.CreateAlignedStore(value, address, alignment, isVolatile);
    }
    if (loads) i.write(values[n], value, isSigned(i.type()));
  }
}

void atomic(Instruction& i) {
  const unsigned at = i.opcode == "atom" ? 1 : 0;
  const int index = i.oneOf("exch cas add min max and or xor nand inc dec");
  if (index < 0) i.refuse();
  i.has("global"), i.has("noftz");
  const auto op = static_cast<AtomicOp>(static_cast<int>(AtomicOp::Exchange) + index);
  i.oneOf("v2 v4 v8");
  Value* base = i.address(at, i.isShared());
  const std::vector<Operand> values = i.elements(at + 1);
  if (at == 1 && i.elements(0).size() != values.size()) i.refuse();
  for (unsigned n = 0; n < values.size(); ++n) {
    Value* old =
        i.atomic(i.b.CreateConstGEP1_64(i.b.getIntNTy(i.width()), base, n), op, i.type(), i.order(Order::Relaxed),
                 i.scope(), i.read(values[n]), op == AtomicOp::CompareExchange ? i.in(at + 2) : nullptr);
    if (at == 1) i.write(i.elements(0)[n], i.b.CreateTrunc(old, i.b.getIntNTy(i.width())));
  }
}

template <Order Otherwise>
void fence(Instruction& i) {
  // Asynchronous copies are ordered after what precedes them, so there is no other proxy to fence against.
  if (i.has("proxy") && i.has("async")) return static_cast<void>(i.isShared() || i.has("global"));
  call(i.b, Hook::sim_fence_, {i.site(), i.tag(i.order(Otherwise)), i.tag(i.scope())});
}

Value* updateBarrier(Instruction& i, Value* barrier, AtomicOp op, Order order, Value* arrivals,
                     Value* bytes = nullptr) {
  return i.atomic(barrier, op, Type::U64, order, Scope::Block, arrivals, bytes);
}

void waitOnBarrier(Instruction& i, Value* barrier) {
  Value* parity =
      i.has("parity") ? i.in(2, 1) : i.b.CreateTrunc(i.b.CreateLShr(i.in(2, 64), kBarrierPhaseShift), i.b.getInt1Ty());
  Value* word = updateBarrier(i, barrier, AtomicOp::Load, i.order(Order::Acquire), nullptr);
  Value* over = i.b.CreateICmpNE(i.b.CreateTrunc(i.b.CreateLShr(word, kBarrierPhaseShift), i.b.getInt1Ty()), parity);
  call(i.b, Hook::sim_async_land_,
       {i.site(), i.b.CreateSelect(over, barrier, Constant::getNullValue(barrier->getType())),
        i.b.CreateZExt(parity, i.b.getInt32Ty())});
  i.out(over);
}

void memoryBarrier(Instruction& i) {
  if (i.has("pending_count"))
    return i.out(i.b.CreateAnd(i.b.CreateLShr(i.in(1, 64), kBarrierFieldWidth), (1 << kBarrierFieldWidth) - 1));
  const bool shared = i.isShared();
  i.scope(), i.has("noComplete");
  if (i.oneOf("test_wait try_wait") >= 0) return waitOnBarrier(i, i.address(1, shared));
  if (const int arrival = i.oneOf("arrive arrive_drop"); arrival >= 0) {
    const bool bytes = i.has("expect_tx");
    return i.out(updateBarrier(i, i.address(1, shared), arrival == 0 ? AtomicOp::BarrierArrive : AtomicOp::BarrierDrop,
                               i.order(Order::Release), i.count() > 2 && !bytes ? i.in(2, 32) : i.b.getInt32(1),
                               bytes ? i.in(2, 32) : nullptr));
  }
  const int change = i.oneOf("init inval expect_tx complete_tx");
  if (change < 0) i.refuse();
  Value* amount = change == 1 ? nullptr : change == 3 ? i.b.CreateNeg(i.in(1, 32)) : i.in(1, 32);
  updateBarrier(i, i.address(0, shared), change < 2 ? AtomicOp::BarrierInit : AtomicOp::BarrierArrive,
                i.order(Order::Relaxed), change < 2 ? amount : nullptr, change < 2 ? nullptr : amount);
}

void copyAsync(Instruction& i) {
  llvm::Type* none = i.b.getVoidTy();
  const bool shared = i.has("async") && i.isShared();
  if (i.has("bulk")) {
    // CCCL copies this way on sm_90 of its own accord. In a user's code it is TMA, which is refused.
    if (!lower::inLibrary(i.b.getCurrentDebugLocation()) || !i.has("mbarrier::complete_tx::bytes") || !i.has("global"))
      throw Unsupported("TMA (cp.async.bulk)");
    call(i.b, "__heddle_bulk_copy", none, {i.address(0, true), i.address(1, false), i.in(2, 32), i.address(3, true)});
    return;
  }
  if (i.has("mbarrier") && i.has("arrive")) {
    call(i.b, Hook::sim_async_attach_, {i.site(), i.address(0, shared)});
    if (i.has("noinc"))
      updateBarrier(i, i.address(0, shared), AtomicOp::BarrierArrive, Order::Release, i.b.getInt32(1));
  } else if (const int wait = i.oneOf("commit_group wait_all wait_group"); wait >= 0) {
    if (wait != 2) call(i.b, Hook::sim_async_commit_);
    if (wait != 0) call(i.b, Hook::sim_async_wait_, {i.site(), wait == 2 ? i.in(0, 32) : i.b.getInt32(0)});
  } else {
    if (!shared || !i.has("global") || i.oneOf("ca cg") < 0) i.refuse();
    // A fourth operand says how much of the source to read, or whether to ignore it.
    Value* valid = i.count() > 3 && i.isOneBit(3) ? i.b.CreateSelect(i.in(3, 1), i.b.getInt32(0), i.in(2, 32))
                                                  : i.in(i.count() > 3 ? 3 : 2, 32);
    call(i.b, Hook::sim_async_copy_, {i.site(), i.address(0, true), i.address(1, false), i.in(2, 32), valid});
  }
}

void convertAddress(Instruction& i) {
  i.oneOf("global const local");
  const bool toSpace = i.has("to");
  i.out(!i.isShared() ? i.in(1) : toSpace ? i.b.CreateAnd(i.in(1), 0xffffff) : i.address(1, true));
}

}  // namespace

const Table& memoryInstructions() {
  static const Table table{
      {"mov", [](Instruction& i) { i.out(i.in(1)); }},

      {"cvta", convertAddress},
      {"ld", transfer},
      {"ldu", transfer},
      {"st", transfer},
      {"createpolicy", [](Instruction& i) { i.oneOf("fractional range"), i.has("global"), i.out(i.constant(0)); }},
      {"atom", atomic},
      {"red", atomic},
      {"fence", fence<Order::AcquireRelease>},
      {"membar", fence<Order::Sequential>},
      {"mbarrier", memoryBarrier},
      {"cp", copyAsync},
      {"prefetch", [](Instruction& i) { i.has("global"), i.oneOf("L1 L2"); }},
      {"isspacep", [](Instruction& i) {
         const int space = i.isShared() ? 1 : i.oneOf("global shared const local");
         i.out(call(i.b, Hook::sim_in_space_, {i.address(1, false), i.tag(space)}));
       }}};
  return table;
}

}  // namespace heddle::ptx
