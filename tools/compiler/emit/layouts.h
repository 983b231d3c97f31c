// Turns the list of the front end's plugin into the tables of abi/layout.h.
#pragma once
#include <llvm/Support/JSON.h>

#include "ir/unit.h"

namespace heddle::lower {

class Layouts {
 public:
  explicit Layouts(Unit& unit);

  // These give a null pointer for a symbol that is not listed.
  llvm::Constant* ofVariable(llvm::StringRef symbol);
  // A struct of the parameters, which lie at these offsets.
  llvm::Constant* ofParameters(llvm::StringRef symbol, llvm::ArrayRef<std::uint64_t> offsets);

 private:
  llvm::Constant* tableOf(const llvm::json::Object* layout, llvm::ArrayRef<std::uint64_t> offsets = {});

  Tables& tables_;
  llvm::json::Object listed_;
};

}  // namespace heddle::lower
