// Which instructions get a probe, on the host and on the device.
#pragma once
#include "abi/probes.h"
#include "ir/values.h"

namespace heddle::lower {

struct Probed {
  ProbeKind kind;
  llvm::Value* a;
  llvm::Value* b;
};

// What the instruction compares or divides. A shift to the right and a mask of low bits are divisions, and the index of
// an array is compared with its count. A switch has several.
llvm::SmallVector<Probed, 1> probedBy(llvm::Instruction& instruction);
// Whether it has any, in the user's own code or in a min() or a max() that may choose between two of its sizes.
bool isWorthProbing(llvm::Instruction& instruction);

// Of an instruction that is there only for a probe.
void markForProbe(llvm::Instruction& instruction);
bool isForProbe(const llvm::Instruction& instruction);

}  // namespace heddle::lower
