#include "widen/passes.h"

#include "ir/native.h"
#include "widen/widen.h"

using namespace llvm;

namespace heddle::lower {

CallInst* pinnedCall(Builder& builder, StringRef name, llvm::Type* result, ArrayRef<Value*> arguments) {
  FunctionCallee callee =
      builder.GetInsertBlock()->getModule()->getOrInsertFunction(name, FunctionType::get(result, true));
  auto& function = *cast<Function>(callee.getCallee());
  function.setOnlyAccessesInaccessibleMemory();
  for (const auto attribute : {Attribute::Convergent, Attribute::NoMerge, Attribute::NoUnwind})
    function.addFnAttr(attribute);
  return builder.CreateCall(callee, arguments);
}

LaneCall LaneCall::make(Builder& builder, Routine routine, SiteWord siteWord, Value* argument, ArrayRef<Value*> rows,
                        unsigned results) {
  SmallVector<Value*> arguments{
      tag(builder, routine), builder.getInt32(std::bit_cast<std::uint32_t>(siteWord)),
      argument != nullptr ? builder.CreateZExt(argument, builder.getInt64Ty()) : builder.getInt64(0)};
  append_range(arguments, rows);
  llvm::Type* result = StructType::get(builder.getContext(), SmallVector<llvm::Type*>(results, builder.getInt32Ty()));
  return {pinnedCall(builder, "lane.call." + std::to_string(results), result, arguments)};
}

void LaneCall::leaveIf(Builder& builder, Value* condition, Reason reason, SiteWord siteWord) {
  make(builder, Routine::Leave, siteWord, tag(builder, reason), condition);
}

std::optional<LaneCall> LaneCall::of(const Value* value) {
  if (!calleeName(value).starts_with("lane.call.")) return std::nullopt;
  return LaneCall{cast<CallInst>(const_cast<Value*>(value))};
}

Value* fieldOf(Builder& builder, Value* warp, std::size_t offset) {
  return builder.CreateConstGEP1_64(builder.getInt8Ty(), warp, offset);
}

SmallVector<Value*> wordsOf(Builder& builder, Value* value, unsigned bytes) {
  SmallVector<Value*> words;
  const DataLayout& layout = builder.GetInsertBlock()->getDataLayout();
  if (auto* vector = dyn_cast<FixedVectorType>(value->getType());
      vector != nullptr && layout.getTypeSizeInBits(vector->getElementType()) % (8 * bytes) == 0) {
    for (unsigned i = 0; i < vector->getNumElements(); ++i)
      append_range(words, wordsOf(builder, builder.CreateExtractElement(value, i), bytes));
    return words;
  }
  Value* whole = integerOf(builder, value);
  for (unsigned shift = 0; shift < whole->getType()->getIntegerBitWidth(); shift += 8 * bytes)
    words.push_back(
        builder.CreateZExtOrTrunc(shift != 0 ? builder.CreateLShr(whole, shift) : whole, builder.getInt32Ty()));
  return words;
}

Value* fromWords(Builder& builder, ArrayRef<Value*> words, llvm::Type* type, unsigned bytes) {
  const DataLayout& layout = builder.GetInsertBlock()->getDataLayout();
  const unsigned elementBits = layout.getTypeSizeInBits(type->getScalarType());
  if (type->isVectorTy() && elementBits % (8 * bytes) == 0) {
    const std::size_t each = elementBits / (8 * bytes);
    Value* whole = PoisonValue::get(type);
    for (unsigned i = 0; i * each < words.size(); ++i)
      whole = builder.CreateInsertElement(
          whole, fromWords(builder, words.slice(i * each, each), type->getScalarType(), bytes), i);
    return whole;
  }
  llvm::Type* integer = builder.getIntNTy(layout.getTypeSizeInBits(type));
  Value* whole = builder.CreateZExtOrTrunc(words.front(), integer);
  for (unsigned i = 1; i < words.size(); ++i)
    whole = builder.CreateOr(
        whole, builder.CreateShl(builder.CreateZExtOrTrunc(words[i], integer), std::uint64_t{8} * bytes * i));
  return builder.CreateBitOrPointerCast(whole, type);
}

bool widen(Unit& unit, const WideVariant& variant, StringRef last) {
  SmallVector<Function*> functions;
  for (Function& function : unit.module) {
    if (!function.isDeclaration()) functions.push_back(&function);
  }
  lowerToLanes(unit, functions, variant);
  if (last == "lanes") return true;
  if (!all_of(functions, [](Function* function) { return simplifyLanes(*function); })) return false;
  if (last == "simplify") return true;
  if (!vectorise(functions)) return false;
  for (Function* function : functions) function->eraseFromParent();
  runPasses(unit.module, "function(mem2reg,early-cse,instcombine<no-verify-fixpoint>,simplifycfg,adce),globaldce");
  return true;
}

}  // namespace heddle::lower
