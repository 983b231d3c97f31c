// Rewrites one function so that all it does is seen by the simulator.
#pragma once
#include <llvm/Analysis/LoopInfo.h>

#include <set>

#include "lower/lowering.h"

namespace heddle::lower {

// The operands of __heddle_atomic.
enum AtomicOperand : std::uint8_t {
  kAtomicAddress,
  kAtomicOp,
  kAtomicType,
  kAtomicOrder,
  kAtomicScope,
  kAtomicOperand,
  kAtomicSecond
};

// A call to a function of the program, and not to an intrinsic, the math library or the simulator.
bool callsProgram(const llvm::Instruction& instruction);
// Whether it names the simulator's, LLVM's or the math library's own function.
bool isHook(llvm::StringRef name);
std::uint32_t featuresOfCall(const llvm::CallInst& site);
bool isAtomicCall(const llvm::Value* value);
std::optional<WarpOp> warpOpOf(const llvm::Value* value);
llvm::Value* addressOperand(llvm::Instruction& access);
// An integer, or a vector of them, with the value's bits.
llvm::Value* bitsOf(Builder& builder, llvm::Value* value);

class Instrumenter {
 public:
  Instrumenter(Unit& unit, llvm::Function& function)
      : unit_(unit), function_(function), layout_(function.getDataLayout()) {}

  void run();

 private:
  // A local variable whose every access the compiler can see. It stays on the native stack.
  struct Private {
    llvm::AllocaInst* storage = nullptr;
    llvm::AllocaInst* unset = nullptr;  // its uninitialised bits, if they are tracked
    std::uint64_t size = 0;
  };
  struct BackEdge {
    llvm::BasicBlock* from;
    llvm::BasicBlock* header;
    llvm::Constant* site;
    std::vector<llvm::PHINode*> state;
    bool polls;
  };

  // instrument.cpp
  llvm::Constant* siteAt(const llvm::Instruction& at, Site fields = {.action = Action::Other},
                         llvm::GlobalVariable* variable = nullptr);
  void normaliseAtomics();
  void lowerCall(llvm::CallInst& site);
  void lowerPrintf(llvm::CallInst& site);
  // Returns the place for code that runs only if the condition holds.
  static llvm::Instruction* rarely(llvm::Value* condition, llvm::Instruction& before);
  std::uint32_t& features() { return unit_.tables.features[&function_]; }

  // arithmetic.cpp
  void lowerArithmetic(llvm::Instruction& instruction);
  static void canonicaliseNan(llvm::Instruction& user);

  // locals.cpp
  void classifyLocals();
  void placeLocals();
  llvm::Value* accessPrivate(llvm::Instruction& access, llvm::Value* unset);
  bool isNative(const llvm::Value* pointer) const;

  // loops.cpp
  void analyseLoops();
  void number(const llvm::LoopInfo& loops, const llvm::Loop* loop, llvm::ArrayRef<llvm::BasicBlock*> order);
  bool findPolling(const llvm::Loop& loop, bool stateless);
  void instrumentLoops();

  // sealing.cpp
  void findSealed();

  // accesses.cpp
  struct Target;
  void findVectorParts();
  Target aim(Builder& builder, llvm::Instruction& access, llvm::Type* type, Site fields);
  llvm::Value* lowerLoad(llvm::LoadInst& load);
  void lowerStore(llvm::StoreInst& store, llvm::Value* unset);
  void lowerAtomic(llvm::CallInst& atomic);

  // undefined.cpp
  static bool isOnlyComputedWith(const llvm::LoadInst& load);
  void followUnset(llvm::ArrayRef<llvm::Instruction*> order);
  void followStrays(llvm::ArrayRef<llvm::Instruction*> order);
  void reportIf(llvm::Value* undefined, llvm::Instruction& user, unsigned why);

  Unit& unit_;
  llvm::Function& function_;
  const llvm::DataLayout& layout_;
  llvm::DenseMap<const llvm::Value*, std::uint32_t> positions_;  // of instructions, and of loops by their headers
  std::uint32_t nextPosition_ = 1;
  std::vector<llvm::Instruction*> order_;                 // the function's own instructions, definitions before uses
  llvm::DenseMap<const llvm::Value*, Private> privates_;  // by every pointer derived from one
  std::vector<Private> privateList_;
  std::vector<std::pair<llvm::AllocaInst*, bool>> escaping_;  // and whether it starts unset
  std::set<const llvm::Value*> polled_;
  std::set<const llvm::Value*> sealed_;
  std::set<const llvm::Value*> markedChanging_;
  std::set<const llvm::Value*> computedWith_;
  std::set<const llvm::Value*> unusedResults_;
  std::set<const llvm::Value*> vectorParts_;
  std::vector<BackEdge> backEdges_;
  llvm::DenseMap<const llvm::Value*, llvm::Value*> unset_;
  llvm::DenseMap<const llvm::Value*, llvm::Value*> strayStores_;
  llvm::AllocaInst* scratch_ = nullptr;
  llvm::AllocaInst* nowhere_ = nullptr;
};

}  // namespace heddle::lower
