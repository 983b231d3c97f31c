#include "instrument/locals.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace heddle::lower {
namespace {

constexpr std::uint64_t kNowhereSize = 16 * sizeof(Origin);
// Up to here, origins are stored one by one, which lets an unrolled array stay in registers.
constexpr std::uint64_t kMostUnrolled = 64;

}  // namespace

Locals::Locals(Body& body, Derivation& derivation) : body_(body), derivation_(derivation) {
  llvm::Type* byte = llvm::Type::getInt8Ty(body.function.getContext());
  llvm::Type* origin = llvm::Type::getInt32Ty(body.function.getContext());
  for (AllocaInst* variable : body.escapes.escaping()) twins_[variable] = {.grain = 1};
  for (AllocaInst* variable : body.escapes.privates()) {
    twins_[variable];
    names_[variable] = sourceNameOf(*variable, declarationOf(*variable));
  }
  for (Instruction* access : body.positions.order()) {
    if (const auto* marker = dyn_cast<IntrinsicInst>(access); marker != nullptr &&
                                                              marker->getIntrinsicID() == Intrinsic::lifetime_start &&
                                                              body.loopInfo.getLoopFor(marker->getParent()) != nullptr)
      repeatedStarts_.insert(marker);
    AllocaInst* variable = isa<LoadInst, StoreInst>(access) ? body.escapes.privateOf(addressOperand(*access)) : nullptr;
    if (variable == nullptr) continue;
    Twin& twin = twins_[variable];
    const std::uint64_t size = body.layout.getTypeStoreSize(getLoadStoreType(access));
    const std::uint64_t grain = commonAlignment(getLoadStoreAlignment(access), size).value();
    twin.uniform = twin.uniform && grain == size && (twin.grain == 0 || twin.grain == grain);
    twin.grain = twin.grain == 0 ? grain : std::min(twin.grain, grain);
  }
  for (auto& [variable, twin] : twins_) {
    const std::uint64_t size = allocatedSize(*variable);
    if (twin.grain == 0) twin.grain = 16;
    twin.origins = newVariable(body.function, ArrayType::get(origin, divideCeil(size, twin.grain)));
    if (body.escapes.privateOf(variable) == nullptr) continue;
    twin.bits = newVariable(body.function, ArrayType::get(byte, size));
    twin.bits->setAlignment(variable->getAlign());
  }
  nowhere_ = newVariable(body.function, ArrayType::get(byte, kNowhereSize));
  nowhere_->setAlignment(Align(16));
}

// Keeps the access within its variable, and finds what is kept beside its bytes.
Locals::Reach Locals::bound(Builder& builder, Instruction& access) {
  llvm::Use& address = access.getOperandUse(isa<StoreInst>(access) ? 1 : 0);
  AllocaInst* variable = body_.escapes.privateOf(address.get());
  const Twin twin = twins_.lookup(variable);
  const std::uint64_t whole = allocatedSize(*variable);
  const std::uint64_t size = body_.layout.getTypeStoreSize(getLoadStoreType(&access));
  const std::string& name = names_[variable];
  Value* refused = derivation_.checkIndices(access, address.get(), [&] {
    return body_.siteAt(access, {.name = name.c_str(),
                                 .size = static_cast<std::uint8_t>(size),
                                 .action = isa<StoreInst>(access) ? Action::Write : Action::Read});
  });
  builder.SetInsertPoint(&access);
  APInt fixed(64, 0);
  const bool isFixed = address->stripAndAccumulateConstantOffsets(body_.layout, fixed, true) == variable;
  Value* offset =
      isFixed ? builder.getInt(fixed) : builder.CreateSub(bitsOf(builder, address), bitsOf(builder, variable));
  Value* outside = builder.CreateICmpUGE(offset, builder.getInt64(whole >= size ? whole - size + 1 : 0));
  if (!isa<Constant>(refused)) outside = builder.CreateOr(refused, outside);
  if (outside != builder.getFalse()) {
    Instruction* end = rarely(outside, access);
    Builder report(isa<Constant>(refused) ? end : rarely(Builder(end).CreateNot(refused), *end));
    call(report, Hook::sim_outside_local_,
         {body_.siteAt(access, {.name = name.c_str(), .action = Action::Other}), report.getInt1(isa<StoreInst>(access)),
          report.getInt64(size), offset, report.getInt64(whole)});
    report.SetInsertPoint(end);
    report.CreateMemSet(nowhere_, report.getInt8(0), kNowhereSize, nowhere_->getAlign());
    builder.SetInsertPoint(&access);
  }
  const auto within = [&](AllocaInst* base, llvm::Type* element, Value* index) {
    Value* inside = builder.CreateGEP(element, base, index);
    return outside != builder.getFalse() ? builder.CreateSelect(outside, nowhere_, inside) : inside;
  };
  address.set(within(variable, builder.getInt8Ty(), offset));
  const Align alignment = std::min(getLoadStoreAlignment(&access), Align(4));
  isa<LoadInst>(access) ? cast<LoadInst>(access).setAlignment(alignment)
                        : cast<StoreInst>(access).setAlignment(alignment);
  return {twin, within(twin.bits, builder.getInt8Ty(), offset),
          within(twin.origins, builder.getInt32Ty(), builder.CreateLShr(offset, Log2_64(twin.grain))),
          static_cast<unsigned>(size / twin.grain)};
}

Mark Locals::lower(LoadInst& load) {
  Builder builder(&load);
  const Reach reach = bound(builder, load);
  Value* bits = builder.CreateAlignedLoad(bitsTypeOf(builder, load.getType()), reach.bits, load.getAlign());
  Value* origin = nullptr;
  for (unsigned i = 0; i < reach.grains; ++i) {
    Value* place = builder.CreateConstGEP1_64(builder.getInt32Ty(), reach.origins, i);
    origin = greaterOf(builder, origin, builder.CreateLoad(builder.getInt32Ty(), place));
  }
  return reach.twin.uniform ? Mark{origin, bits} : narrowed(builder, bits, origin);
}

void Locals::lower(StoreInst& store, const Mark& value) {
  Builder builder(&store);
  const Reach reach = bound(builder, store);
  builder.CreateAlignedStore(bitsOf(builder, value, store.getValueOperand()->getType()), reach.bits, store.getAlign());
  for (unsigned i = 0; i < reach.grains; ++i)
    builder.CreateStore(originOf(builder, value), builder.CreateConstGEP1_64(builder.getInt32Ty(), reach.origins, i));
}

void Locals::markUnset(MemSetInst& fill, Value* origin) {
  std::int64_t offset = 0;
  auto* variable = cast<AllocaInst>(GetPointerBaseWithConstantOffset(fill.getRawDest(), offset, body_.layout));
  const Twin twin = twins_.lookup(variable);
  const std::uint64_t length = cast<ConstantInt>(fill.getLength())->getZExtValue();
  Builder builder(&fill);
  if (twin.bits != nullptr) {
    builder.CreateMemSet(builder.CreateConstGEP1_64(builder.getInt8Ty(), twin.bits, offset), builder.getInt8(255),
                         length, Align(1));
  }
  const std::uint64_t first = offset / twin.grain;
  const std::uint64_t count = divideCeil(offset + length, twin.grain) - first;
  const auto at = [&](std::uint64_t index) {
    return builder.CreateConstGEP1_64(builder.getInt32Ty(), twin.origins, first + index);
  };
  if (count > kMostUnrolled || twin.bits == nullptr) {
    call(builder, Hook::fast_fill_origins_, {at(0), builder.getInt64(count), origin});
  } else {
    for (std::uint64_t i = 0; i < count; ++i) builder.CreateStore(origin, at(i));
  }
}

void Locals::giveToSimulator(Builder& builder, AllocaInst& variable, Value*& first) {
  const DILocation* declared = declarationOf(variable);
  CallInst* address = call(builder, Hook::sim_push_local_,
                           {body_.declaration(declared, sourceNameOf(variable, declared),
                                              variable.hasMetadata(kGridConstantMark) ? kGridConstant : 0),
                            &variable, twins_.lookup(&variable).origins, builder.getInt64(allocatedSize(variable))});
  if (first == nullptr) first = address;
  AllocaInst* latest = nullptr;  // the pointer, if a loop renews it
  for (User* user : to_vector(variable.users())) {
    auto* marker = dyn_cast<IntrinsicInst>(user);
    if (marker == nullptr || !marker->isLifetimeStartOrEnd()) continue;
    Builder at(marker);
    if (repeatedStarts_.contains(marker)) {
      if (latest == nullptr) builder.CreateStore(address, latest = newVariable(body_.function, address->getType()));
      at.CreateStore(call(at, Hook::sim_renew_local_, address), latest);
    }
    call(at, Hook::sim_set_local_alive_, {address, at.getInt1(marker->getIntrinsicID() == Intrinsic::lifetime_start)});
  }
  for (llvm::Use* use : to_vector(make_pointer_range(variable.uses()))) {
    if (latest == nullptr || use->getUser() == address) continue;
    // A switch may come to a phi by several edges, which must agree.
    if (use->get() != &variable) continue;
    Builder at(placeBefore(*use));
    Value* pointer = at.CreateIntToPtr(at.CreateLoad(address->getType(), latest), variable.getType());
    auto* phi = dyn_cast<PHINode>(use->getUser());
    phi != nullptr ? phi->setIncomingValueForBlock(at.GetInsertBlock(), pointer) : use->set(pointer);
  }
  variable.replaceAllUsesWith(builder.CreateIntToPtr(address, variable.getType()));
  address->setArgOperand(1, &variable);
}

void Locals::place() {
  Function& function = body_.function;
  for (AllocaInst* variable : instructionsOf<AllocaInst>(function)) {
    Instruction* front = &function.getEntryBlock().front();
    if (isa<Constant>(variable->getArraySize()) && variable != front)
      variable->moveBefore(*front->getParent(), front->getIterator());
  }
  Builder builder(firstStatement(function));
  builder.SetCurrentDebugLocation(startOf(function));
  Value* first = nullptr;
  for (AllocaInst* variable : body_.escapes.escaping()) giveToSimulator(builder, *variable, first);
  // What was never written is zero, so that a run does not depend on what the stack held.
  for (const auto& [variable, twin] : twins_) {
    for (AllocaInst* part : {variable, twin.bits, twin.origins}) {
      if (part != nullptr) builder.CreateMemSet(part, builder.getInt8(0), allocatedSize(*part), part->getAlign());
    }
  }
  for (Instruction* instruction : instructionsOf(function)) {
    if (instruction->isLifetimeStartOrEnd()) {
      instruction->eraseFromParent();
    } else if (isa<ReturnInst>(instruction) && first != nullptr) {
      builder.SetInsertPoint(instruction);
      call(builder, Hook::sim_pop_locals_, first);
    }
  }
}

}  // namespace heddle::lower
