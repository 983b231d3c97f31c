// Turns clang's NVPTX module into native code that reports to the simulator. main.cpp lists the steps in order.
#pragma once
#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/AttributeMask.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include <map>

#include "abi/tables.h"

namespace heddle::lower {

using Builder = llvm::IRBuilder<>;

// The global that stands for PTX's carry flag until calls have been inlined.
inline constexpr const char* kCarryFlag = "__heddle_carry";

struct Settings {
  std::string libraryDirectory;  // holds the bitcode of sim/device
  unsigned architecture = 90;
  bool relocatable = false;
  bool fuse = true;
  bool debug = false;
};

struct KernelInfo {
  llvm::Function* function;
  std::string symbol;
  unsigned maxThreads = 0;
  std::vector<llvm::Type*> byValue;  // for each parameter, its type if it is passed by address
};

// Builds the constants of abi/tables.h.
class Tables {
 public:
  explicit Tables(llvm::Module& module) : module_(module) {}

  llvm::Constant* text(llvm::StringRef text);
  llvm::Constant* frame(const llvm::DILocation* location);
  llvm::Constant* site(const llvm::Instruction& at, const Site& fields, llvm::GlobalVariable* variable = nullptr);
  llvm::GlobalVariable* descriptor(llvm::GlobalVariable& variable);
  // A private global with these fields, laid out as C++ would.
  llvm::GlobalVariable* record(llvm::ArrayRef<llvm::Constant*> fields, bool constant = true);
  llvm::Constant* list(std::vector<llvm::Constant*> pointers);  // ends it with null
  llvm::Constant* number(unsigned bits, std::uint64_t value) const;
  llvm::Constant* null() const;

  std::vector<llvm::Constant*> memorySites;
  std::map<const llvm::Function*, std::uint32_t> features;

 private:
  llvm::Module& module_;
  std::map<std::string, llvm::Constant*> texts_;
  std::map<const llvm::DILocation*, llvm::Constant*> frames_;
  std::map<const llvm::GlobalVariable*, llvm::GlobalVariable*> descriptors_;
};

struct Unit {
  Unit(llvm::Module& module, Settings settings) : module(module), settings(std::move(settings)), tables(module) {}

  // A compile error at the user's line.
  void refuse(const llvm::Instruction* at, const llvm::Twine& message);
  bool isKernel(const llvm::Function& function) const;

  llvm::Module& module;
  Settings settings;
  Tables tables;
  std::vector<KernelInfo> kernels;
  std::vector<llvm::Function*> functions;        // the program's own, once flattened
  std::vector<llvm::GlobalVariable*> variables;  // likewise
  std::vector<llvm::Function*> addressTaken;
  std::map<const llvm::Value*, const llvm::DILocation*> firstUses;  // of variables
  bool failed = false;
};

// Calls a function by name, declaring it from the arguments. Integers and pointers are cast to fit a known function.
llvm::CallInst* call(Builder& builder, llvm::StringRef name, llvm::Type* result,
                     llvm::ArrayRef<llvm::Value*> arguments);
// Leaves a call that refuses the program, when compiling or, inside a library, when it is reached.
void insertRefusal(Builder& builder, const llvm::Twine& feature);
llvm::StringRef calleeName(const llvm::Value* value);
bool inLibrary(const llvm::DILocation* location);
void linkLibrary(Unit& unit, llvm::StringRef file);
void runPasses(llvm::Module& module, llvm::StringRef pipeline);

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

void retarget(Unit& unit);
void translatePtx(Unit& unit);
void resolveBuiltins(Unit& unit);
void flatten(Unit& unit);
void instrument(Unit& unit, llvm::Function& function);
void publish(Unit& unit);
void showDeviceVariables(Unit& unit);
void keepVariablesVisible(llvm::Function& function);
void emit(Unit& unit, const std::string& path);

}  // namespace heddle::lower
