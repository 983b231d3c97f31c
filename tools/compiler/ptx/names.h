// What the names in one function's PTX stand for: registers, and the addresses of variables and functions.
#pragma once
#include <llvm/ADT/StringMap.h>

#include "ir/unit.h"
#include "syntax/forms.h"

namespace heddle::ptx {

using Symbols = llvm::StringMap<llvm::Value*>;

class Names {
 public:
  explicit Names(llvm::Function& function, const Symbols* ofModule = nullptr)
      : function_(function), ofModule_(ofModule) {}

  void open() { scopes_.emplace_back(); }
  // The outermost scope stays.
  void close() { scopes_.resize(std::max<std::size_t>(1, scopes_.size() - 1)); }

  // It holds an integer, unless another type is given.
  llvm::AllocaInst* addRegister(llvm::StringRef name, RegisterType declared, llvm::Type* type = nullptr);
  // Each register of a range is made when it is first named.
  void addRange(llvm::StringRef stem, std::uint64_t count, RegisterType type) {
    scopes_.back().ranges[stem] = {count, type};
  }
  void addSymbol(llvm::StringRef name, llvm::Value* address) { scopes_.back().symbols[name] = address; }

  // These give null for any other name.
  llvm::AllocaInst* registerOf(llvm::StringRef name);
  llvm::Value* symbolOf(llvm::StringRef name) const;

  RegisterTypes types();
  const std::vector<llvm::AllocaInst*>& registers() const { return all_; }

 private:
  struct Scope {
    llvm::StringMap<llvm::AllocaInst*> registers;
    llvm::StringMap<std::pair<std::uint64_t, RegisterType>> ranges;
    Symbols symbols;
  };

  llvm::AllocaInst* make(RegisterType declared, llvm::Type* type = nullptr);

  llvm::Function& function_;
  const Symbols* ofModule_;
  std::vector<Scope> scopes_{1};
  std::vector<llvm::AllocaInst*> all_;
  llvm::DenseMap<const llvm::AllocaInst*, RegisterType> declared_;
};

}  // namespace heddle::ptx
