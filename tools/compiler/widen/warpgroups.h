// wgmma in wide code. Its sums carry the same marks as in the scalar engine, but a lane counts its own groups, so the
// marks do not vary between lanes and cost next to nothing.
#pragma once
#include "widen/passes.h"

namespace heddle::lower {

class WarpgroupLowering {
 public:
  // The builder stands at the function's first statement.
  WarpgroupLowering(llvm::Function& function, Builder& builder);

  static bool isNeededBy(llvm::Function& function);
  static bool takes(const llvm::CallInst& site);
  // `carried` is the Unset of the hook's operand or result.
  void lower(llvm::CallInst& site, SiteWord siteWord, llvm::Value* carried);
  // For a value that is used or handed on: no origin in place of a sum's, and a doubt if the sum may not be finished.
  llvm::Value* finished(llvm::Value* origin, SiteWord siteWord);

 private:
  llvm::Value* read(llvm::AllocaInst* variable);
  llvm::Value* isSum(llvm::Value* origin);
  llvm::Value* registers();
  void put(llvm::CallInst& site, llvm::Value* origin);
  void mind(GroupStep step, SiteWord siteWord, llvm::Value* value = nullptr);

  llvm::Function& function_;
  Builder& builder_;
  llvm::AllocaInst* committed_;
  llvm::AllocaInst* waited_;
  // Of the sums that have been given to the next product.
  llvm::AllocaInst* anyTouched_;
  llvm::AllocaInst* anyUnset_;
};

}  // namespace heddle::lower
