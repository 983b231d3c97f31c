// PTX's instructions that move data: between registers, to and from memory, and asynchronously.
#include "abi/address_space.h"
#include "ptx/instruction.h"

using namespace llvm;

namespace heddle::ptx {
namespace {

// An atomic of 128 bits. What it orders, fences around it do.
Value* exchangeWide(Instruction& i, Value* address, Value* value, Value* expected) {
  const Order order = i.order(Order::Relaxed);
  const auto fence = [&](Order side) {
    if (order == side || order == Order::AcquireRelease)
      call(i.b, Hook::sim_fence_, {i.site(), i.tag(side), i.tag(i.scope())});
  };
  const auto half = [&](Value* whole, unsigned shift) {
    return whole != nullptr ? i.b.CreateTrunc(i.b.CreateLShr(whole, shift), i.b.getInt64Ty()) : i.b.getInt64(0);
  };
  const auto result = [&](unsigned which) {
    return i.b.CreateZExt(call(i.b, Hook::sim_wide_result_, i.b.getInt32(which)), i.b.getInt128Ty());
  };
  fence(Order::Release);
  call(i.b, Hook::sim_wide_atomic_,
       {i.site(), lower::bitsOf(i.b, address), i.tag(i.scope()), i.b.getInt1(expected != nullptr), half(value, 0),
        half(value, 64), half(expected, 0), half(expected, 64)});
  Value* low = result(0);
  Value* old = i.b.CreateOr(low, i.b.CreateShl(result(1), 64));
  fence(Order::Acquire);
  return old;
}

// For a vector whose elements are atomics of their own.
void requireAligned(Instruction& i, Value* base, unsigned count) {
  i.requireMultiple(base, i.width() / 8 * bit_floor(count), Rule::VectorAlignment);
}

void requireDistinct(Instruction& i, const std::vector<Operand>& results) {
  for (const Operand& one : results)
    i.require(i.b.getInt1(one.word == "_" || std::ranges::count(results, one.word, &Operand::word) == 1),
              Rule::DistinctResults, i.b.getInt32(0));
}

void transfer(Instruction& i) {
  if (i.has("async")) return storeAsync(i);
  const bool loads = i.opcode != "st";
  Value* base = i.place(loads ? 1 : 0);
  for (const char* hints : {"param param::entry param::func", "mmio", "v2 v4", "weak nc", "ca cs lu wb wt"})
    i.oneOf(hints);
  if (loads ? i.has("nc") : i.oneOf("cg wt") >= 0)
    base = i.b.CreateAddrSpaceCast(base, i.b.getPtrTy(loads ? __HEDDLE_READ_ONLY_SPACE : __HEDDLE_WRITE_THROUGH_SPACE));
  // A load that bypasses the multiprocessor's cache sees other blocks' stores, as a volatile one does.
  const bool isVolatile = i.has("volatile") || (i.oneOf("cg cv") >= 0 && loads && !i.has("nc"));
  const bool isAtomic = i.oneOf("relaxed acquire release") >= 0;
  const std::vector<Operand> values = i.elements(loads ? 0 : 1);
  if (loads) requireDistinct(i, values);
  if (isAtomic && i.width() == 128)
    return loads ? i.out(exchangeWide(i, base, i.constant(0), i.constant(0)))
                 : void(exchangeWide(i, base, i.in(1), nullptr));
  if (isAtomic && values.size() > 1) requireAligned(i, base, values.size());
  // A finding shows the value as this type.
  llvm::Type* element = nativeType(i) != nullptr ? nativeType(i) : i.b.getIntNTy(i.width());
  for (unsigned n = 0; n < values.size(); ++n) {
    Value* address = i.b.CreateConstGEP1_64(element, base, n);
    const Align alignment(i.width() / 8 * (n == 0 ? bit_floor(values.size()) : 1));
    Value* value = loads ? nullptr : i.read(values[n]);
    if (isAtomic) {
      value = i.b.CreateTrunc(i.atomic(address, loads ? AtomicOp::Load : AtomicOp::Store, i.type(),
                                       i.order(Order::Relaxed), i.scope(), value),
                              i.b.getIntNTy(i.width()));
    } else if (loads) {
      value = i.b.CreateAlignedLoad(element, address, alignment, isVolatile);
    } else {
      i.b.CreateAlignedStore(i.b.CreateBitCast(value, element), address, alignment, isVolatile);
    }
    if (loads) i.write(values[n], value, isSigned(i.type()));
  }
}

void atomic(Instruction& i) {
  if (i.has("async")) return storeAsync(i);
  const unsigned at = i.opcode == "atom" ? 1 : 0;
  const AtomicOp op = i.reduction();
  if (op == AtomicOp::Store) i.refuse();
  i.has("noftz");
  i.oneOf("v2 v4 v8");
  Value* base = i.place(at);
  if (!i.isCompiled && i.space() == Space::Global) {
    Value* strays = i.has("global") ? i.b.CreateOr(i.isLocal(base), i.isShared(base)) : i.isLocal(base);
    i.require(i.b.CreateNot(strays), Rule::AtomicSpace, i.b.getInt32(0));
  }
  if (i.width() == 128) {
    const bool compares = op == AtomicOp::CompareExchange;
    return i.out(exchangeWide(i, base, i.in(compares ? 3 : 2), compares ? i.in(2) : nullptr));
  }
  const std::vector<Operand> values = i.elements(at + 1);
  if (values.size() > 1) {
    base = i.b.CreateAddrSpaceCast(base, i.b.getPtrTy(__HEDDLE_GLOBAL_SPACE));
    requireAligned(i, base, values.size());
  }
  if (at == 1 && i.elements(0).size() != values.size()) i.refuse();
  for (unsigned n = 0; n < values.size(); ++n) {
    Value* old =
        i.atomic(i.b.CreateConstGEP1_64(i.b.getIntNTy(i.width()), base, n), op, i.type(), i.order(Order::Relaxed),
                 i.scope(), i.read(values[n]), op == AtomicOp::CompareExchange ? i.in(at + 2) : nullptr);
    if (at == 1) i.write(i.elements(0)[n], i.b.CreateTrunc(old, i.b.getIntNTy(i.width())));
  }
}

constexpr const char* kRestrictions = "sync_restrict::shared::cta sync_restrict::shared::cluster";

void fenceProxy(Instruction& i) {
  // No two addresses lead to one byte here.
  if (i.has("alias")) return;
  const bool ofMaps = i.has("tensormap::generic");
  if (!ofMaps && i.oneOf("async async::generic") < 0) i.refuse();
  const bool isRestricted = i.oneOf(kRestrictions) >= 0;
  const bool shared = isRestricted || i.space() != Space::Global;
  const Order order = i.order(Order::Relaxed);
  if (const Scope scope = i.scope(); order != Order::Relaxed && !isRestricted)
    call(i.b, Hook::sim_fence_, {i.site(), i.tag(order), i.tag(scope)});
  // What is released has passed the proxy fence, and so has what was acquired.
  const auto restrict = [&](Order side) {
    if (isRestricted && order == side) call(i.b, Hook::sim_restricted_fence_, {i.site(), i.tag(order), i.b.getFalse()});
  };
  restrict(Order::Acquire);
  if (!ofMaps) {
    call(i.b, Hook::sim_proxy_fence_, {i.b.getInt1(!i.has("global")), i.b.getInt1(!shared)});
    restrict(Order::Release);
  } else if (order == Order::Acquire) {
    call(i.b, Hook::sim_acquire_map_, i.address(0, Space::Global));
  } else {
    call(i.b, Hook::sim_release_maps_);
  }
}

template <Order Otherwise>
void fence(Instruction& i) {
  if (i.has("proxy")) return fenceProxy(i);
  const bool onlyInits = i.has("mbarrier_init");
  const bool isRestricted = onlyInits || i.oneOf(kRestrictions) >= 0;
  Value* order = i.tag(i.order(Otherwise));
  Value* scope = i.tag(i.scope());
  call(i.b, isRestricted ? Hook::sim_restricted_fence_ : Hook::sim_fence_,
       {i.site(), order, isRestricted ? i.b.getInt1(onlyInits) : scope});
}

Value* updateBarrier(Instruction& i, Value* barrier, AtomicOp op, Order order, Value* arrivals,
                     Value* bytes = nullptr) {
  return i.atomic(barrier, op, Type::U64, order, i.scope(Scope::Block), arrivals, bytes);
}

Value* countOfArrivals(Instruction& i, unsigned operand) {
  Value* count = i.in(operand, 32);
  i.require(i.b.CreateICmpULT(i.b.CreateSub(count, i.b.getInt32(1)), i.b.getInt32(kMostAtBarrier)), Rule::ArrivalCount,
            count);
  return count;
}

Value* countOfBytes(Instruction& i, unsigned operand) {
  Value* count = i.in(operand, 32);
  i.require(i.b.CreateICmpULE(count, i.b.getInt32(kMostAtBarrier)), Rule::ByteCount, count);
  return count;
}

void waitOnBarrier(Instruction& i, Value* barrier) {
  Value* parity =
      i.has("parity") ? i.in(2, 1) : i.b.CreateTrunc(i.b.CreateLShr(i.in(2, 64), kBarrierPhaseShift), i.b.getInt1Ty());
  Value* word = updateBarrier(i, barrier, AtomicOp::Load, i.order(Order::Acquire), nullptr);
  Value* over = i.b.CreateICmpNE(i.b.CreateTrunc(i.b.CreateLShr(word, kBarrierPhaseShift), i.b.getInt1Ty()), parity);
  call(i.b, Hook::sim_barrier_tested_, {i.site(), barrier, i.b.CreateZExt(parity, i.b.getInt32Ty()), over});
  i.out(over);
}

void memoryBarrier(Instruction& i) {
  if (i.has("pending_count"))
    return i.out(i.b.CreateAnd(i.b.CreateLShr(i.in(1, 64), kBarrierFieldWidth), (1 << kBarrierFieldWidth) - 1));
  const Space space = i.space();
  if (i.oneOf("test_wait try_wait") >= 0) return waitOnBarrier(i, i.address(1, space));
  if (const int arrival = i.oneOf("arrive arrive_drop"); arrival >= 0) {
    const bool bytes = i.has("expect_tx");
    Value* count = i.count() > 2 && !bytes ? countOfArrivals(i, 2) : i.b.getInt32(1);
    Value* state = updateBarrier(i, i.address(1, space), arrival == 0 ? AtomicOp::BarrierArrive : AtomicOp::BarrierDrop,
                                 i.order(Order::Release), count, bytes ? countOfBytes(i, 2) : nullptr);
    if (i.has("noComplete")) {
      Value* lacked = i.b.CreateAnd(state, (std::uint64_t{1} << 2 * kBarrierFieldWidth) - 1);
      i.require(i.b.CreateICmpNE(lacked, i.b.CreateShl(i.b.CreateZExt(count, state->getType()), kBarrierFieldWidth)),
                Rule::NoComplete, count);
    }
    return i.out(state);
  }
  const auto update = [&](AtomicOp op, Value* arrivals, Value* bytes) {
    updateBarrier(i, i.address(0, space), op, i.order(Order::Relaxed), arrivals, bytes);
  };
  // An init of no arrivals stands for an inval.
  switch (i.oneOf("init inval expect_tx complete_tx")) {
    case 0: return update(AtomicOp::BarrierInit, countOfArrivals(i, 1), nullptr);
    case 1: return update(AtomicOp::BarrierInit, nullptr, nullptr);
    case 2: return update(AtomicOp::BarrierArrive, nullptr, countOfBytes(i, 1));
    case 3: return update(AtomicOp::BarrierArrive, nullptr, i.b.CreateNeg(countOfBytes(i, 1)));
    default: i.refuse();
  }
}

void copyAsync(Instruction& i) {
  if (!i.has("async")) i.refuse();
  if (i.has("bulk")) return copyInBulk(i);
  const Space space = i.space();
  if (i.has("mbarrier") && i.has("arrive")) {
    call(i.b, Hook::sim_async_attach_, {i.site(), i.address(0, space)});
    if (i.has("noinc")) updateBarrier(i, i.address(0, space), AtomicOp::BarrierArrive, Order::Release, i.b.getInt32(1));
  } else if (const int wait = i.oneOf("commit_group wait_all wait_group"); wait >= 0) {
    if (wait != 2) call(i.b, Hook::sim_async_commit_);
    if (wait != 0) call(i.b, Hook::sim_async_wait_, {i.site(), wait == 2 ? i.in(0, 32) : i.b.getInt32(0)});
  } else {
    if (space != Space::Shared || !i.has("global") || i.oneOf("ca cg") < 0) i.refuse();
    // A fourth operand says how much of the source to read, or whether to ignore it.
    Value* valid = i.count() > 3 && i.isOneBit(3) ? i.b.CreateSelect(i.in(3, 1), i.b.getInt32(0), i.in(2, 32))
                                                  : i.in(i.count() > 3 ? 3 : 2, 32);
    call(i.b, Hook::sim_async_copy_, {i.site(), i.address(0, space), i.address(1, Space::Global), i.in(2, 32), valid});
  }
}

// The operand, as a shared address of 32 bits.
Value* sharedAddress(Instruction& i, bool isGeneric) {
  return isGeneric ? call(i.b, Hook::shared_address_, i.address(1, Space::Global)) : i.in(1, 32);
}

void move(Instruction& i) {
  const int vector = i.oneOf("v2 v4");
  requireDistinct(i, i.elements(0));
  i.out(i.in(1, i.width() << (vector + 1)));
}

void mapToRank(Instruction& i) {
  const bool isGeneric = i.space() == Space::Global;
  Value* address = i.b.CreateOr(i.b.CreateAnd(sharedAddress(i, isGeneric), kSharedStride - 1),
                                i.b.CreateShl(i.in(2, 32), kRankShift));
  i.out(isGeneric ? call(i.b, Hook::cluster_pointer_, address) : address);
}

void convertAddress(Instruction& i) {
  i.oneOf("param param::entry");
  const Space space = i.space();
  const int own = i.oneOf("local const");
  if (own >= 0 && !i.has("to") && i.isRegister(1) && !i.isCompiled)
    return i.out(i.pointerIn(own == 0 ? Space::Local : Space::Constant, i.in(1, 64)));
  i.out(space == Space::Global ? (i.has("to"), i.in(1)) : i.has("to") ? sharedAddress(i, true) : i.address(1, space));
}

void makePolicy(Instruction& i) {
  i.has("global"), i.has("L2");
  if (i.oneOf("range fractional cvt") == 0)
    i.require(i.b.CreateICmpULE(i.in(2, 32), i.in(3, 32)), Rule::PolicyRange, i.in(2, 32));
  i.out(i.constant(0));
}

// Its result is aligned to anything, as every local variable's pointer is.
void allocate(Instruction& i) {
  i.has("local");
  i.out(i.b.CreateAlloca(i.b.getInt8Ty(), i.b.CreateFreeze(i.in(1))));
}

void restoreStack(Instruction& i) { i.b.CreateStackRestore(i.pointerIn(Space::Local, i.in(0, 64))); }

}  // namespace

const Table& memoryInstructions() {
  static const Table table{
      {"mov", move},

      {"cvta", convertAddress},
      {"mapa", mapToRank},
      {"getctarank",
       [](Instruction& i) { i.out(i.b.CreateLShr(sharedAddress(i, i.space() == Space::Global), kRankShift)); }},
      {"ld", transfer},
      {"ldu", transfer},
      {"st", transfer},
      {"createpolicy", makePolicy},
      {"alloca", allocate},
      {"stacksave", [](Instruction& i) { i.out(i.b.CreateStackSave()); }},
      {"stackrestore", restoreStack},
      {"atom", atomic},
      {"red", atomic},
      {"fence", fence<Order::AcquireRelease>},
      {"membar", fence<Order::Sequential>},
      {"mbarrier", memoryBarrier},
      {"cp", copyAsync},
      {"prefetch", [](Instruction& i) { i.oneOf("global local const param"), i.oneOf("L1 L2 tensormap"); }},
      {"isspacep", [](Instruction& i) {
         const Space space = i.has("const")                       ? Space::Constant
                             : i.has("local")                     ? Space::Local
                             : i.oneOf("param param::entry") >= 0 ? Space::GridConstant
                                                                  : i.space();
         i.out(call(i.b, Hook::sim_in_space_, {i.address(1, Space::Global), i.tag(space)}));
       }}};
  return table;
}

}  // namespace heddle::ptx
