// Loads, stores and atomics: each asks its hook where, and whether, to go ahead.
#include <llvm/Analysis/Utils/Local.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/MDBuilder.h>

#include "abi/address_space.h"
#include "abi/atomic_ops.h"
#include "lower/instrumenter.h"

using namespace llvm;

namespace heddle::lower {
namespace {

constexpr unsigned kSharedSpace = 3;

Type typeFor(llvm::Type* type, unsigned size) {
  if (type->isFloatTy() || type->isDoubleTy()) return size == 4 ? Type::F32 : Type::F64;
  return size == 1 ? Type::U8 : size == 2 ? Type::S16 : size == 8 ? Type::S64 : Type::S32;
}

// SROA takes a vector's copy apart, but a GPU makes one access of it, which must be aligned as a whole.
bool isPartOfVector(Instruction& access) {
  const auto isSibling = [&](const Instruction& other) {
    return other.getOpcode() == access.getOpcode() && other.getDebugLoc() == access.getDebugLoc();
  };
  unsigned looked = 0;
  for (const Instruction* other = access.getNextNode(); other != nullptr && looked++ < 6;
       other = other->getNextNode()) {
    if (isSibling(*other)) return true;
  }
  return false;
}

std::array<Value*, 2> halvesOf(Builder& builder, Value* value) {
  if (value == nullptr) return {builder.getInt64(0), builder.getInt64(0)};
  const unsigned width = builder.GetInsertBlock()->getDataLayout().getTypeSizeInBits(value->getType());
  Value* bits = builder.CreateBitCast(bitsOf(builder, value), builder.getIntNTy(width));
  return {builder.CreateZExtOrTrunc(bits, builder.getInt64Ty()),
          width > 64 ? builder.CreateTrunc(builder.CreateLShr(bits, 64), builder.getInt64Ty()) : builder.getInt64(0)};
}

// The program's memory is never the simulator's, which lets the optimiser keep the simulator's state in registers.
void redirect(Instruction& access, Value* bytes) {
  MDBuilder metadata(access.getContext());
  MDNode* type = metadata.createTBAAScalarTypeNode(
      "device memory",
      metadata.createTBAAScalarTypeNode("omnipotent char", metadata.createTBAARoot("Simple C++ TBAA")));
  access.setMetadata(LLVMContext::MD_tbaa, metadata.createTBAAStructTagNode(type, type, 0));
  access.setOperand(isa<StoreInst>(access) ? 1 : 0, bytes);
  isa<LoadInst>(access) ? cast<LoadInst>(access).setAlignment(Align(1))
                        : cast<StoreInst>(access).setAlignment(Align(1));
}

}  // namespace

// The arguments that all three fast paths begin with.
struct Instrumenter::Target : SmallVector<Value*, 12> {};

Instrumenter::Target Instrumenter::aim(Builder& builder, Instruction& access, llvm::Type* type, Site fields) {
  Value* pointer = addressOperand(access);
  SmallVector<const Value*> objects;
  getUnderlyingObjects(pointer, objects, nullptr, 0);
  auto* variable = objects.size() == 1 ? dyn_cast<GlobalVariable>(const_cast<Value*>(objects.front())) : nullptr;
  if (variable != nullptr && fields.action != Action::Read && variable->getAddressSpace() == 4)
    unit_.refuse(&access, "a kernel cannot write to a __constant__ variable");
  if (variable != nullptr && variable->getAddressSpace() != kSharedSpace) variable = nullptr;
  const bool shared = all_of(objects, [](const Value* object) {
    return calleeName(object) == "__heddle_shared_pointer" ||
           (isa<GlobalVariable>(object) && object->getType()->getPointerAddressSpace() == kSharedSpace);
  });

  const unsigned size = layout_.getTypeStoreSize(type);
  fields.size = size;
  fields.alignment = size;
  if (fields.action != Action::Atomic) {
    const std::uint64_t claimed = getLoadStoreAlignment(&access).value();
    fields.alignment = std::min<std::uint64_t>(claimed, vectorParts_.contains(&access) ? 16 : bit_floor(size));
    fields.type = typeFor(type, size);
    fields.scope = Scope::System;
    fields.flags |= (access.isVolatile() ? kVolatile : 0) | (sealed_.contains(&access) ? kSealed : 0);
  }
  // A library's volatile accesses are its atomics, from before CUDA had any with a scope.
  if (polled_.contains(&access) ||
      (access.isVolatile() && inLibrary(access.getDebugLoc()) && (features() & kPolls) != 0))
    fields.flags |= kPolled;
  const bool inlined =
      isPowerOf2_32(size) && (fields.flags & kPolled) == 0 &&
      (fields.action != Action::Atomic || (size >= 4 && isBasicAtomic(fields.op, fields.type) &&
                                           fields.op != AtomicOp::Load && (fields.scope != Scope::Block || shared)));

  Value* address = bitsOf(builder, pointer);
  Value* offset = builder.getInt64(0);
  Value* limit = offset;
  if (variable != nullptr) {
    // Summing the indices lets the optimiser prove most accesses in bounds.
    Value* base = pointer->stripPointerCasts();
    for (; isa<GEPOperator>(base); base = cast<User>(base)->getOperand(0)->stripPointerCasts())
      offset = builder.CreateAdd(emitGEPOffset(&builder, layout_, cast<User>(base), true), offset);
    if (base != variable) offset = builder.CreateSub(address, builder.CreatePtrToInt(variable, builder.getInt64Ty()));
    Value* whole = variable->isDeclaration()
                       ? static_cast<Value*>(builder.CreateLoad(
                             builder.getInt64Ty(),
                             builder.CreateConstGEP1_64(builder.getInt64Ty(), unit_.tables.descriptor(*variable), 1)))
                       : builder.getInt64(layout_.getTypeAllocSize(variable->getValueType()));
    limit = builder.CreateBinaryIntrinsic(Intrinsic::usub_sat, whole, builder.getInt64(size - 1));
  } else if (shared) {
    // Between the variables there are no cells, which sends an access there to the full check.
    offset = builder.CreateSub(address, call(builder, "__heddle_fast_shared_base", builder.getInt64Ty(), {}));
    limit = builder.getInt64(kSharedStride);
  }
  return {{siteAt(access, fields, variable), address, builder.getInt32(inlined ? size : 0),
           builder.getInt32(std::max<unsigned>(fields.alignment, std::min(bit_floor(size), 4U))),
           builder.getInt1(shared), offset, limit, builder.getInt8(fields.flags)}};
}

void Instrumenter::findVectorParts() {
  for (Instruction* access : order_) {
    if (isa<LoadInst, StoreInst>(access) && isPartOfVector(*access)) vectorParts_.insert(access);
  }
}

// Returns the unset bits of what it loads, or null if there can be none.
Value* Instrumenter::lowerLoad(LoadInst& load) {
  if (isNative(load.getPointerOperand())) {
    load.setAlignment(Align(1));
    return nullptr;
  }
  if (privates_.contains(load.getPointerOperand())) return accessPrivate(load, nullptr);
  Builder builder(&load);
  const bool eager = computedWith_.contains(&load);
  Target arguments = aim(builder, load, load.getType(),
                         {.action = Action::Read, .flags = static_cast<std::uint8_t>(eager ? kComputedWith : 0)});
  arguments.push_back(scratch_);
  redirect(load, call(builder, "__heddle_fast_read", builder.getPtrTy(), arguments));
  if (eager) return nullptr;
  Value* bits = builder.CreateTrunc(builder.CreateLoad(builder.getInt128Ty(), scratch_),
                                    builder.getIntNTy(layout_.getTypeSizeInBits(load.getType())));
  return builder.CreateBitCast(bits, bitsOf(builder, Constant::getNullValue(load.getType()))->getType());
}

void Instrumenter::lowerStore(StoreInst& store, Value* unset) {
  if (privates_.contains(store.getPointerOperand())) {
    accessPrivate(store, unset);
    return;
  }
  Builder builder(&store);
  Target arguments = aim(builder, store, store.getValueOperand()->getType(), {.action = Action::Write});
  append_range(arguments, halvesOf(builder, store.getValueOperand()));
  for (Value* half : halvesOf(builder, unset)) {
    Value* stray = strayStores_.lookup(&store);
    arguments.push_back(stray != nullptr ? builder.CreateOr(half, builder.CreateSExt(stray, half->getType())) : half);
  }
  redirect(store, call(builder, "__heddle_fast_write", builder.getPtrTy(), arguments));
}

void Instrumenter::lowerAtomic(CallInst& atomic) {
  Builder builder(&atomic);
  const auto constant = [&]<class T>(AtomicOperand operand, T otherwise) {
    const auto* known = dyn_cast<ConstantInt>(atomic.getArgOperand(operand));
    return known != nullptr ? static_cast<T>(known->getZExtValue()) : otherwise;
  };
  Site fields{.action = Action::Atomic,
              .op = constant(kAtomicOp, AtomicOp::Load),
              .type = constant(kAtomicType, Type::U32),
              .order = constant(kAtomicOrder, Order::AcquireRelease),
              .scope = constant(kAtomicScope, Scope::System)};
  if (fields.op != AtomicOp::Store && fields.op != AtomicOp::BarrierInit && fields.op != AtomicOp::Exchange)
    fields.flags |= kComputedWith;
  if (unusedResults_.contains(&atomic)) fields.flags |= kResultUnused;
  features() |= featuresOfCall(atomic);
  Target arguments = aim(builder, atomic, builder.getIntNTy(8 * sizeOf(fields.type)), fields);
  append_range(arguments,
               std::array<Value*, 5>{atomic.getArgOperand(kAtomicOp), atomic.getArgOperand(kAtomicType),
                                     builder.getInt1(!unusedResults_.contains(&atomic)),
                                     builder.CreateAnd(atomic.getArgOperand(kAtomicOperand), maskOf(fields.type)),
                                     builder.CreateAnd(atomic.getArgOperand(kAtomicSecond), maskOf(fields.type))});
  atomic.replaceAllUsesWith(call(builder, "__heddle_fast_atomic", builder.getInt64Ty(), arguments));
  atomic.eraseFromParent();
}

}  // namespace heddle::lower
