// A launch in device code comes from clang as a call that configures it, and then a call of the kernel itself.
#include "expand/expand.h"
#include "ir/hooks.h"

using namespace llvm;

namespace heddle::lower {
namespace {

// As a launch from the host does, it starts each parameter at a multiple of 16 bytes.
Value* packParameters(Builder& builder, CallInst& site) {
  const DataLayout& layout = site.getDataLayout();
  AllocaInst* packed = Builder(&site.getFunction()->getEntryBlock().front()).CreateAlloca(builder.getInt8Ty());
  std::uint64_t offset = 0;
  for (unsigned i = 0; i < site.arg_size(); ++i) {
    Value* argument = site.getArgOperand(i);
    llvm::Type* byValue = site.getParamByValType(i);
    const std::uint64_t size = layout.getTypeAllocSize(byValue != nullptr ? byValue : argument->getType());
    Value* place = builder.CreateConstGEP1_64(builder.getInt8Ty(), packed, offset);
    if (byValue != nullptr) {
      builder.CreateMemCpy(place, Align(16), argument, site.getParamAlign(i), size);
    } else {
      builder.CreateAlignedStore(
          argument->getType()->isIntegerTy(1) ? builder.CreateZExt(argument, builder.getInt8Ty()) : argument, place,
          Align(16));
    }
    offset = alignTo(offset + size, 16);
  }
  packed->setAllocatedType(ArrayType::get(builder.getInt8Ty(), offset + 16));
  packed->setAlignment(Align(16));
  return packed;
}

}  // namespace

void expandLaunches(Unit& unit) {
  Function* configure = unit.module.getFunction("__cudaPushCallConfiguration");
  if (configure == nullptr) return;
  for (User* user : to_vector(configure->users())) {
    auto* configuration = cast<CallInst>(user);
    // The lambda holds one launch. Another module's kernel is known only as an undefined function with no result.
    CallInst* site = nullptr;
    for (CallInst* later : instructionsOf<CallInst>(*configuration->getFunction())) {
      const Function* callee = later->getCalledFunction();
      if (callee != nullptr &&
          (unit.kernelOf(*callee) != nullptr ||
           (site == nullptr && callee->isDeclaration() && !callee->isIntrinsic() && later->getType()->isVoidTy())))
        site = later;
    }
    Builder builder(configuration);
    if (site == nullptr) {
      insertRefusal(builder, "a launch in device code through a pointer");
    } else {
      std::vector<Value*> arguments{call(builder, Hook::site_), site->getCalledOperand()};
      for (unsigned i = 0; i < 6; ++i) {
        Value* extent = builder.CreateConstGEP1_32(builder.getInt32Ty(), configuration->getArgOperand(i / 3), i % 3);
        arguments.push_back(builder.CreateLoad(builder.getInt32Ty(), extent));
      }
      append_range(arguments,
                   std::array{configuration->getArgOperand(2),
                              builder.CreatePtrToInt(configuration->getArgOperand(3), builder.getInt64Ty())});
      builder.SetInsertPoint(site);
      arguments.push_back(packParameters(builder, *site));
      call(builder, Hook::sim_launch_, arguments);
      site->eraseFromParent();
    }
    configuration->replaceAllUsesWith(builder.getInt32(0));
    configuration->eraseFromParent();
  }
}

}  // namespace heddle::lower
