// How the host's code reads what the runtime keeps for its guards.
#pragma once
#include "abi/hooks.h"
#include "ir/values.h"

namespace heddle::lower {

// Of the HostWatch.
llvm::Value* watchPlace(Builder& builder, std::size_t offset);
llvm::Value* watchField(Builder& builder, llvm::Type* type, std::size_t offset, bool isVolatile = false);
llvm::Value* hasCompany(Builder& builder);

llvm::Value* isInWindow(Builder& builder, llvm::Value* address);

}  // namespace heddle::lower
