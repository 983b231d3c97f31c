#include "emit/emit.h"

#include <llvm/IR/Verifier.h>

#include "base/installation.h"
#include "base/programs.h"
#include "ir/native.h"

using namespace llvm;

namespace heddle::lower {
namespace {

// The optimiser's time grows with the square of the checks that a function has inlined. Beyond these, they are calls.
constexpr std::size_t kMostInlinedInOne = 150;
constexpr std::size_t kMostInlined = 1200;
constexpr std::size_t kLargestOptimised = 40000;  // instructions

// Selecting instructions takes time that grows faster than a basic block does.
void splitLongBlocks(Function& function) {
  constexpr unsigned kLongest = 300;
  std::vector<Instruction*> starts;
  for (BasicBlock& block : function) {
    unsigned length = 0;
    for (Instruction& instruction : block) {
      // The variables must stay in the entry block.
      if (isa<AllocaInst>(instruction) && block.isEntryBlock()) starts.clear();
      if (!isa<PHINode, AllocaInst>(instruction) && ++length % kLongest == 0) starts.push_back(&instruction);
    }
  }
  for (Instruction* start : reverse(starts)) start->getParent()->splitBasicBlock(start);
}

void verify(const Unit& unit) {
  if (verifyModule(unit.module, &errs()))
    report_fatal_error("heddle made invalid code; this is a bug in heddle", false);
}

// From the object beside it.
void linkShared(Unit& unit, const std::string& path) {
  Words command{toolOfLlvm("ld.lld"), "-shared", "-z", "noexecstack", path + ".o", "-o", path};
  if (!unit.settings.standsAlone) command.push_back(installation() / "lib/libheddle.so");
  unit.failed = unit.failed || await(spawn(command)) != 0;
  std::remove((path + ".o").c_str());
}

}  // namespace

void emitLibrary(Unit& unit, const std::string& path) {
  verify(unit);
  for (Function& function : unit.module) splitLongBlocks(function);
  writeObject(unit, path + ".o", true);
  linkShared(unit, path);
}

void emit(Unit& unit, const std::string& path) {
  verify(unit);
  std::size_t size = 0;
  std::vector<CallInst*> checks;
  std::vector<CallInst*> called;
  for (Function& function : unit.module) {
    // A variable costs the optimiser as much as many instructions do.
    size += function.getInstructionCount() + 10 * instructionsOf<AllocaInst>(function).size();
    std::vector<CallInst*> own = instructionsOf<CallInst>(function);
    erase_if(own, [](const CallInst* site) { return !hasTrait(site, kChecks); });
    append_range(own.size() > kMostInlinedInOne ? called : checks, own);
  }
  if (checks.size() > kMostInlined || unit.settings.debug) append_range(called, checks);
  for (CallInst* site : called) site->setIsNoInline();
  const bool huge = size > kLargestOptimised;
  linkLibrary(unit, "fast_paths.bc");
  for (Function& function : unit.module) {
    if ((traitsOf(hookNamed(function.getName())) & kInlined) != 0) function.addFnAttr(Attribute::AlwaysInline);
  }
  runPasses(unit.module, unit.settings.debug ? "always-inline,globaldce"
                         : huge              ? "always-inline,function(sroa,early-cse,simplifycfg,adce),globaldce"
                                             : "always-inline,default<O2>");
  for (Function& function : unit.module) {
    if (!unit.settings.debug) splitLongBlocks(function);
  }
  writeObject(unit, unit.settings.isLoaded ? path + ".o" : path, !unit.settings.debug && !huge);
  if (unit.settings.isLoaded) linkShared(unit, path);
}

}  // namespace heddle::lower
