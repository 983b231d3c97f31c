// heddle-lower: the device half of heddle cc. Only the driver, the wide engine and the tests of each pass run it.
#include <llvm/IRReader/IRReader.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/InitLLVM.h>
#include <llvm/Support/SourceMgr.h>

#include <fstream>

#include "emit/emit.h"
#include "expand/expand.h"
#include "instrument/counters.h"
#include "instrument/instrument.h"
#include "ir/native.h"
#include "ptx/translate.h"
#include "widen/widen.h"

namespace heddle::lower {
namespace {

void prune(Unit& unit) {
  listUnreached(unit);
  runPasses(unit.module, "globaldce");
}

void publishVisibly(Unit& unit) {
  if (unit.settings.debug) showDeviceVariables(unit);
  publish(unit);
  for (llvm::Function* function : unit.functions) {
    if (unit.settings.debug && !unit.failed) keepVariablesVisible(*function);
  }
}

struct Pass {
  llvm::StringRef name;
  void (*run)(Unit&);
};

// Nothing is optimised until all of these have run, so that the optimiser cannot hide an access.
constexpr std::array kPasses{Pass{"retarget", retarget},
                             Pass{"prune", prune},
                             Pass{"launches", expandLaunches},
                             Pass{"ptx", translatePtx},
                             Pass{"unset-locals", markUnsetLocals},
                             Pass{"builtins", resolveBuiltins},
                             Pass{"flatten", flatten},
                             Pass{"atomics", expandAtomics},
                             Pass{"arithmetic", expandArithmetic},
                             Pass{"instrument", instrument},
                             Pass{"publish", publishVisibly}};

}  // namespace
}  // namespace heddle::lower

int main(int count, char** arguments) {
  using namespace heddle::lower;
  namespace cl = llvm::cl;
  const llvm::InitLLVM setUp(count, arguments);
  cl::opt<std::string> input(cl::Positional, cl::Required);
  cl::opt<std::string> output("o");
  cl::opt<std::string> library("heddle-library", cl::Required);
  cl::opt<unsigned> architecture("heddle-architecture", cl::init(90));
  cl::opt<bool> relocatable("heddle-relocatable");
  cl::opt<bool> unfused("heddle-unfused");
  cl::opt<bool> flush("heddle-flush");
  cl::opt<bool> debug("heddle-debug");
  cl::opt<std::string> layouts("heddle-layouts");
  cl::opt<std::string> last("heddle-print-after", cl::desc("Stop after this pass, and print the module"));
  cl::list<unsigned> block("heddle-widen", cl::CommaSeparated,
                           cl::desc("The input is an excerpt, for blocks of this shape"));
  cl::opt<std::string> processor("heddle-processor");
  cl::ParseCommandLineOptions(count, arguments);

  llvm::LLVMContext context;
  llvm::SMDiagnostic problem;
  const std::unique_ptr<llvm::Module> module = llvm::parseIRFile(input, problem, context);
  if (!module) {
    problem.print("heddle-lower", llvm::errs());
    return 1;
  }
  Unit unit(*module, {library, architecture, relocatable, !unfused, debug, flush, layouts});
  chooseProcessor(processor);
  if (block.size() == 3) {
    const bool hasWideForm = widen(unit, {block[0], block[1], block[2]}, last);
    if (!last.empty()) {
      module->print(llvm::outs(), nullptr);
    } else if (hasWideForm) {
      emitLibrary(unit, output);
    } else {
      const std::ofstream empty(output);
    }
    return unit.failed ? 1 : 0;
  }
  for (const auto& [name, run] : kPasses) {
    run(unit);
    if (name != last) continue;
    module->print(llvm::outs(), nullptr);
    return unit.failed ? 1 : 0;
  }
  if (!unit.failed) emit(unit, output);
  return unit.failed ? 1 : 0;
}
