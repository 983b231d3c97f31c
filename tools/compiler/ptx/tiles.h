// How mma and wmma hand elements to the tensor cores, and take the sums back.
#pragma once
#include "ptx/instruction.h"

namespace heddle::ptx {

// The bits are an integer as wide as the element is.
void putElement(Instruction& i, __heddle::Tile tile, llvm::Value* row, llvm::Value* column, llvm::Value* bits,
                Type type);
// Its bits, in the instruction's type.
llvm::Value* takeSum(Instruction& i, llvm::Value* row, llvm::Value* column);

}  // namespace heddle::ptx
