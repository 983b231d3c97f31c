// A launch in device code comes from clang as a call that configures it, and then a call of the kernel itself.
// From clang 22 on, it is a buffer of parameters that is filled, and then a call of cudaLaunchDevice.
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

Value* repackParameters(Builder& builder, Function& kernel, Value* buffer) {
  const DataLayout& layout = kernel.getDataLayout();
  AllocaInst* packed =
      Builder(&builder.GetInsertBlock()->getParent()->getEntryBlock().front()).CreateAlloca(builder.getInt8Ty());
  std::uint64_t from = 0;
  std::uint64_t to = 0;
  for (const Argument& parameter : kernel.args()) {
    llvm::Type* type = parameter.hasByValAttr() ? parameter.getParamByValType() : parameter.getType();
    const std::uint64_t size = layout.getTypeAllocSize(type);
    from =
        alignTo(from, parameter.hasByValAttr() ? parameter.getParamAlign().valueOrOne() : layout.getABITypeAlign(type));
    builder.CreateMemCpy(builder.CreateConstGEP1_64(builder.getInt8Ty(), packed, to), Align(16),
                         builder.CreateConstGEP1_64(builder.getInt8Ty(), buffer, from), Align(1), size);
    from += size;
    to = alignTo(to + size, 16);
  }
  packed->setAllocatedType(ArrayType::get(builder.getInt8Ty(), to + 16));
  packed->setAlignment(Align(16));
  return packed;
}

// The grid, the block, the shared memory and the stream are the configuration's arguments from `first` on.
std::vector<Value*> argumentsOfHook(Builder& builder, Value* kernel, CallInst& configuration, unsigned first) {
  std::vector<Value*> arguments{call(builder, Hook::site_), kernel};
  for (unsigned i = 0; i < 6; ++i) {
    Value* extent = builder.CreateConstGEP1_32(builder.getInt32Ty(), configuration.getArgOperand(first + i / 3), i % 3);
    arguments.push_back(builder.CreateLoad(builder.getInt32Ty(), extent));
  }
  append_range(arguments,
               std::array{builder.CreateZExt(configuration.getArgOperand(first + 2), builder.getInt64Ty()),
                          builder.CreatePtrToInt(configuration.getArgOperand(first + 3), builder.getInt64Ty())});
  return arguments;
}

std::vector<CallInst*> callsOf(Unit& unit, StringRef name) {
  std::vector<CallInst*> calls;
  if (Function* function = unit.module.getFunction(name)) {
    for (User* user : function->users()) calls.push_back(cast<CallInst>(user));
  }
  return calls;
}

// Clang branches on the configuration's result. One way goes straight to the end of the launch, and the other comes
// there from the call of the kernel.
CallInst* kernelCallOf(CallInst& configuration) {
  BasicBlock* start = configuration.getParent();
  if (succ_empty(start)) return nullptr;
  for (BasicBlock* block : predecessors(start->getTerminator()->getSuccessor(0))) {
    if (block == start) continue;
    for (Instruction& instruction : reverse(*block)) {
      auto* site = dyn_cast<CallInst>(&instruction);
      if (site != nullptr && !isa<IntrinsicInst>(site)) return site->getCalledFunction() != nullptr ? site : nullptr;
    }
  }
  return nullptr;
}

void expandBufferedLaunches(Unit& unit) {
  for (CallInst* launch : callsOf(unit, "cudaLaunchDevice")) {
    Builder builder(launch);
    if (auto* kernel = dyn_cast<Function>(launch->getArgOperand(0)->stripPointerCasts())) {
      std::vector<Value*> arguments = argumentsOfHook(builder, kernel, *launch, 2);
      arguments.push_back(repackParameters(builder, *kernel, launch->getArgOperand(1)));
      call(builder, Hook::sim_launch_, arguments);
    } else {
      insertRefusal(builder, "a launch in device code through a pointer");
    }
    launch->replaceAllUsesWith(builder.getInt32(0));
    launch->eraseFromParent();
  }
  for (CallInst* request : callsOf(unit, "cudaGetParameterBuffer")) {
    Builder builder(request);
    const auto* size = dyn_cast<ConstantInt>(request->getArgOperand(1));
    if (size == nullptr) insertRefusal(builder, "cudaGetParameterBuffer() with a size that is not constant");
    AllocaInst* buffer =
        Builder(&request->getFunction()->getEntryBlock().front())
            .CreateAlloca(ArrayType::get(builder.getInt8Ty(), size != nullptr ? size->getZExtValue() : 0));
    buffer->setAlignment(Align(64));
    request->replaceAllUsesWith(buffer);
    request->eraseFromParent();
  }
}

}  // namespace

void expandLaunches(Unit& unit) {
  expandBufferedLaunches(unit);
  for (CallInst* configuration : callsOf(unit, "__cudaPushCallConfiguration")) {
    CallInst* site = kernelCallOf(*configuration);
    Builder builder(configuration);
    if (site == nullptr) {
      insertRefusal(builder, "a launch in device code through a pointer");
    } else {
      std::vector<Value*> arguments = argumentsOfHook(builder, site->getCalledOperand(), *configuration, 0);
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
