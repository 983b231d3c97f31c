// Where a pointer comes from, before any offset is added to it.
#pragma once
#include "analysis/escapes.h"

namespace heddle::lower {

// The pointers, or integers, from which this one is made in one step. There are none for a base.
llvm::SmallVector<llvm::Value*, 2> stepBack(llvm::Value* pointer);

struct Bases {
  explicit Bases(llvm::Value* pointer);

  llvm::SmallVector<llvm::Value*, 2> all;  // without null pointers
  bool hasOffset = false;
  bool hasIndex = false;
  // An offset is the difference of two pointers, which may lead from one object to another on purpose.
  bool mayCross = false;
};

// A value among a kernel's parameters.
struct ParameterPart {
  unsigned index;
  std::uint64_t offset;
};
std::optional<ParameterPart> parameterPartOf(const llvm::Value* value, const Escapes& escapes, bool isKernel);

}  // namespace heddle::lower
