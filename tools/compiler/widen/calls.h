// Calls in an excerpt. Arguments and results go through WideWarp::passed, where each lane has words of its own. So the
// lanes that are still in a function, or in a deeper one, cannot disturb those that have left it.
#pragma once
#include "widen/passes.h"

namespace heddle::lower {

// Whether a function's arguments and its result fit there, and are plain values.
bool canBePassed(const llvm::Function& function);
// No unset value goes into or out of a call: that is a doubt.
void pass(Builder& builder, llvm::ArrayRef<llvm::Value*> values, SiteWord siteWord);
// For values that are known to be set. Returns how many words they take.
unsigned passSet(Builder& builder, llvm::ArrayRef<llvm::Value*> values);
llvm::SmallVector<llvm::Value*> receive(Builder& builder, llvm::ArrayRef<llvm::Type*> types);

struct Callee {
  std::uint32_t number;  // in the excerpt
  llvm::Value* address;  // as the program sees it; null if the call is direct
};
// Puts lane calls in place of a call, which may go to any of these.
void lowerCall(llvm::CallInst& site, llvm::ArrayRef<Callee> callees, SiteWord siteWord);

}  // namespace heddle::lower
