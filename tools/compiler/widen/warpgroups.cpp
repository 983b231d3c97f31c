#include "widen/warpgroups.h"

#include "abi/async_proxy.h"
#include "abi/running.h"

namespace heddle::lower {

using namespace llvm;

WarpgroupLowering::WarpgroupLowering(Function& function, Builder& builder) : function_(function), builder_(builder) {
  for (AllocaInst** variable : {&committed_, &waited_, &anyTouched_, &anyUnset_})
    builder_.CreateStore(builder_.getInt32(0), *variable = newVariable(function, builder_.getInt32Ty()));
}

bool WarpgroupLowering::takes(const CallInst& site) {
  return hookOf(&site) >= Hook::sim_operand_put_ && hookOf(&site) <= Hook::sim_wgmma_wait_;
}

bool WarpgroupLowering::isNeededBy(Function& function) {
  return any_of(instructionsOf<CallInst>(function), [](const CallInst* site) { return takes(*site); });
}

Value* WarpgroupLowering::read(AllocaInst* variable) { return builder_.CreateLoad(builder_.getInt32Ty(), variable); }

Value* WarpgroupLowering::isSum(Value* origin) {
  return builder_.CreateICmpULT(builder_.CreateSub(origin, builder_.getInt32(1)),
                                builder_.getInt32((kFirstSource << 1) - 1));
}

Value* WarpgroupLowering::registers() {
  LoadInst* frame = builder_.CreateLoad(builder_.getInt64Ty(),
                                        fieldOf(builder_, function_.getArg(0), offsetof(WideWarp, wgmmaRegisters)));
  frame->setMetadata(LLVMContext::MD_invariant_load, MDNode::get(builder_.getContext(), {}));
  return frame;
}

Value* WarpgroupLowering::finished(Value* origin, SiteWord siteWord) {
  Value* isOwn = isSum(origin);
  Value* isLater = builder_.CreateICmpUGT(builder_.CreateLShr(origin, 1), read(waited_));
  LaneCall::leaveIf(builder_, builder_.CreateAnd(isOwn, isLater), Reason::Race, siteWord);
  return builder_.CreateSelect(isOwn, builder_.getInt32(0), origin);
}

void WarpgroupLowering::put(CallInst& site, Value* origin) {
  const unsigned index = constantOperand<unsigned>(site, 0).value_or(0);
  LaneCall::make(builder_, Routine::WriteLocal, {4}, registers(),
                 {builder_.getInt32(4 * index), site.getArgOperand(1)});
  if (index >= kFirstOfA)
    return LaneCall::leaveIf(builder_, builder_.CreateIsNotNull(finished(origin, {})), Reason::Unset);
  const auto add = [&](AllocaInst* variable, Value* holds) {
    builder_.CreateStore(builder_.CreateOr(read(variable), builder_.CreateZExt(holds, builder_.getInt32Ty())),
                         variable);
  };
  add(anyTouched_,
      builder_.CreateNot(builder_.CreateAnd(isSum(origin), builder_.CreateTrunc(origin, builder_.getInt1Ty()))));
  add(anyUnset_, builder_.CreateICmpUGE(origin, builder_.getInt32(kFirstSource << 1)));
}

void WarpgroupLowering::mind(GroupStep step, SiteWord siteWord, Value* value) {
  Value* whole = builder_.CreateZExt(value != nullptr ? value : builder_.getInt32(0), builder_.getInt64Ty());
  LaneCall::make(builder_, Routine::MindGroups, siteWord, tag(builder_, step), wordsOf(builder_, whole));
}

void WarpgroupLowering::lower(CallInst& site, SiteWord siteWord, Value* carried) {
  Value* origin = fieldOf(builder_, carried, offsetof(Unset, origin));
  switch (hookOf(&site)) {
    case Hook::sim_operand_put_: return put(site, builder_.CreateLoad(builder_.getInt32Ty(), origin));
    case Hook::sim_operand_get_: {
      builder_.CreateStore(builder_.getInt64(0xffffffff), carried);
      builder_.CreateStore(
          builder_.CreateAdd(builder_.CreateShl(read(committed_), 1), builder_.getInt32(markOfSums(0))), origin);
      Value* offset = builder_.CreateShl(site.getArgOperand(0), 2);
      return site.replaceAllUsesWith(
          LaneCall::make(builder_, Routine::ReadLocal, {4}, registers(), offset, 1).result(builder_, 0));
    }
    case Hook::sim_wgmma_: {
      SmallVector<Value*> rows;
      for (unsigned operand = 2; operand < 5; ++operand)
        append_range(rows, wordsOf(builder_, site.getArgOperand(operand)));
      for (AllocaInst* variable : {anyTouched_, anyUnset_}) {
        rows.push_back(read(variable));
        builder_.CreateStore(builder_.getInt32(0), variable);
      }
      LaneCall::make(builder_, Routine::Wgmma, siteWord, site.getArgOperand(1), rows);
      return;
    }
    case Hook::sim_wgmma_commit_:
      builder_.CreateStore(builder_.CreateAdd(read(committed_), builder_.getInt32(1)), committed_);
      return mind(GroupStep::Commit, siteWord);
    case Hook::sim_wgmma_wait_: {
      Value* over = builder_.CreateBinaryIntrinsic(Intrinsic::usub_sat, read(committed_), site.getArgOperand(0));
      builder_.CreateStore(builder_.CreateBinaryIntrinsic(Intrinsic::umax, read(waited_), over), waited_);
      return mind(GroupStep::Wait, siteWord, site.getArgOperand(0));
    }
    case Hook::sim_operand_held_: return mind(GroupStep::Hold, siteWord, site.getArgOperand(0));
    case Hook::sim_operand_changed_: return mind(GroupStep::Change, siteWord, site.getArgOperand(1));
    case Hook::sim_operand_round_: return mind(GroupStep::Round, siteWord);
    default: return mind(GroupStep::Fence, siteWord);
  }
}

}  // namespace heddle::lower
