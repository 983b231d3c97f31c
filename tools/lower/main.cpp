// heddle-lower: the device half of heddle cc. Only the driver runs it.
#include <llvm/IRReader/IRReader.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/InitLLVM.h>
#include <llvm/Support/SourceMgr.h>

#include "lower/fingerprint.h"
#include "lower/lowering.h"

int main(int count, char** arguments) {
  using namespace heddle::lower;
  namespace cl = llvm::cl;
  const llvm::InitLLVM setUp(count, arguments);
  cl::opt<std::string> input(cl::Positional, cl::Required);
  cl::opt<std::string> output("o", cl::Required);
  cl::opt<std::string> library("heddle-library", cl::Required);
  cl::opt<unsigned> architecture("heddle-architecture", cl::Required);
  cl::opt<bool> relocatable("heddle-relocatable");
  cl::opt<bool> unfused("heddle-unfused");
  cl::opt<bool> debug("heddle-debug");
  cl::ParseCommandLineOptions(count, arguments);

  llvm::LLVMContext context;
  llvm::SMDiagnostic problem;
  const std::unique_ptr<llvm::Module> module = llvm::parseIRFile(input, problem, context);
  if (!module) {
    problem.print("heddle-lower", llvm::errs());
    return 1;
  }
  Unit unit(*module, {library, architecture, relocatable, !unfused, debug});
  const std::uint64_t digest = fingerprint(*module) + (unfused ? 1 : 0);
  retarget(unit);
  translatePtx(unit);
  resolveBuiltins(unit);
  flatten(unit);
  // Only now may anything be optimised, so that the optimiser cannot hide an access.
  for (llvm::Function* function : unit.functions) instrument(unit, *function);
  if (debug) showDeviceVariables(unit);
  publish(unit);
  if (unit.failed) return 1;
  for (llvm::Function* function : unit.functions) {
    if (debug) keepVariablesVisible(*function);
  }
  addNote(*module, digest);
  emit(unit, output);
  return unit.failed ? 1 : 0;
}
