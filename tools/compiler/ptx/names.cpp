#include "ptx/names.h"

using namespace llvm;

namespace heddle::ptx {

AllocaInst* Names::make(RegisterType declared, llvm::Type* type) {
  lower::Builder entry(&function_.getEntryBlock().front());
  AllocaInst* made = entry.CreateAlloca(type != nullptr ? type : entry.getIntNTy(declared.bits), nullptr, "register");
  declared_[made] = declared;
  return all_.emplace_back(made);
}

AllocaInst* Names::addRegister(StringRef name, RegisterType declared, llvm::Type* type) {
  return scopes_.back().registers[name] = make(declared, type);
}

RegisterTypes Names::types() {
  return [this](const std::string& name) -> std::optional<RegisterType> {
    const RegisterType declared = declared_.lookup(registerOf(name));
    return declared.bits != 0 ? std::optional(declared) : std::nullopt;
  };
}

AllocaInst* Names::registerOf(StringRef name) {
  for (Scope& scope : reverse(scopes_)) {
    if (AllocaInst* known = scope.registers.lookup(name)) return known;
    if (scope.symbols.contains(name)) return nullptr;
    // A stem may end in a digit too.
    for (std::size_t split = name.size(); split > 1 && isDigit(name[--split]);) {
      const auto [count, type] = scope.ranges.lookup(name.take_front(split));
      if (std::uint64_t number = 0; !name.drop_front(split).getAsInteger(10, number) && number < count)
        return scope.registers[name] = make(type);
    }
  }
  return nullptr;
}

Value* Names::symbolOf(StringRef name) const {
  for (const Scope& scope : reverse(scopes_)) {
    if (Value* known = scope.symbols.lookup(name)) return known;
  }
  return ofModule_ != nullptr ? ofModule_->lookup(name) : nullptr;
}

}  // namespace heddle::ptx
