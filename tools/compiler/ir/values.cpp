#include "ir/values.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "base/library_paths.h"

using namespace llvm;

namespace heddle::lower {

namespace {

const Value* withoutCasts(const Value* value) {
  while (isa<ZExtInst, SExtInst, BitCastInst, AddrSpaceCastInst>(value)) value = cast<CastInst>(value)->getOperand(0);
  return value->stripPointerCasts();
}

}  // namespace

bool isSameExpression(const Value* one, const Value* other, unsigned depth) {
  one = withoutCasts(one), other = withoutCasts(other);
  const auto* first = dyn_cast<Instruction>(one);
  const auto* second = dyn_cast<Instruction>(other);
  if (one == other || first == nullptr || second == nullptr) return one == other;
  return depth < 8 && !isa<PHINode, AllocaInst>(first) && !first->mayHaveSideEffects() &&
         first->isSameOperationAs(second) &&
         all_of(
             zip(first->operands(), second->operands()),
             [&](const auto& pair) { return isSameExpression(std::get<0>(pair), std::get<1>(pair), depth + 1); });
}

// Templates return large structs through many levels, and the time to select code for those is quadratic.
void bypassStructs(Function& function) {
  for (ExtractValueInst* part : instructionsOf<ExtractValueInst>(function)) {
    if (part->getType()->isAggregateType()) continue;
    Value* member = FindInsertedValue(part->getAggregateOperand(), part->getIndices());
    if (member != nullptr) part->replaceAllUsesWith(member);
  }
}

std::string plainName(StringRef symbol) {
  std::string name = demangle(symbol.split("__intern__").first.split("__static__").first);
  for (std::size_t tag = name.find("[abi:v"); tag != std::string::npos && name.compare(tag, 5, "[abi:") == 0;)
    name.erase(tag, name.find(']', tag) - tag + 1);
  return name;
}

StringRef calleeName(const Value* value) {
  const auto* site = dyn_cast<CallInst>(value);
  return site != nullptr && isa<Function>(site->getCalledOperand()) ? site->getCalledOperand()->getName() : "";
}

bool isUnused(const Value* value) {
  return all_of(value->users(), [](const User* user) { return isa<CastInst, BinaryOperator>(user) && isUnused(user); });
}

bool inLibrary(const DILocation* location) {
  static DenseMap<const DIFile*, bool> known;  // this is asked of nearly every instruction
  if (location == nullptr) return true;
  const auto [entry, isNew] = known.try_emplace(location->getFile());
  if (isNew) entry->second = isLibraryPath(location->getDirectory(), location->getFilename());
  return entry->second;
}

DILocation* startOf(const Function& function) {
  DISubprogram* scope = function.getSubprogram();
  return scope != nullptr ? DILocation::get(function.getContext(), scope->getLine(), 0, scope) : nullptr;
}

Value* nanOr(Builder& builder, Value* value, Value* number) {
  return builder.CreateSelect(builder.CreateFCmpUNO(value, value),
                              builder.CreateBitCast(builder.getInt32(kNan), value->getType()), number);
}

Value* bitsOf(Builder& builder, Value* value) {
  llvm::Type* type = value->getType();
  const unsigned width = builder.GetInsertBlock()->getDataLayout().getTypeSizeInBits(type->getScalarType());
  return builder.CreateBitOrPointerCast(value, type->getWithNewType(builder.getIntNTy(width)));
}

Value* integerOf(Builder& builder, Value* value) {
  const unsigned width = builder.GetInsertBlock()->getDataLayout().getTypeSizeInBits(value->getType());
  return builder.CreateBitCast(bitsOf(builder, value), builder.getIntNTy(width));
}

AllocaInst* newVariable(Function& function, llvm::Type* type) {
  return Builder(&function.getEntryBlock(), function.getEntryBlock().begin()).CreateAlloca(type);
}

std::uint64_t allocatedSize(const AllocaInst& variable) {
  return variable.getAllocationSize(variable.getDataLayout()).value_or(TypeSize::getFixed(0));
}

Instruction* firstStatement(Function& function) { return &*function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca(); }

Instruction* placeBefore(const llvm::Use& use) {
  const auto* phi = dyn_cast<PHINode>(use.getUser());
  return phi != nullptr ? phi->getIncomingBlock(use)->getTerminator() : cast<Instruction>(use.getUser());
}

bool reachesOnlyGlobal(const Value* pointer) {
  return is_contained({__HEDDLE_GLOBAL_SPACE, __HEDDLE_READ_ONLY_SPACE, __HEDDLE_WRITE_THROUGH_SPACE},
                      pointer->getType()->getPointerAddressSpace());
}

Instruction* rarely(Value* condition, Instruction& before) {
  Instruction* end = SplitBlockAndInsertIfThen(condition, &before, false,
                                               MDBuilder(before.getContext()).createUnlikelyBranchWeights());
  end->setDebugLoc(before.getDebugLoc());
  return end;
}

PHINode* eitherOf(Value* usual, Value* rare, BasicBlock* rareBlock) {
  BasicBlock* after = rareBlock->getSingleSuccessor();
  PHINode* either = Builder(&*after->getFirstNonPHIIt()).CreatePHI(usual->getType(), 2);
  for (BasicBlock* from : predecessors(after)) either->addIncoming(from == rareBlock ? rare : usual, from);
  return either;
}

void completeTwin(PHINode& twin, PHINode& phi, function_ref<Value*(Builder&, Value*)> twinOf) {
  for (unsigned i = 0; i < phi.getNumIncomingValues(); ++i) {
    Builder builder(phi.getIncomingBlock(i)->getTerminator());
    // A switch may come here by several edges, which must agree. Making an operand may split its block.
    const int earlier = twin.getBasicBlockIndex(phi.getIncomingBlock(i));
    Value* own = earlier >= 0 ? twin.getIncomingValue(earlier) : twinOf(builder, phi.getIncomingValue(i));
    twin.addIncoming(own, phi.getIncomingBlock(i));
  }
}

CallInst* call(Builder& builder, StringRef name, llvm::Type* result, ArrayRef<Value*> arguments) {
  llvm::Module& module = *builder.GetInsertBlock()->getModule();
  SmallVector<Value*> values(arguments);
  Function* callee = module.getFunction(name);
  if (callee == nullptr) {
    const SmallVector<llvm::Type*> types(map_range(values, [](Value* value) { return value->getType(); }));
    callee = Function::Create(FunctionType::get(result, types, false), GlobalValue::ExternalLinkage, name, module);
    callee->setDoesNotThrow();
  }
  for (auto [value, parameter] : zip_equal(values, callee->args())) {
    if (parameter.getType()->isIntegerTy() && value->getType()->isIntegerTy())
      value = builder.CreateZExtOrTrunc(value, parameter.getType());
    if (parameter.getType()->isPointerTy())
      value = builder.CreatePointerBitCastOrAddrSpaceCast(value, parameter.getType());
  }
  CallInst* made = builder.CreateCall(callee, values);
  for (unsigned i = 0; i < values.size(); ++i) {
    if (values[i]->getType()->isIntegerTy() && values[i]->getType()->getIntegerBitWidth() < 32)
      made->addParamAttr(i, Attribute::ZExt);
  }
  return made;
}

}  // namespace heddle::lower
