// Small things that every pass asks of LLVM's values.
#pragma once
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

namespace heddle::lower {

using Builder = llvm::IRBuilder<>;

inline constexpr unsigned kSharedSpace = 3;
inline constexpr unsigned kConstantSpace = 4;

// Demangled, and without its ABI tags, in which numba encodes all its options, or the suffix that makes a static
// symbol unique under -rdc.
std::string plainName(llvm::StringRef symbol);

// Whoever takes a member out of a struct gets the value that was put there.
void bypassStructs(llvm::Function& function);
// Whether the two are worked out in the same way.
bool isSameExpression(const llvm::Value* one, const llvm::Value* other, unsigned depth = 0);

template <class T = llvm::Instruction>
std::vector<T*> instructionsOf(llvm::Function& function) {
  std::vector<T*> found;
  for (llvm::BasicBlock& block : function) {
    for (llvm::Instruction& instruction : block) {
      if (auto* match = llvm::dyn_cast<T>(&instruction)) found.push_back(match);
    }
  }
  return found;
}

// Empty unless the value is a direct call.
llvm::StringRef calleeName(const llvm::Value* value);
// Whether nothing but arithmetic looks at it.
bool isUnused(const llvm::Value* value);
// True also where there is no line at all.
bool inLibrary(const llvm::DILocation* location);
// The line on which a function begins, if it has lines.
llvm::DILocation* startOf(const llvm::Function& function);
// The one NaN that a GPU's float operations give.
inline constexpr std::uint32_t kNan = 0x7fffffff;
// That if the float is any NaN, and otherwise `number`.
llvm::Value* nanOr(Builder& builder, llvm::Value* value, llvm::Value* number);
// An integer, or a vector of them, with the value's bits.
llvm::Value* bitsOf(Builder& builder, llvm::Value* value);
// All of the value's bits, as one integer.
llvm::Value* integerOf(Builder& builder, llvm::Value* value);
llvm::AllocaInst* newVariable(llvm::Function& function, llvm::Type* type);
std::uint64_t allocatedSize(const llvm::AllocaInst& variable);
// The function's first instruction after its variables.
llvm::Instruction* firstStatement(llvm::Function& function);
// Code that works out this operand goes before it: its user, or the end of the block from which a phi takes it.
llvm::Instruction* placeBefore(const llvm::Use& use);
// Whether the pointer is for an instruction that names global memory.
bool reachesOnlyGlobal(const llvm::Value* pointer);
// Returns the place for code that runs only if the condition holds.
llvm::Instruction* rarely(llvm::Value* condition, llvm::Instruction& before);

// At the start of the block that follows such code: `rare` if that has run, coming from its block, and else `usual`.
llvm::PHINode* eitherOf(llvm::Value* usual, llvm::Value* rare, llvm::BasicBlock* rareBlock);
// Gives a phi that stands beside another its operands, each made at the end of the block that it comes from.
void completeTwin(llvm::PHINode& twin, llvm::PHINode& phi,
                  llvm::function_ref<llvm::Value*(Builder&, llvm::Value*)> twinOf);

// Calls a function of the device's libraries by name, declaring it from the arguments. Integers and pointers are cast
// to fit a known function.
llvm::CallInst* call(Builder& builder, llvm::StringRef name, llvm::Type* result,
                     llvm::ArrayRef<llvm::Value*> arguments);

}  // namespace heddle::lower
