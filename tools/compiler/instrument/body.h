// A function that is being instrumented, and what was known of it before any change.
#pragma once
#include <llvm/IR/Dominators.h>

#include "analysis/influence.h"
#include "analysis/loops.h"
#include "analysis/positions.h"

namespace heddle::lower {

// Which bits of a value are unset, and where they came from. Invariant: the origin is 0 exactly when no bit is.
struct Mark {
  llvm::Value* origin = nullptr;  // null if the value is always set
  llvm::Value* bits = nullptr;    // null if all of them are unset whenever any is
  bool isComputed = false;        // known never to be only copied
};

// The type of a value's unset bits.
llvm::Type* bitsTypeOf(Builder& builder, llvm::Type* type);
llvm::Value* bitsOf(Builder& builder, const Mark& mark, llvm::Type* type);
llvm::Value* originOf(Builder& builder, const Mark& mark);
// The mark of a value that has these bits, all of which came from this origin.
Mark narrowed(Builder& builder, llvm::Value* bits, llvm::Value* origin);
// The one of two origins that is kept. Either may be null.
llvm::Value* greaterOf(Builder& builder, llvm::Value* a, llvm::Value* b);

struct Body {
  Body(Unit& unit, llvm::Function& function) : unit(unit), function(function) {}

  llvm::Constant* siteAt(const llvm::Instruction& at, Site fields = {.action = Action::Other},
                         llvm::GlobalVariable* variable = nullptr);
  llvm::Constant* declaration(const llvm::DILocation* at, const std::string& name, std::uint16_t flags = 0);
  std::uint32_t& features() { return unit.facts[&function].features; }

  Unit& unit;
  llvm::Function& function;
  const llvm::DataLayout& layout = function.getDataLayout();
  const bool isKernel = unit.kernelOf(function) != nullptr;
  const Escapes escapes{unit, function};
  const llvm::DominatorTree dominators{function};
  const llvm::LoopInfo loopInfo{dominators};
  const Positions positions{function, loopInfo};
  const Loops loops{function, loopInfo, escapes};
  const Influence influence{function, positions, escapes, isKernel};
  llvm::GlobalVariable* const outline = unit.tables.outline();
};

}  // namespace heddle::lower
