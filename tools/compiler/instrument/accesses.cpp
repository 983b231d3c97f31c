#include "instrument/accesses.h"

#include <llvm/Analysis/Utils/Local.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/MDBuilder.h>

#include "abi/address_space.h"
#include "abi/atomic_ops.h"
#include "analysis/sealing.h"
#include "analysis/stores.h"
#include "instrument/carrying.h"

using namespace llvm;

namespace heddle::lower {
namespace {

Type typeFor(llvm::Type* type, unsigned size, const Value* pointer) {
  // A copy of a 16-bit float is one of an integer, and only its address tells.
  const auto* element = size == 2 ? dyn_cast<GEPOperator>(pointer) : nullptr;
  const auto* named = element != nullptr ? dyn_cast<StructType>(element->getResultElementType()) : nullptr;
  const StringRef name = named != nullptr && named->hasName() ? named->getName() : "";
  if (type->isHalfTy() || name == "struct.__half") return Type::F16;
  if (type->isBFloatTy() || name == "struct.__nv_bfloat16") return Type::BF16;
  if (type->isFloatTy() || type->isDoubleTy()) return size == 4 ? Type::F32 : Type::F64;
  return size == 1 ? Type::U8 : size == 2 ? Type::S16 : size == 8 ? Type::S64 : Type::S32;
}

// CUB packs a status and a value into one vector, which PTX would allow to tear and no GPU does.
bool isLibrarysFlag(Instruction& access) {
  const Value* address = addressOperand(access);
  return address != nullptr && access.getDebugLoc() && inLibrary(access.getDebugLoc()) &&
         (isAtomicCall(&access)
              ? constantOperand<AtomicOp>(access, kAtomicOp) <= AtomicOp::Store
              : access.isVolatile() || address->getType()->getPointerAddressSpace() == __HEDDLE_WRITE_THROUGH_SPACE);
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

// A hook takes generic pointers, so an atomic's own kind lies behind a cast.
bool isGlobalOnly(Instruction& access) {
  const Value* pointer = addressOperand(access);
  if (isAtomicCall(&access) && isa<AddrSpaceCastOperator>(pointer)) pointer = cast<User>(pointer)->getOperand(0);
  return reachesOnlyGlobal(pointer);
}

std::array<Value*, 2> halvesOf(Builder& builder, Value* value) {
  Value* bits = integerOf(builder, value);
  const unsigned width = bits->getType()->getIntegerBitWidth();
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

Accesses::Accesses(Body& body, Derivation& derivation)
    : body_(body), derivation_(derivation), sealed_(findSealed(body.function, body.isKernel)) {
  const OwnData ownData(body.positions, body.loopInfo, body.escapes);
  const Instruction* previous = nullptr;
  for (Instruction* access : body.positions.order()) {
    if (isLibrarysFlag(*access)) {
      if (previous != nullptr && previous->getParent() == access->getParent() &&
          previous->getDebugLoc() == access->getDebugLoc())
        laterParts_.insert(access);
      previous = access;
    }
    if (isa<LoadInst, StoreInst>(access) && isPartOfVector(*access)) vectorParts_.insert(access);
    if (isAtomicCall(access) && isUnused(access)) unusedResults_.insert(access);
    if (const auto* store = dyn_cast<StoreInst>(access);
        store != nullptr && body.escapes.privateOf(addressOperand(*access)) == nullptr)
      stores_[store] = {.action = Action::Write, .ownData = ownData.of(*store), .followsRead = followsRead(*store)};
  }
  Builder builder(firstStatement(body.function));
  llvm::Type* word = builder.getInt64Ty();
  llvm::Type* half = builder.getInt32Ty();
  route_ = newVariable(body.function, StructType::get(word, word, word, half, half, half, half));
  unset_ = newVariable(body.function, ArrayType::get(unsetType(builder), 2));
}

std::uint16_t Accesses::flagsOf(Instruction& access, bool shared) {
  const unsigned space = shared ? 0 : addressOperand(access)->getType()->getPointerAddressSpace();
  const bool readOnly = isa<LoadInst>(access) && space == __HEDDLE_READ_ONLY_SPACE;
  if (readOnly) body_.features() |= kLoadsReadOnly;
  // A library's volatile accesses are its atomics, from before CUDA had any with a scope.
  const bool polled = body_.loops.isPolled(access) ||
                      (access.isVolatile() && inLibrary(access.getDebugLoc()) && body_.loops.anyPolls());
  return (isGlobalOnly(access) ? kGlobalOnly : 0) | (access.isVolatile() ? kVolatile : 0) |
         (sealed_.contains(&access) ? kSealed : 0) | (polled ? kPolled : 0) |
         (unusedResults_.contains(&access) ? kResultUnused : 0) | (readOnly ? kReadOnly : 0) |
         (laterParts_.contains(&access) ? kContinues : 0) | (body_.loops.isAwaited(access) ? kAwaited : 0) |
         (isa<StoreInst>(access) && space == __HEDDLE_WRITE_THROUGH_SPACE ? kWriteThrough : 0);
}

// The first three fields of the route.
std::array<Value*, 3> Accesses::boundsIn(Builder& builder, GlobalVariable& variable, Value* pointer, unsigned size) {
  const auto field = [&](unsigned index) {
    return builder.CreateLoad(
        builder.getInt64Ty(),
        builder.CreateConstGEP1_64(builder.getInt64Ty(), body_.unit.tables.descriptor(variable), index));
  };
  // Summing the indices lets the optimiser prove most accesses in bounds.
  Value* offset = builder.getInt64(0);
  Value* base = pointer->stripPointerCasts();
  for (; isa<GEPOperator>(base); base = cast<User>(base)->getOperand(0)->stripPointerCasts())
    offset = builder.CreateAdd(emitGEPOffset(&builder, body_.layout, cast<User>(base), true), offset);
  if (base != &variable) offset = builder.CreateSub(bitsOf(builder, pointer), bitsOf(builder, &variable));
  LoadInst* start = field(0);
  start->setMetadata(LLVMContext::MD_invariant_load, MDNode::get(builder.getContext(), {}));
  Value* whole = variable.isDeclaration() ? static_cast<Value*>(field(1))
                                          : builder.getInt64(body_.layout.getTypeAllocSize(variable.getValueType()));
  return {start, offset, builder.CreateBinaryIntrinsic(Intrinsic::usub_sat, whole, builder.getInt64(size - 1))};
}

Accesses::Target Accesses::aim(Builder& builder, Instruction& access, llvm::Type* type, Site fields) {
  Value* pointer = addressOperand(access);
  SmallVector<const Value*> objects;
  getUnderlyingObjects(pointer, objects, nullptr, 0);
  auto* variable = objects.size() == 1 ? dyn_cast<GlobalVariable>(const_cast<Value*>(objects.front())) : nullptr;
  if (variable != nullptr && fields.action != Action::Read && variable->getAddressSpace() == kConstantSpace)
    body_.unit.refuse(&access, "a kernel cannot write to a __constant__ variable");
  if (variable != nullptr && variable->getAddressSpace() != kSharedSpace) variable = nullptr;
  const bool shared = all_of(objects, [](const Value* object) {
    return hookOf(object) == Hook::shared_pointer_ ||
           (isa<GlobalVariable>(object) && object->getType()->getPointerAddressSpace() == kSharedSpace);
  });

  const unsigned size = body_.layout.getTypeStoreSize(type);
  fields.size = fields.alignment = size;
  fields.flags = flagsOf(access, shared);
  if (fields.action == Action::Atomic && !shared)
    body_.features() |= kHasGlobalAtomics | (fields.scope < Scope::Device ? kHasBlockAtomics : 0U);
  if (fields.action == Action::Atomic)
    body_.features() |=
        fields.op < AtomicOp::BarrierInit ? featureOfAtomic(fields.type) : kUsesAsyncCopies | kOrdersAnything;
  if (fields.action != Action::Atomic) {
    const std::uint64_t claimed = getLoadStoreAlignment(&access).value();
    fields.alignment = std::min<std::uint64_t>(claimed, vectorParts_.contains(&access) ? 16 : bit_floor(size));
    fields.type = typeFor(type, size, pointer);
    fields.scope = Scope::System;
  }
  const bool inlined =
      isPowerOf2_32(size) && (fields.flags & (shared ? kPolled | kGlobalOnly : kPolled)) == 0 &&
      (fields.action != Action::Atomic || (size >= 4 && isBasicAtomic(fields.op, fields.type) &&
                                           fields.op != AtomicOp::Load && (fields.scope >= Scope::Device || shared)));
  Constant* zero = builder.getInt64(0);
  const std::array<Constant*, 7> constants{
      zero,
      zero,
      zero,
      builder.getInt32(inlined ? size : 0),
      builder.getInt32(std::max<unsigned>(fields.alignment, std::min(bit_floor(size), 4U))),
      builder.getInt32(fields.flags),
      builder.getInt32(shared ? 1 : 0)};
  derivation_.describe(pointer, fields);
  Constant* site = body_.siteAt(access, fields, variable);
  Value* refused = derivation_.checkIndices(access, pointer, [&] { return site; });
  // On a GPU too, the addresses of shared memory have 32 bits.
  Value* overflows = shared ? builder.getFalse() : derivation_.checkOffset(access, pointer, site);
  builder.SetInsertPoint(&access);
  refused = isa<Constant>(refused) ? overflows : builder.CreateOr(refused, overflows);
  const auto unlessRefused = [&](Value* value) {
    return isa<Constant>(refused) ? value : builder.CreateSelect(refused, builder.getInt64(kRefused), value);
  };
  Value* address = derivation_.checkBase(access, pointer, unlessRefused(bitsOf(builder, pointer)), site);
  builder.SetInsertPoint(&access);
  if (!shared) return {site, address, body_.unit.tables.shared(constants)};

  // Between the variables there are no cells, which sends an access there to the full check.
  std::array<Value*, 3> bounds =
      variable != nullptr
          ? boundsIn(builder, *variable, pointer, size)
          : std::array<Value*, 3>{zero, builder.CreateSub(address, call(builder, Hook::fast_shared_base_)),
                                  call(builder, Hook::fast_slot_size_)};
  if (variable != nullptr) bounds[1] = unlessRefused(bounds[1]);
  for (unsigned i = 0; i < constants.size(); ++i)
    builder.CreateStore(i < bounds.size() ? bounds[i] : constants[i],
                        builder.CreateStructGEP(route_->getAllocatedType(), route_, i));
  return {site, address, route_};
}

Mark Accesses::lower(LoadInst& load) {
  if (body_.escapes.isParameter(load.getPointerOperand())) {
    load.setAlignment(Align(1));
    return {};
  }
  Builder builder(&load);
  Target arguments = aim(builder, load, load.getType(), {.action = Action::Read});
  arguments.push_back(unset_);
  redirect(load, call(builder, Hook::fast_read_, arguments));
  return Carrier(load, unset_).receive(load.getType());
}

void Accesses::lower(StoreInst& store, const Mark& value) {
  Builder builder(&store);
  llvm::Type* type = store.getValueOperand()->getType();
  Target arguments = aim(builder, store, type, stores_.lookup(&store));
  append_range(arguments, halvesOf(builder, store.getValueOperand()));
  append_range(arguments, halvesOf(builder, bitsOf(builder, value, type)));
  arguments.push_back(originOf(builder, value));
  redirect(store, call(builder, Hook::fast_write_, arguments));
}

void Accesses::guardAsyncCopy(CallInst& copy) {
  enum Operand : std::uint8_t { kSite, kTo, kFrom, kSize, kValid };
  const auto size = constantOperand<std::uint8_t>(copy, kSize).value_or(16);
  const auto replace = [&](Operand operand, Value* refused) {
    if (isa<Constant>(refused)) return;
    Builder builder(&copy);
    Value* pointer = copy.getArgOperand(operand);
    copy.setArgOperand(
        operand,
        builder.CreateSelect(refused, builder.CreateIntToPtr(builder.getInt64(kRefused), pointer->getType()), pointer));
  };
  const auto siteFor = [&](Action action) { return body_.siteAt(copy, {.size = size, .action = action}); };
  replace(kTo, derivation_.checkIndices(copy, copy.getArgOperand(kTo), [&] { return siteFor(Action::Write); }));
  // With a source of no bytes, the pointer may lead anywhere.
  Value* from = copy.getArgOperand(kFrom);
  Site fields{.size = size, .action = Action::Read};
  derivation_.describe(from, fields);
  fields.parameter = 0;
  Constant* site = body_.siteAt(copy, fields);
  Value* reads = Builder(&copy).CreateIsNotNull(copy.getArgOperand(kValid));
  replace(kFrom, derivation_.checkOffset(copy, from, site, reads));
  Builder builder(&copy);
  Value* given = builder.CreateSelect(reads, bitsOf(builder, copy.getArgOperand(kFrom)), builder.getInt64(kRefused));
  Value* address = derivation_.checkBase(copy, from, given, site);
  builder.SetInsertPoint(&copy);
  if (address != given) replace(kFrom, builder.CreateICmpNE(address, given));
}

void Accesses::lowerAtomic(CallInst& atomic) {
  Builder builder(&atomic);
  const Site fields{.action = Action::Atomic,
                    .op = constantOperand<AtomicOp>(atomic, kAtomicOp).value_or(AtomicOp::Load),
                    .type = constantOperand<Type>(atomic, kAtomicType).value_or(Type::U32),
                    .order = constantOperand<Order>(atomic, kAtomicOrder).value_or(Order::AcquireRelease),
                    .scope = constantOperand<Scope>(atomic, kAtomicScope).value_or(Scope::System)};
  Target arguments = aim(builder, atomic, builder.getIntNTy(8 * sizeOf(fields.type)), fields);
  append_range(arguments, std::array{tag(builder, fields.op), tag(builder, fields.type),
                                     builder.CreateAnd(atomic.getArgOperand(kAtomicOperand), maskOf(fields.type)),
                                     builder.CreateAnd(atomic.getArgOperand(kAtomicSecond), maskOf(fields.type))});
  atomic.replaceAllUsesWith(call(builder, Hook::fast_atomic_, arguments));
  atomic.eraseFromParent();
}

}  // namespace heddle::lower
