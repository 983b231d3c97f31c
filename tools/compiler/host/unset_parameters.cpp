// What may become a kernel's parameter starts as kHostPoison. instrument/parameters.h has the kernel's part.
#include "passes.h"

using namespace llvm;

namespace heddle::lower {
namespace {

constexpr std::uint64_t kLargestPoisoned = 4096;

bool isLaunch(const Function* callee) {
  return callee != nullptr && (callee->getName() == "__cudaPushCallConfiguration" ||
                               callee->getName().contains("cudaLaunch") || callee->getName().starts_with("cuLaunch"));
}

bool mayBecomeParameter(const AllocaInst& variable, bool launches) {
  llvm::Type* type = variable.getAllocatedType();
  while (type->isArrayTy()) type = type->getArrayElementType();
  const bool isOwnStruct = type->isStructTy() && !cast<StructType>(type)->isLiteral() &&
                           !type->getStructName().contains(".std::") && type->getStructName() != "struct.dim3";
  const bool isText = type != variable.getAllocatedType() && type->isIntegerTy(8);
  // AddressSanitizer moves the store of a parameter to the very start.
  const auto storesParameter = [](const User* user) {
    return isa<StoreInst>(user) && isa<Argument>(user->getOperand(0));
  };
  return variable.isStaticAlloca() && allocatedSize(variable) >= 4 && allocatedSize(variable) <= kLargestPoisoned &&
         (isOwnStruct || (launches && type->isSingleValueType() && !isText)) &&
         none_of(variable.users(), storesParameter);
}

bool allocates(const CallBase& site) {
  return site.getCalledFunction() != nullptr && !site.isMustTailCall() &&
         is_contained({"malloc", "_Znwm", "_Znam"}, site.getCalledFunction()->getName());
}

}  // namespace

void poisonParameters(llvm::Module& module) {
  if (none_of(make_pointer_range(module), isLaunch)) return;
  Constant* words =
      ConstantDataArray::get(module.getContext(), ArrayRef(std::vector(kLargestPoisoned / 4, kHostPoison)));
  auto* poison = new GlobalVariable(module, words->getType(), true, GlobalValue::PrivateLinkage, words);
  for (Function& function : module) {
    if (function.isDeclaration() || inLibrary(startOf(function)) || function.getName().contains("__device_stub__"))
      continue;
    const std::vector<CallBase*> calls = instructionsOf<CallBase>(function);
    const bool launches = any_of(calls, [](const CallBase* site) { return isLaunch(site->getCalledFunction()); });
    for (AllocaInst* variable : instructionsOf<AllocaInst>(function)) {
      if (!mayBecomeParameter(*variable, launches)) continue;
      const std::uint64_t size = allocatedSize(*variable);
      for (Instruction* start : startsOf(*variable)) {
        Builder builder(start);
        if (size <= 8 && isPowerOf2_64(size)) {
          builder.CreateAlignedStore(builder.getInt(APInt::getSplat(8 * size, APInt(32, kHostPoison))), variable,
                                     variable->getAlign());
        } else {
          builder.CreateMemCpy(variable, variable->getAlign(), poison, Align(1), size);
        }
      }
    }
    for (CallBase* site : make_filter_range(calls, [](const CallBase* own) { return allocates(*own); })) {
      Builder builder(placeAfter(*site));
      Value* size = site->getArgOperand(0);
      Value* fits = builder.CreateAnd(builder.CreateIsNotNull(site),
                                      builder.CreateICmpULE(size, builder.getInt64(kLargestPoisoned)));
      builder.CreateMemCpy(site, Align(1), poison, Align(1), builder.CreateSelect(fits, size, builder.getInt64(0)));
    }
  }
  if (poison->use_empty()) poison->eraseFromParent();
}

}  // namespace heddle::lower
