// The variables and functions of a PTX module, as clang would have declared them. So the two kinds of code can be
// linked.
#pragma once
#include "ptx/names.h"
#include "syntax/module.h"

namespace heddle::ptx {

llvm::Type* typeOf(llvm::LLVMContext& context, const Declaration& declared);
// An array is passed by its address, and several results are a struct.
llvm::FunctionType* typeOf(llvm::LLVMContext& context, const Signature& signature);

// These find what another module has declared under the same name. They throw Invalid.
llvm::Function& declare(llvm::Module& module, const Routine& routine);
llvm::GlobalVariable& declare(llvm::Module& module, const Declaration& variable);
void initialise(llvm::GlobalVariable& own, const Declaration& variable, const Symbols& symbols);

}  // namespace heddle::ptx
