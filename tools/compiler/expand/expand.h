// Brings each kernel to the form that is instrumented, in which every effect is a load, a store or a call of a hook.
#pragma once
#include "ir/unit.h"

namespace heddle::lower {

// Gives each access through a cast the alignment of its type.
void restoreAlignments(Unit& unit);

// Turns each launch in device code into a call of the launch hook.
void expandLaunches(Unit& unit);
// Gives each of the user's local variables a first value that stands for none.
void markUnsetLocals(Unit& unit);
// Links in what stands for NVPTX's intrinsics and the math library.
void resolveBuiltins(Unit& unit);
// Passes each index of a member array or a row through the subscript hook, while the types still tell them.
void markSubscripts(Unit& unit);
// Inlines calls, puts locals in registers, and takes copies apart.
void flatten(Unit& unit);
// Tells the simulator when a variable that a wgmma takes its A from is given a new value.
void watchWgmmaOperands(Unit& unit);
// Turns LLVM's own atomic instructions, and the reads that stand for them, into calls of the atomic hook.
void expandAtomics(Unit& unit);
// Makes arithmetic the GPU's where a processor, or LLVM, would differ.
void expandArithmetic(Unit& unit);

// The parts of `flatten`.
// Runs SROA so that it hides no access past a variable's end or lifetime.
void promoteLocals(llvm::Module& module);
void promoteLocals(llvm::Function& function);
// Drops the subscript hooks whose index has turned out to be in range. Last of all, the rest become metadata.
void resolveSubscripts(llvm::Function& function, bool isLast);
// Leaves no memcpy or memset, and no access of a whole struct or of more than 16 bytes.
void expandCopies(llvm::Function& function);
void inlineCall(llvm::CallInst& site);
// The simulator holds the local memory whose size is known only when it runs.
void expandAllocas(llvm::Function& function);

// The part of `expandArithmetic` for -ftz=true.
void flushSubnormals(llvm::Function& function);

// The functions of sim/device/intrinsics.cpp that a long copy becomes.
inline constexpr std::array kBulkHelpers{"__heddle_copy_words", "__heddle_copy_bytes", "__heddle_copy_any",
                                         "__heddle_fill_words", "__heddle_fill_bytes", "__heddle_fill_any",
                                         "__heddle_move"};

}  // namespace heddle::lower
