// A digest of a module's code, which ties replay tokens to a program. Paths, line numbers and the bodies of
// library functions do not count.
#pragma once
#include <llvm/IR/Constants.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

#include "abi/digest.h"
#include "abi/tables.h"
#include "report/library_paths.h"

namespace heddle::lower {

// The driver names each object's module table here, for both passes.
inline constexpr const char* kModuleVariable = "HEDDLE_MODULE";

inline std::string moduleSymbol() {
  const char* symbol = std::getenv(kModuleVariable);
  return symbol != nullptr ? symbol : "__heddle_module";
}

inline std::uint64_t digestOf(const llvm::Value& value, const llvm::Module& module) {
  using namespace llvm;
  std::uint64_t digest = value.getValueID();
  if (const auto* global = dyn_cast<GlobalValue>(&value))
    return global->hasLocalLinkage() || global->getName() == moduleSymbol() ? digest
                                                                            : mixText(digest, global->getName());
  if (const auto* integer = dyn_cast<ConstantInt>(&value)) return mix(digest, integer->getValue().getRawData()[0]);
  if (const auto* real = dyn_cast<ConstantFP>(&value))
    return mix(digest, real->getValueAPF().bitcastToAPInt().getRawData()[0]);
  if (const auto* assembly = dyn_cast<InlineAsm>(&value)) return mixText(digest, assembly->getAsmString());
  if (const auto* argument = dyn_cast<Argument>(&value)) return mix(digest, argument->getArgNo());
  if (const auto* data = dyn_cast<ConstantDataSequential>(&value)) {
    const StringRef bytes = data->getRawDataValues();
    const bool isPath = bytes.contains('/') || bytes.contains(module.getSourceFileName());
    return data->isCString() && isPath && !bytes.contains('%') ? digest : mixText(digest, bytes);
  }
  if (const auto* constant = dyn_cast<Constant>(&value)) {
    for (const Value* operand : constant->operands()) digest = mix(digest, digestOf(*operand, module));
  }
  return digest;
}

inline std::uint64_t fingerprint(const llvm::Module& module) {
  std::uint64_t digest = 0;
  for (const llvm::GlobalVariable& variable : module.globals()) {
    if (variable.hasInitializer()) digest = mix(digest, digestOf(*variable.getInitializer(), module));
  }
  for (const llvm::Function& function : module) {
    const llvm::DISubprogram* source = function.getSubprogram();
    if (source != nullptr && isLibraryPath((source->getDirectory() + "/" + source->getFilename()).str())) continue;
    llvm::DenseMap<const llvm::Value*, unsigned> numbers;
    for (const llvm::BasicBlock& block : function) numbers.try_emplace(&block, numbers.size());
    for (const llvm::Instruction& instruction : llvm::instructions(function)) {
      numbers.try_emplace(&instruction, numbers.size());
      const auto* comparison = llvm::dyn_cast<llvm::CmpInst>(&instruction);
      digest = mix(digest, instruction.getOpcode() | (comparison != nullptr ? comparison->getPredicate() : 0) << 8 |
                               unsigned{instruction.isVolatile()} << 16);
      for (const llvm::Value* operand : instruction.operands())
        digest = mix(digest, digestOf(*operand, module) + numbers.lookup(operand));
    }
  }
  return digest;
}

inline void addNote(llvm::Module& module, std::uint64_t digest) {
  module.appendModuleInlineAsm((llvm::Twine(".pushsection ") + kNoteSection +
                                ",\"a\",%note\n.balign 4\n.long 7, 8, 1\n.asciz \"" + kNoteOwner +
                                "\"\n.balign 4\n.quad " + llvm::Twine(digest) + "\n.popsection")
                                   .str());
}

}  // namespace heddle::lower
