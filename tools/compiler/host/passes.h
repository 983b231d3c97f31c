// heddle's passes over host code.
#pragma once
#include <llvm/ADT/MapVector.h>

#include "ir/hooks.h"

namespace heddle::lower {

// Registers kernels with their module, gives __managed__ variables their one address, and marks the runtime's calls
// from an object whose default stream is per thread.
void connectToRuntime(llvm::Module& module);
// Leaves a note with a digest of the user's own source, which ties replay tokens to a program.
void noteDigest(llvm::Module& module);
// Guards each access with a test for the device's windows and the host's registered memory.
void guardAccesses(llvm::Function& function);
// Returns the accesses in the copies, which run only where no guard could have anything to say.
llvm::DenseSet<const llvm::Instruction*> copyLoopsWithoutGuards(llvm::Function& function);
// GCC works out the logarithm of a constant long double, and libstdc++ counts on that for each random number.
bool foldLogarithms(llvm::Function& function);
// GCC lets a signed product wrap where it is no index, as in a hash or a test's expected value, and programs count on
// it.
void letProductsWrap(llvm::Function& function);

// Gives the variables and heap blocks that may become a kernel's parameters kHostPoison as their first value.
void poisonParameters(llvm::Module& module);
// Tells the runtime where the variables lie that may be the host's side of a copy.
void announceLocals(llvm::Function& function);
void announceGlobals(llvm::Module& module);
// Tells it of the statuses of CUDA's calls that nothing looks at.
void announceIgnored(llvm::Function& function);

// Compares loaded values with kDevicePoison. It looks at the function before that has guards, and changes it after.
class PoisonChecks {
 public:
  PoisonChecks(llvm::Function& function, const llvm::DenseSet<const llvm::Instruction*>& unguarded);
  void insert(const llvm::DenseSet<const llvm::Instruction*>& cold);

 private:
  struct Check {
    llvm::LoadInst* load;
    llvm::Instruction* use;  // null if it is right after the load
    unsigned flags;
  };
  std::vector<Check> checks_;
};

// Tells a search over inputs which integers it compares and divides. It looks at the function before that has guards,
// and changes it once all have.
class HostProbes {
 public:
  explicit HostProbes(llvm::Function& function);
  void insert() const;

 private:
  std::uint64_t name_;
  std::vector<llvm::WeakVH> instructions_;
};

// What a function of the C library reads or writes, given its arguments.
struct LibraryAccess {
  llvm::Value* pointer;
  llvm::Value* size;
  unsigned flags;  // HostFlags
  llvm::Instruction* before;
};
llvm::SmallVector<LibraryAccess> accessesOf(llvm::CallBase& site);

// Whether anything but a load or a store of its own can reach the variable.
bool isReachable(const llvm::AllocaInst& variable);
// The places where its life has just begun.
llvm::SmallVector<llvm::Instruction*> startsOf(llvm::AllocaInst& variable);
// Whether nothing looks at its result, or hands that on.
bool isIgnored(const llvm::Instruction& source);
// The place for what is to run when a call has returned.
llvm::Instruction* placeAfter(llvm::CallBase& site);

// The HostFlags of each atomic, volatile access, query and pause, as a value that holds there.
llvm::DenseMap<const llvm::Instruction*, llvm::Value*> describeSynchronising(llvm::Function& function);
bool readsClock(const llvm::Instruction& instruction);

}  // namespace heddle::lower
