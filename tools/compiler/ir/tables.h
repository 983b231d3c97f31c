// Builds the constants of abi/tables.h.
#pragma once
#include <llvm/ADT/MapVector.h>

#include <map>

#include "abi/tables.h"
#include "ir/values.h"

namespace heddle::lower {

class Tables {
 public:
  explicit Tables(llvm::Module& module) : module_(module) {}

  llvm::Constant* text(llvm::StringRef text);
  llvm::Constant* frame(const llvm::DILocation* location);
  llvm::Constant* site(const llvm::DILocation* at, const Site& fields, llvm::GlobalVariable* variable = nullptr,
                       llvm::Constant* outline = nullptr);
  // It has no contents yet.
  llvm::GlobalVariable* outline();
  // Its number among `files`, which get their contents from `closeFiles`.
  std::uint16_t fileOf(const llvm::DILocation& location);
  llvm::Constant* files();
  void closeFiles();
  llvm::GlobalVariable* descriptor(llvm::GlobalVariable& variable);
  // A private global with these fields, laid out as C++ would.
  llvm::GlobalVariable* record(llvm::ArrayRef<llvm::Constant*> fields, bool constant = true);
  // As `record`, made once for equal fields.
  llvm::Constant* shared(llvm::ArrayRef<llvm::Constant*> fields);
  llvm::Constant* list(std::vector<llvm::Constant*> pointers);  // ends it with null
  llvm::Constant* number(unsigned bits, std::uint64_t value) const;
  llvm::Constant* null() const;

  // Those that the runtime must give an id.
  const std::vector<llvm::Constant*>& numberedSites() const { return numberedSites_; }

  // Findings then cite the lines that call this function, as they do for a library's.
  void addWrapper(const llvm::Function& function) { wrappers_.insert(function.getSubprogram()); }
  bool isLibrarys(const llvm::DILocation& location) const {
    return inLibrary(&location) || wrappers_.contains(location.getScope()->getSubprogram());
  }

 private:
  llvm::DenseSet<const llvm::DISubprogram*> wrappers_;
  llvm::Module& module_;
  std::vector<llvm::Constant*> numberedSites_;
  llvm::MapVector<const llvm::DIFile*, std::uint16_t> fileNumbers_;
  llvm::GlobalVariable* files_ = nullptr;
  std::map<const llvm::Constant*, llvm::Constant*> shared_;
  std::map<const llvm::DILocation*, llvm::Constant*> frames_;
  std::map<const llvm::GlobalVariable*, llvm::GlobalVariable*> descriptors_;
};

const std::vector<std::string>& linesAt(const llvm::DILocation& location);
// The kinds of finding that a comment accepts on this line, a bit for each.
std::uint32_t acceptedIn(const llvm::DILocation& location);

}  // namespace heddle::lower
