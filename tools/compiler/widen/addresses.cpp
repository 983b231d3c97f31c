#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/PatternMatch.h>

#include "widen/passes.h"

using namespace llvm;

namespace heddle::lower {
namespace {

// An address as two sums.
class Terms {
 public:
  Terms(Builder& builder, const Divergence& divergence) : builder_(builder), divergence_(divergence) {}

  void add(Value* term, std::uint64_t factor = 1, unsigned depth = 0) {
    using namespace PatternMatch;
    constexpr unsigned kDeepest = 12;
    Value* left = nullptr;
    Value* right = nullptr;
    std::uint64_t constant = 0;
    const DataLayout& layout = builder_.GetInsertBlock()->getDataLayout();
    const bool varies = divergence_.varies(term);
    if (!varies || depth++ == kDeepest || layout.getTypeSizeInBits(term->getType()) != 64) {
      Value*& sum = varies ? own : common;
      Value* whole = builder_.CreateSExtOrTrunc(bitsOf(builder_, term), builder_.getInt64Ty());
      sum = builder_.CreateAdd(sum, builder_.CreateMul(whole, builder_.getInt64(factor)));
      if (varies) parts.emplace_back(whole, factor);
    } else if (auto* element = dyn_cast<GetElementPtrInst>(term)) {
      ScaledIndices indices;
      APInt fixed(64, 0);
      element->collectOffset(layout, 64, indices, fixed);
      add(element->getPointerOperand(), factor, depth);
      add(builder_.getInt(fixed), factor, depth);
      for (const auto& [index, stride] : indices) add(index, factor * stride.getZExtValue(), depth);
    } else if (match(term, m_AddLike(m_Value(left), m_Value(right)))) {
      add(left, factor, depth);
      add(right, factor, depth);
    } else if (match(term, m_Mul(m_Value(left), m_ConstantInt(constant)))) {
      add(left, factor * constant, depth);
    } else if (match(term, m_Shl(m_Value(left), m_ConstantInt(constant)))) {
      add(left, factor << constant % 64, depth);
    } else if (auto* cast = dyn_cast<CastInst>(term); cast != nullptr &&
                                                      isa<PtrToIntInst, IntToPtrInst, AddrSpaceCastInst>(cast) &&
                                                      layout.getTypeSizeInBits(cast->getSrcTy()) == 64) {
      add(cast->getOperand(0), factor, depth);
    } else {
      add(term, factor, kDeepest);
    }
  }

 private:
  Builder& builder_;
  const Divergence& divergence_;

 public:
  Value* common = builder_.getInt64(0);
  Value* own = builder_.getInt64(0);
  SmallVector<std::pair<Value*, std::uint64_t>> parts;  // of that, with their factors
};

Value* addressOf(const LaneCall& access) { return access.site->getArgOperand(LaneCall::kArgument); }

// The second follows the first in memory, and each has so many bytes.
void join(const LaneCall& first, const LaneCall& second, unsigned size) {
  Builder builder((first.isRead() ? first : second).site);
  SmallVector<Value*> rows(drop_begin(first.site->args(), LaneCall::kFirstRow));
  append_range(rows, drop_begin(second.site->args(), LaneCall::kFirstRow + 1));
  const std::uint64_t half = maskTrailingOnes<std::uint64_t>(8 * size);
  if (size < 4 && !first.isRead()) {
    Value* high = builder.CreateShl(rows.pop_back_val(), std::uint64_t{8} * size);
    rows.back() = builder.CreateOr(builder.CreateAnd(rows.back(), half), high);
  }
  const LaneCall both =
      LaneCall::make(builder, sized(first.isRead() ? Routine::Read : Routine::Write, 2 * size), first.siteWord(),
                     addressOf(first), rows, first.isRead() ? divideCeil(2 * size, 4) : 0);
  unsigned word = 0;
  for (CallInst* part : {first.site, second.site}) {
    Value* results = PoisonValue::get(part->getType());
    for (unsigned i = 0; i < part->getType()->getStructNumElements(); ++i, ++word) {
      Value* own = both.result(builder, size < 4 ? 0 : word);
      if (size < 4) own = builder.CreateAnd(builder.CreateLShr(own, std::uint64_t{8} * size * word), half);
      results = builder.CreateInsertValue(results, own, i);
    }
    part->replaceAllUsesWith(results);
  }
  first.site->eraseFromParent();
  second.site->eraseFromParent();
}

}  // namespace

void joinAccesses(Function& function) {
  Nesting loops(function);
  for (unsigned size = 1; size < 16; size *= 2) {
    std::optional<LaneCall> last;
    for (CallInst* site : instructionsOf<CallInst>(function)) {
      const std::optional<LaneCall> next = LaneCall::of(site);
      if (!next || next->routine() == Routine::Leave || next->routine() == Routine::Derive) continue;
      const std::optional<LaneCall> first = std::exchange(last, next);
      if (!first || first->site->getParent() != site->getParent() || first->routine() != next->routine() ||
          (next->routine() != sized(Routine::Read, size) && next->routine() != sized(Routine::Write, size)) ||
          first->siteWord().routine != next->siteWord().routine || 1U << first->siteWord().alignmentLog < 2 * size ||
          1U << next->siteWord().alignmentLog > size)
        continue;
      ScalarEvolution& evolution = loops.evolution;
      const SCEV* distance =
          evolution.getMinusSCEV(evolution.getSCEV(addressOf(*next)), evolution.getSCEV(addressOf(*first)));
      if (distance != evolution.getConstant(APInt(64, size))) continue;
      join(*first, *next, size);
      last.reset();
    }
  }
}

void partAddresses(Function& function) {
  const Divergence divergence(function);
  for (CallInst* site : instructionsOf<CallInst>(function)) {
    const std::optional<LaneCall> call = LaneCall::of(site);
    if (!call || !call->isAccess()) continue;
    Builder builder(site);
    Terms terms(builder, divergence);
    terms.add(site->getArgOperand(LaneCall::kArgument));
    const bool isNear = ComputeNumSignBits(terms.own, function.getDataLayout()) > 32;
    site->setArgOperand(LaneCall::kArgument, terms.common);
    site->setArgOperand(LaneCall::kFirstRow, isNear ? builder.CreateTrunc(terms.own, builder.getInt32Ty()) : terms.own);
    if (isNear || terms.parts.size() != 1) continue;
    const auto [index, stride] = terms.parts.front();
    const auto* extension = dyn_cast<CastInst>(index);
    if (!isa<SExtInst, ZExtInst>(index) || !extension->getSrcTy()->isIntegerTy(32) || !isPowerOf2_64(stride) ||
        stride > 128)
      continue;
    SiteWord siteWord = call->siteWord();
    siteWord.strideLog = std::countr_zero(stride);
    siteWord.isUnsigned = isa<ZExtInst>(index) ? 1 : 0;
    site->setArgOperand(LaneCall::kSiteWord, builder.getInt32(std::bit_cast<std::uint32_t>(siteWord)));
    site->setArgOperand(LaneCall::kFirstRow, extension->getOperand(0));
  }
}

}  // namespace heddle::lower
