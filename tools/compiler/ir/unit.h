// One NVPTX module on its way to native code that reports to the simulator. main.cpp lists the passes in order.
#pragma once
#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/ValueHandle.h>

#include "abi/outline.h"
#include "base/statements.h"
#include "ir/hooks.h"
#include "ir/tables.h"
#include "ir/versions.h"

namespace heddle::lower {

// The global that stands for PTX's carry flag until calls have been inlined.
inline constexpr const char* kCarryFlag = "__heddle_carry";

// Metadata of the variable that holds a __grid_constant__ parameter, and the text of its annotation.
inline constexpr const char* kGridConstantMark = "heddle.grid_constant";

// Metadata of a subscript's GEP: how many elements its index is held to, and whether they are a row.
inline constexpr const char* kSubscriptMark = "heddle.subscript";

// Metadata of a copy whose alignment has been raised: the size of its pieces. Each is a step, so tokens depend on that.
inline constexpr const char* kUnitMark = "heddle.unit";

// Attributes of a kernel that comes from PTX.
inline constexpr const char* kNeedsClusters = "heddle.clusters";
inline constexpr std::array kBlockExtents{"heddle.block.x", "heddle.block.y", "heddle.block.z"};
inline constexpr std::array kClusterExtents{"heddle.clusters.x", "heddle.clusters.y", "heddle.clusters.z"};

struct Settings {
  std::string libraryDirectory;  // holds the bitcode of sim/device
  unsigned architecture = 90;
  bool relocatable = false;
  bool fuse = true;
  bool debug = false;
  bool flush = false;      // single-precision subnormals become zero
  std::string layouts;     // as the front end has listed them, if it has
  std::string statements;  // likewise
  bool isLoaded = false;   // it becomes a shared library, which libheddle registers
  bool isTriton = false;
  bool isSpecific = true;           // it may use what only sm_90a has
  bool standsAlone = false;         // as a shared library, it finds libheddle's symbols among the program's
  unsigned oldestArchitecture = 0;  // as in a Kernel
  unsigned smallestArchitecture = 0;
};

struct KernelInfo {
  llvm::Function* function;
  std::string symbol;
  unsigned maxThreads = 0;
  std::vector<llvm::Type*> byValue;     // for each parameter, its type if it is passed by address
  std::vector<llvm::Align> alignments;  // of the parameters
  ClusterRules clusters{};
  std::array<std::uint32_t, 3> requiredBlock{};
  llvm::Function* twin = nullptr;  // from which its wide code is made, if not from itself; see expand/twins.h
};

// What instrumenting has learnt of a function, apart from its callees.
struct FunctionFacts {
  std::uint32_t features = 0;
  std::uint64_t localSize = 0;
  llvm::Constant* outline = nullptr;
};

struct Unit {
  Unit(llvm::Module& module, Settings settings) : module(module), settings(std::move(settings)), tables(module) {
    statements_.add(this->settings.statements);
  }

  // A compile error at the user's line.
  void refuse(const llvm::Instruction* at, const llvm::Twine& message);
  const FileStatements& statementsAt(const llvm::DILocation& location);
  // Null for any other function.
  const KernelInfo* kernelOf(const llvm::Function& function) const;

  llvm::Module& module;
  Settings settings;
  Tables tables;
  std::vector<KernelInfo> kernels;
  std::vector<llvm::StructType*> structs;                          // as clang gave them
  std::vector<std::string> localNames{"register", kNameOfMasked};  // by the operand of the unset hook
  std::vector<llvm::Function*> functions;                          // the program's own, once flattened
  std::vector<llvm::GlobalVariable*> variables;                    // likewise
  std::vector<llvm::Function*> addressTaken;
  std::vector<llvm::Constant*> outlines;
  std::vector<Counted> unreached;                                    // the lines of functions that no kernel calls
  std::vector<std::pair<llvm::WeakVH, std::string>> nestedLaunches;  // with the symbols of their kernels
  std::map<const llvm::Function*, FunctionFacts> facts;
  std::map<const llvm::Value*, const llvm::DILocation*> firstUses;  // of variables
  bool failed = false;

 private:
  Statements statements_;
  llvm::DenseMap<const llvm::DIFile*, const FileStatements*> statementsOf_;
};

// The name in the source of a variable that is declared at this line. It is empty for a temporary.
std::string sourceNameOf(const llvm::AllocaInst& variable, const llvm::DILocation* declaration);

}  // namespace heddle::lower
