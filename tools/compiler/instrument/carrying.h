// Takes unset bits into and out of calls, through Running::carried.
#pragma once
#include "instrument/body.h"

namespace heddle::lower {

// The values of one call or return go through one carrier, in order.
class Carrier {
 public:
  explicit Carrier(llvm::Instruction& before) : builder_(&before), pieces_(call(builder_, Hook::fast_carried_)) {}
  // Through an array of Unsets of the function's own.
  Carrier(llvm::Instruction& before, llvm::Value* pieces) : builder_(&before), pieces_(pieces) {}

  void send(const Mark& mark, llvm::Type* type);
  Mark receive(llvm::Type* type);

 private:
  void sendBits(llvm::Value* bits, llvm::Value* origin);
  llvm::Value* receiveBits(llvm::Type* type, llvm::Value*& origin);
  llvm::Value* field(unsigned index);

  Builder builder_;
  llvm::Value* pieces_;
  unsigned next_ = 0;
};

// The type of an Unset.
llvm::StructType* unsetType(Builder& builder);

}  // namespace heddle::lower
