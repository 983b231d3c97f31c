// Kernel parameters that the host has not set.
//
// The host's variables start as kHostPoison. Giving every parameter unset bits would slow all that is computed from
// one. Instead its word is compared with the poison wherever it surely decides something, and no earlier place has done
// that.
#pragma once
#include "instrument/body.h"

namespace heddle::lower {

class UnsetParameters {
 public:
  // Before the function is changed.
  explicit UnsetParameters(Body& body);

  void checkBefore(llvm::Instruction& instruction);

 private:
  struct Check {
    llvm::Value* value;
    Decision decision;
  };
  void findChecks(llvm::Value& value);

  Body& body_;
  llvm::DenseMap<const llvm::Instruction*, llvm::SmallVector<Check, 1>> checks_;
};

}  // namespace heddle::lower
