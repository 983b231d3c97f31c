// heddle-lower: the device half of heddle cc. Only the driver, libheddle and the tests of each pass run it.
#include <llvm/IRReader/IRReader.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/InitLLVM.h>
#include <llvm/Support/SourceMgr.h>

#include <fstream>

#include "base/programs.h"
#include "base/refusal.h"
#include "base/source.h"
#include "emit/emit.h"
#include "expand/expand.h"
#include "image/images.h"
#include "instrument/counters.h"
#include "instrument/instrument.h"
#include "ir/native.h"
#include "ptx/translate.h"
#include "syntax/parse.h"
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
                             Pass{"alignments", restoreAlignments},
                             Pass{"launches", expandLaunches},
                             Pass{"ptx", translatePtx},
                             Pass{"unset-locals", markUnsetLocals},
                             Pass{"builtins", resolveBuiltins},
                             Pass{"subscripts", markSubscripts},
                             Pass{"flatten", flatten},
                             Pass{"operands", watchWgmmaOperands},
                             Pass{"atomics", expandAtomics},
                             Pass{"arithmetic", expandArithmetic},
                             Pass{"instrument", instrument},
                             Pass{"publish", publishVisibly}};

int lower(Unit& unit, const std::string& output, llvm::StringRef last) {
  for (const auto& [name, run] : kPasses) {
    run(unit);
    if (name != last) continue;
    unit.module.print(llvm::outs(), nullptr);
    return unit.failed ? 1 : 0;
  }
  if (!unit.failed) emit(unit, output);
  return unit.failed ? 1 : 0;
}

// Lists the sources that it has read in a file beside the output, because their comments may accept findings.
int load(const std::filesystem::path& image, Settings settings, const std::string& output, llvm::StringRef last) try {
  llvm::LLVMContext context;
  llvm::Module module("module", context);
  settings.isLoaded = true;
  unpack(readFile(image), absolute(image).parent_path(), module, settings);
  Unit unit(module, settings);
  const int status = lower(unit, output, last);
  if (last.empty()) std::ofstream(output + ".inputs") << llvm::join(sourcesRead(), "\n");
  return status;
} catch (const ptx::Invalid& problem) {
  llvm::errs() << "error: " << problem.what() << '\n';
  return 1;
} catch (const ptx::Unsupported& feature) {
  llvm::errs() << "cannot simulate " << feature.what() << '\n';
  return kExitRefused;
}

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
  cl::opt<unsigned> oldest("heddle-oldest-architecture");
  cl::opt<unsigned> smallest("heddle-smallest-architecture");
  cl::opt<bool> portable("heddle-portable", cl::desc("The architecture was named without its a"));
  cl::opt<bool> relocatable("heddle-relocatable");
  cl::opt<bool> unfused("heddle-unfused");
  cl::opt<bool> flush("heddle-flush");
  cl::opt<bool> debug("heddle-debug");
  cl::opt<std::string> layouts("heddle-layouts");
  cl::opt<std::string> statements("heddle-statements");
  cl::opt<std::string> last("heddle-print-after", cl::desc("Stop after this pass, and print the module"));
  cl::list<unsigned> variant("heddle-widen", cl::CommaSeparated,
                             cl::desc("The input is an excerpt, and these are the seven numbers of a WideVariant"));
  cl::opt<bool> isDeferred("heddle-deferred",
                           cl::desc("The input is a kernel that was deferred, and the output a shared library"));
  cl::opt<std::string> processor("heddle-processor");
  cl::opt<bool> packs("heddle-pack", cl::desc("Write the text that stands in for PTX"));
  cl::opt<bool> loads("heddle-load", cl::desc("The input is a module's image, and the output a shared library"));
  cl::opt<bool> standsAlone("heddle-alone", cl::desc("Do not link the wide form with libheddle"));
  cl::ParseCommandLineOptions(count, arguments);
  Settings settings{library,
                    architecture,
                    relocatable,
                    !unfused,
                    debug,
                    flush,
                    layouts.empty() ? "" : heddle::readFile(layouts.getValue()),
                    statements.empty() ? "" : heddle::readFile(statements.getValue())};
  settings.standsAlone = standsAlone;
  settings.isSpecific = !portable;
  settings.oldestArchitecture = oldest;
  settings.smallestArchitecture = smallest;
  chooseProcessor(processor);
  if (loads) return load(input.getValue(), settings, output, last);

  llvm::LLVMContext context;
  llvm::SMDiagnostic problem;
  const std::unique_ptr<llvm::Module> module = llvm::parseIRFile(input, problem, context);
  if (!module) {
    problem.print("heddle-lower", llvm::errs());
    return 1;
  }
  if (packs) return std::ofstream(output) << pack(*module, settings) << std::flush ? 0 : 1;
  Unit unit(*module, settings);
  if (isDeferred) {
    unit.settings.isLoaded = true;
    emit(unit, output);
    return unit.failed ? 1 : 0;
  }
  if (variant.size() == 7) {
    const bool hasWideForm = widen(
        unit, {{variant[0], variant[1], variant[2]}, variant[3] != 0, variant[4], variant[5] != 0, variant[6] != 0},
        last);
    if (!last.empty()) {
      module->print(llvm::outs(), nullptr);
    } else if (hasWideForm) {
      emitLibrary(unit, output);
    } else {
      const std::ofstream empty(output);
    }
    return unit.failed ? 1 : 0;
  }
  return lower(unit, output, last);
}
