// Where the statements of a PTX module come from: the lines that .loc names, or else the module's own.
#pragma once
#include <llvm/IR/DIBuilder.h>

#include "syntax/module.h"

namespace heddle::ptx {

class Lines {
 public:
  // `own` is the file that holds the module's text.
  Lines(llvm::Module& module, const ModuleText& text, llvm::StringRef own, llvm::StringRef directory);
  Lines(const Lines&) = delete;
  Lines& operator=(const Lines&) = delete;
  ~Lines() { builder_.finalize(); }

  // The rest is about the function that was last given here.
  void enter(llvm::Function& function, const Routine& routine);
  void moveTo(const Place& place);
  // For a statement at this line of the module's text.
  llvm::DILocation* at(unsigned line) const;

 private:
  llvm::DIFile* fileNumbered(unsigned number);
  llvm::DISubprogram* describe(llvm::StringRef symbol, llvm::DIFile* file, unsigned line);

  llvm::DIBuilder builder_;
  const ModuleText& text_;
  llvm::DIFile* own_;
  llvm::DISubprogram* function_ = nullptr;
  llvm::DILocation* current_ = nullptr;           // null if the function has no .loc
  std::map<Position, llvm::DILocation*> latest_;  // which a later .loc may be inlined at
  std::map<std::string, llvm::DISubprogram*> inlined_;
};

}  // namespace heddle::ptx
