// The table of hooks as the compiler sees it: making a call of one, and recognising it.
#pragma once
#include "abi/hooks.h"
#include "ir/values.h"

namespace heddle::lower {

#define HEDDLE_HOOK_ENUMERATOR(name, ...) name##_,
// Each is the hook's name with an underscore, because some of the names are keywords.
enum class Hook : std::uint8_t { __HEDDLE_HOOKS(HEDDLE_HOOK_ENUMERATOR) None };
#undef HEDDLE_HOOK_ENUMERATOR

Hook hookNamed(llvm::StringRef name);
inline Hook hookOf(const llvm::Value* value) { return hookNamed(calleeName(value)); }
// 0 for none.
std::uint32_t traitsOf(Hook hook);
inline bool hasTrait(const llvm::Value* value, std::uint32_t trait) {
  return (traitsOf(hookOf(value)) & trait) == trait;
}
// Integers and pointers are cast to fit.
llvm::CallInst* call(Builder& builder, Hook hook, llvm::ArrayRef<llvm::Value*> arguments = {});
template <class Enum>
llvm::Value* tag(Builder& builder, Enum value) {
  return builder.getInt8(static_cast<std::uint8_t>(value));
}

// Leaves a call that refuses the program when it is reached.
llvm::CallInst* insertRefusal(Builder& builder, const llvm::Twine& feature);
// Marks a refusal as one that nvcc makes too. It is a compile error, unless it turns out to be dead code.
inline constexpr const char* kIllegal = "heddle.illegal";

// The operands of the unset hook that name no variable.
inline constexpr unsigned kPtxRegister = 0;
inline constexpr unsigned kMaskedElement = 1;

// The operands of the atomic hook.
enum AtomicOperand : std::uint8_t {
  kAtomicAddress,
  kAtomicOp,
  kAtomicType,
  kAtomicOrder,
  kAtomicScope,
  kAtomicOperand,
  kAtomicSecond
};
inline bool isAtomicCall(const llvm::Value* value) { return hookOf(value) == Hook::atomic_; }
// A hook's operand, if it is a constant.
template <class Enum>
std::optional<Enum> constantOperand(const llvm::User& site, unsigned operand) {
  const auto* known = llvm::dyn_cast<llvm::ConstantInt>(site.getOperand(operand));
  return known != nullptr ? std::optional(static_cast<Enum>(known->getZExtValue())) : std::nullopt;
}
// Of a load, a store or an atomic. Otherwise it is null.
llvm::Value* addressOperand(llvm::Instruction& access);

// Whether it names the simulator's, LLVM's or the math library's own function.
bool isBuiltIn(llvm::StringRef name);
// A call of LLVM's or of the math library's, which only computes.
bool isMathCall(const llvm::Value* value);
// A call to a function of the program, and not to one that is built in.
bool callsProgram(const llvm::Instruction& instruction);
// The features that the call gives a kernel.
std::uint32_t featuresOfCall(const llvm::CallInst& site);
// A memset that only says that a variable has no value yet.
bool marksUnset(const llvm::Value* value);

}  // namespace heddle::lower
