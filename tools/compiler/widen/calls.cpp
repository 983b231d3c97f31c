#include "widen/calls.h"

#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace heddle::lower {
namespace {

constexpr unsigned kMostPassed = sizeof(WideWarp::passed) / sizeof(Row);

unsigned membersIn(const llvm::Type* type) {
  return type->isArrayTy() ? type->getArrayNumElements() : type->getStructNumElements();
}

std::uint64_t wordsIn(llvm::Type* type, const DataLayout& layout) {
  if (type->isVoidTy()) return 0;
  if (!type->isAggregateType()) return divideCeil(layout.getTypeSizeInBits(type).getFixedValue(), 32);
  std::uint64_t words = 0;
  for (unsigned i = 0; i < membersIn(type) && words <= kMostPassed; ++i)
    words += wordsIn(ExtractValueInst::getIndexedType(type, i), layout);
  return words;
}

// The next words of WideWarp::passed.
class Passage {
 public:
  explicit Passage(Builder& builder)
      : builder_(builder),
        frame_(bitsOf(
            builder, fieldOf(builder, builder.GetInsertBlock()->getParent()->getArg(0), offsetof(WideWarp, passed)))) {}

  void put(Value* value) {
    if (!value->getType()->isAggregateType()) {
      for (Value* word : wordsOf(builder_, value))
        LaneCall::make(builder_, Routine::WriteLocal, {4}, frame_, {next(), word});
    }
    for (unsigned i = 0; value->getType()->isAggregateType() && i < membersIn(value->getType()); ++i)
      put(builder_.CreateExtractValue(value, i));
  }

  Value* take(llvm::Type* type) {
    if (!type->isAggregateType()) {
      SmallVector<Value*> words(wordsIn(type, builder_.GetInsertBlock()->getDataLayout()));
      for (Value*& word : words)
        word = LaneCall::make(builder_, Routine::ReadLocal, {4}, frame_, next(), 1).result(builder_, 0);
      return fromWords(builder_, words, type);
    }
    Value* whole = PoisonValue::get(type);
    for (unsigned i = 0; i < membersIn(type); ++i)
      whole = builder_.CreateInsertValue(whole, take(ExtractValueInst::getIndexedType(type, i)), i);
    return whole;
  }

  // What says which of them are unset has at most as many pieces as they have words.
  unsigned words() const { return words_; }

 private:
  Value* next() { return builder_.getInt32(4 * words_++); }

  Builder& builder_;
  Value* frame_;
  unsigned words_ = 0;
};

}  // namespace

bool canBePassed(const Function& function) {
  std::uint64_t words = 0;
  for (const Argument& argument : function.args()) {
    if (argument.hasPassPointeeByValueCopyAttr()) return false;
    words += wordsIn(argument.getType(), function.getDataLayout());
  }
  return !function.isVarArg() &&
         std::max(words, wordsIn(function.getReturnType(), function.getDataLayout())) <= kMostPassed;
}

unsigned passSet(Builder& builder, ArrayRef<Value*> values) {
  Passage passage(builder);
  for (Value* value : values) passage.put(value);
  return passage.words();
}

void pass(Builder& builder, ArrayRef<Value*> values, SiteWord siteWord) {
  const unsigned words = passSet(builder, values);
  Value* carried = call(builder, Hook::fast_carried_);
  for (unsigned i = 0; i < words; ++i) {
    Value* origin = builder.CreateLoad(builder.getInt32Ty(),
                                       fieldOf(builder, carried, i * sizeof(Unset) + offsetof(Unset, origin)));
    LaneCall::leaveIf(builder, builder.CreateIsNotNull(origin), Reason::Unset, siteWord);
  }
}

SmallVector<Value*> receive(Builder& builder, ArrayRef<llvm::Type*> types) {
  Passage passage(builder);
  SmallVector<Value*> values;
  for (llvm::Type* type : types) values.push_back(passage.take(type));
  builder.CreateMemSet(call(builder, Hook::fast_carried_), builder.getInt8(0), passage.words() * sizeof(Unset),
                       Align(1));
  return values;
}

void lowerCall(CallInst& site, ArrayRef<Callee> callees, SiteWord siteWord) {
  Builder builder(&site);
  if (!callees.empty()) pass(builder, SmallVector<Value*>(site.args()), siteWord);
  Value* isKnown = builder.getFalse();
  for (const auto& [number, address] : callees) {
    Value* isIt = address != nullptr ? builder.CreateICmpEQ(site.getCalledOperand(), address) : builder.getTrue();
    isKnown = builder.CreateOr(isKnown, isIt);
    Builder chosen(address != nullptr ? SplitBlockAndInsertIfThen(isIt, &site, false) : &site);
    LaneCall::make(chosen, Routine::Call, siteWord, chosen.getInt64(number));
    builder.SetInsertPoint(&site);
  }
  LaneCall::leaveIf(builder, builder.CreateNot(isKnown), Reason::Call, siteWord);
  if (!site.getType()->isVoidTy())
    site.replaceAllUsesWith(callees.empty() ? Constant::getNullValue(site.getType())
                                            : receive(builder, site.getType()).front());
  site.eraseFromParent();
}

}  // namespace heddle::lower
