#include "watch.h"

#include <llvm/IR/Module.h>

#include "abi/address_space.h"

namespace heddle::lower {

using namespace llvm;

namespace {

Value* windowsField(Builder& builder, std::size_t offset) {
  Constant* known = builder.GetInsertBlock()->getModule()->getOrInsertGlobal(
      "__heddle_windows", ArrayType::get(builder.getInt8Ty(), sizeof(Windows)));
  LoadInst* field =
      builder.CreateLoad(builder.getInt64Ty(), builder.CreateConstGEP1_64(builder.getInt8Ty(), known, offset));
  field->setMetadata(LLVMContext::MD_invariant_load, MDNode::get(builder.getContext(), {}));
  return field;
}

}  // namespace

Value* watchPlace(Builder& builder, std::size_t offset) {
  Constant* watch = builder.GetInsertBlock()->getModule()->getOrInsertGlobal(
      "__heddle_host_watch", ArrayType::get(builder.getInt8Ty(), sizeof(HostWatch)));
  return builder.CreateConstGEP1_64(builder.getInt8Ty(), watch, offset);
}

Value* watchField(Builder& builder, llvm::Type* type, std::size_t offset, bool isVolatile) {
  return builder.CreateLoad(type, watchPlace(builder, offset), isVolatile);
}

Value* hasCompany(Builder& builder) {
  return builder.CreateIsNotNull(watchField(builder, builder.getInt32Ty(), offsetof(HostWatch, company), true));
}

Value* isInWindow(Builder& builder, Value* address) {
  Value* masked = builder.CreateAnd(address, windowsField(builder, offsetof(Windows, mask)));
  return builder.CreateICmpEQ(masked, windowsField(builder, offsetof(Windows, begin)));
}

}  // namespace heddle::lower
