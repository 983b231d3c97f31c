#include "front/compile.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <fstream>

#include "base/command.h"
#include "base/digest.h"
#include "base/gpus.h"
#include "base/refusal.h"
#include "base/source.h"
#include "base/text.h"
#include "base/words.h"
#include "front/search_path.h"

namespace heddle {
namespace {

namespace fs = std::filesystem;
using enum Build::Goal;

std::string clang() { return toolOfLlvm("clang"); }

class Driver {
 public:
  explicit Driver(const Build& build) : build_(build) {}

  bool run() {
    Words objects;
    for (const std::string& input : build_.inputs) {
      if (access(input.c_str(), R_OK) != 0 || fs::is_directory(input)) readFile(input);  // throws, naming the cause
      if (languageOf(input).empty()) {
        objects.push_back(input);
      } else if (!translate(input, objects)) {
        return false;
      }
    }
    if (build_.goal == DeviceLink)
      return execute(
          {clang(), "-x", "c", "-c", "/dev/null", "-o", outputOr("a_dlink.o")});  // the final link resolves device code
    if (build_.goal == Archive) return execute(Words{build_.archiver, "rcs", outputOr("a.a")} + objects);
    return build_.goal > SharedLibrary || link(objects);
  }

 private:
  std::string outputOr(const std::string& usual) const {
    if (!build_.output.empty()) return build_.output;
    return usual == "-" ? usual : (fs::path(build_.outputDirectory) / usual).string();
  }

  bool flushes() const { return build_.flushToZero.value_or(build_.fastMath); }

  std::string languageOf(const std::string& input) const {
    const std::string extension = fs::path(input).extension();
    if (extension == ".o" || extension == ".obj") return "";
    if (!build_.language.empty()) return build_.language == "cu" ? "cuda" : build_.language;
    if (!isSource(input))
      throw BadInput(fmt::format("cannot tell what '{}' is from its name; use -x cu, -x c++ or -x c", input));
    return extension == ".cu" ? "cuda" : extension == ".c" ? "c" : "c++";
  }

  void announce(const Words& command) const {
    std::string line = "#$";
    for (const std::string& word : command) line += ' ' + quoteWord(word);
    if (build_.verbose || build_.dryRun) printToStderr(line + '\n');
  }
  pid_t start(const Words& command, const std::string& errors = "") const {
    announce(command);
    return spawn(build_.dryRun ? Words{"true"} : command, errors);
  }
  bool execute(const Words& command) const { return await(start(command)) == 0; }

  Words frontEnd(const std::string& input) const {
    const std::string language = languageOf(input);
    Words command{clang(),     "-x",           language,       input, "-Qunused-arguments", "-gline-tables-only",
                  "-gdwarf-4", "-D__HEDDLE__", "-fsigned-char"};
    // Clang has many warnings that nvcc lacks, and makes errors of some.
    command += {"-Wno-everything", "-Wdeprecated-declarations", "-W#warnings"};
    if (language != "c") command.push_back("-std=" + build_.standard);
    if (language == "cuda") {
      command += {"--config=" + privateFile("cuda.cfg").string(),
                  fmt::format("--cuda-gpu-arch=sm_{}{}", build_.architecture, build_.isSpecific ? "a" : ""),
                  fmt::format("-D__CUDA_ARCH_LIST__={}0", build_.architecture), "-include",
                  (root_ / "include/heddle-cuda/detail/nvcc.h").string()};
      if (build_.relocatable) command += {"-Xclang", "-fgpu-rdc"};
      if (build_.fastMath) command.emplace_back("-fgpu-approx-transcendentals");
    }
    return command += searchPath_;
  }

  Words hostPass(const std::string& input, const std::string& target) const {
    Words command = frontEnd(input);
    command += {"--cuda-host-only",
                "-fPIC",
                "-ffp-contract=off",
                "-fno-omit-frame-pointer",
                "-Xclang",
                "-fexperimental-assignment-tracking=disabled",
                "-fpass-plugin=" + (libraries_ / "heddle/host-pass.so").string()};
    if (languageOf(input) == "cuda") command += {"-Xclang", "-fcuda-include-gpubinary", "-Xclang", "/dev/null"};
    // Under nvcc, the host's compiler never sees device code, so its warnings must not fall on that.
    for (const std::string& flag : build_.host) {
      if (languageOf(input) != "cuda" || !flag.starts_with("-W") || flag.starts_with("-Wno-") || flag.find(',') == 3)
        command.push_back(flag);
    }
    return command + dependencyFlags(target);
  }

  Words dependencyFlags(const std::string& target) const {
    Words command = build_.dependencies;
    const auto lacks = [&](const char* flag) {
      return !build_.dependencies.empty() && std::ranges::count(build_.dependencies, flag) == 0;
    };
    if (lacks("-MT") && build_.goal != Dependencies) command += {"-MQ", target};
    if (lacks("-MF") && build_.goal != Dependencies)
      command += {"-MF", fs::path(target).replace_extension(".d").string()};
    return command;
  }

  // Has clang list the user's headers, and tells the host's pass all else that the program's digest covers.
  Words listSources() {
    const std::string list = scratch_.file(".txt");
    std::string sources = quoteWord(list) + ' ' + quoteWord((root_ / "include/heddle").string());
    for (const std::string& macro : valuesOf(build_.preprocessor, "-D")) {
      if (macro.find('/') == std::string::npos) sources += ' ' + quoteWord(macro);
    }
    setenv(kSourcesVariable,
           (sources + (build_.unfused ? " -fmad=false" : "") + (flushes() ? " -ftz=true" : "")).c_str(), 1);
    return {"-Xclang", "-header-include-file", "-Xclang", list};
  }

  bool translate(const std::string& input, Words& objects) {
    const bool packs = build_.goal == Image;
    const std::string target = outputOr(fs::path(input).stem().string() + (packs ? build_.imageSuffix : ".o"));
    Words host = hostPass(input, target);
    if (build_.goal == Preprocessed || build_.goal == Dependencies) return execute(host += {"-E", "-o", outputOr("-")});
    const bool isCuda = languageOf(input) == "cuda";
    if (packs && !isCuda) throw BadInput(fmt::format("'{}' has no device code; use -x cu", input));
    const std::string hostObject = build_.goal == Objects && !isCuda ? target : scratch_.file(".o");
    host += Words{"-c", "-o", hostObject} + listSources();
    Recipe{false, input, build_.goal == Objects ? target : "", build_.words}.handToPass();
    if (!build_.statements.empty()) host.push_back("-fplugin-arg-heddle-statements=" + build_.statements);
    if (!isCuda) {
      objects.push_back(hostObject);
      if (!build_.statements.empty()) host.push_back("-fplugin=" + privateFile("front-end.so").string());
      return await(start(host + standInsFor(build_.texts, scratch_), build_.isQuiet ? "/dev/null" : "")) == 0;
    }
    const std::uint64_t identity =
        mixText(0, fmt::format("{} {} {}", fs::absolute(input).string(), fs::absolute(target).string(),
                               fmt::join(build_.includes + build_.preprocessor, " ")));
    setenv(kModuleVariable, fmt::format("__heddle_module_{:x}", identity).c_str(), 1);
    Words both{"-fuse-cuid=none", "-Xclang", fmt::format("-cuid={:x}", identity),
               "-fplugin=" + privateFile("front-end.so").string()};
    both += standInsFor(build_.texts, scratch_);
    const std::string deviceObject = packs ? target : scratch_.file(".o");
    std::string messages;
    const bool succeeded = compileBoth(input, packs ? Words{"true"} : host + both,
                                       packs ? both + dependencyFlags(target) : both, deviceObject, messages);
    if (!build_.isQuiet) printToStderr(messages);
    objects += {hostObject, deviceObject};
    return succeeded &&
           (build_.goal != Objects || execute({toolOfLlvm("ld.lld"), "-r", hostObject, deviceObject, "-o", target}));
  }

  // One of clang's passes over a CUDA file. The plugin may ask for another reading; see clang/parts.h.
  class Pass {
   public:
    Pass(Driver& driver, const Words& command)
        : errors(driver.scratch_.file(".txt")),
          driver_(driver),
          mends_(driver.scratch_.file(".txt")),
          command_(command + Words{"-fplugin-arg-heddle-mends=" + mends_}),
          process_(driver.start(command_, errors)) {}

    bool succeeds() {
      for (std::set<std::string> tried; await(process_) != 0; process_ = driver_.start(command_, errors)) {
        const std::size_t before = tried.size();
        for (const std::string& mend : readLines(mends_).value_or(Words())) tried.insert(mend);
        if (tried.size() == before) return false;
      }
      return true;
    }

    const std::string errors;

   private:
    const Driver& driver_;
    const std::string mends_;
    const Words command_;
    pid_t process_;
  };

  // The passes run side by side. They mostly say the same things, so the messages are those of one.
  bool compileBoth(const std::string& input, const Words& host, const Words& extra, const std::string& object,
                   std::string& messages) {
    const std::string bitcode = scratch_.file(".bc");
    const std::string layouts = scratch_.file(".json");
    const std::string statements = scratch_.file(".txt");
    Words device = frontEnd(input) + extra;
    device += {"-fplugin-arg-heddle-statements=" + statements,
               "-fplugin-arg-heddle-layouts=" + layouts,
               "--cuda-device-only",
               "-O2",
               "-Xclang",
               "-disable-llvm-passes",
               "-fno-discard-value-names",
               "-Xclang",
               "-new-struct-path-tbaa",  // only to name the type of each access; see expand/alignments.cpp
               "-fno-strict-return",
               "-fno-finite-loops",
               "-ffp-contract=off",
               "-w",
               "-emit-llvm",
               "-c",
               "-o",
               bitcode};
    // This is g++'s version. For a later one, omp.h uses pragmas that this pass does not read.
    if (std::ranges::count(build_.host, "-fopenmp") != 0) device.emplace_back("-D_OPENMP=201511");
    Words lower{(libraries_ / "heddle/heddle-lower").string(),
                bitcode,
                "-o",
                object,
                "-heddle-library=" + (libraries_ / "heddle").string(),
                "-heddle-layouts=" + layouts,
                "-heddle-statements=" + statements,
                fmt::format("-heddle-architecture={}", build_.architecture)};
    if (const std::set<unsigned>& named = build_.namedArchitectures; !named.empty()) {
      const auto sharedOf = [](unsigned number) {
        return architectureNumbered(number) != nullptr ? architectureNumbered(number)->sharedPerBlock() : INT_MAX;
      };
      lower += {fmt::format("-heddle-oldest-architecture={}", std::min(*named.begin(), build_.architecture)),
                fmt::format("-heddle-smallest-architecture={}", std::ranges::min(named, {}, sharedOf))};
    }
    if (build_.isPortable) lower.emplace_back("-heddle-portable");
    if (build_.relocatable) lower.emplace_back("-heddle-relocatable");
    if (build_.goal == Image) lower.emplace_back("-heddle-pack");
    if (build_.unfused) lower.emplace_back("-heddle-unfused");
    if (flushes()) lower.emplace_back("-heddle-flush");
    if (build_.debugDevice) {
      device += {"-g", "--cuda-noopt-device-debug"};
      lower.emplace_back("-heddle-debug");
    }
    Pass onHost(*this, host);
    Pass onDevice(*this, device);
    const bool deviceSucceeded = onDevice.succeeds() && await(start(lower, onDevice.errors)) == 0;
    const bool hostSucceeded = onHost.succeeds();
    if (!build_.statements.empty() && deviceSucceeded)
      std::ofstream(build_.statements, std::ios::app) << readFile(statements);
    messages = readFile((deviceSucceeded ? onHost : onDevice).errors);
    if (!(hostSucceeded && deviceSucceeded) && messages.empty())
      messages = fmt::format("heddle: the compiler crashed on '{}'; `heddle cc -v` shows its steps\n", input);
    return hostSucceeded && deviceSucceeded;
  }

  bool link(const Words& objects) {
    Words command{clang(), "--driver-mode=g++", "-Qunused-arguments", "-Wno-unknown-warning-option",
                  "-o",    outputOr("a.out")};
    if (build_.goal == SharedLibrary) command.emplace_back("-shared");
    command += {"--ld-path=" + toolOfLlvm("ld.lld"), "-Wl,--error-limit=0"};
    // Binding a symbol lazily takes kilobytes of stack, and a kernel's thread may be the first to call it.
    ((command += build_.host) += objects) +=
        {"-Wl,-z,now", "-Xlinker", "-rpath", "-Xlinker", libraries_.string(), (libraries_ / "libheddle.so").string()};
    command += build_.linker;
    return build_.dryRun ? execute(command) : (announce(command), linkWithStubs(command, {.words = build_.words}));
  }

  const Build& build_;
  const fs::path root_ = installation();
  const fs::path libraries_ = root_ / "lib";
  const Words searchPath_ = searchPathOf(build_);
  Scratch scratch_;
};

}  // namespace

Words standInsFor(const std::map<std::string, std::string>& texts, Scratch& scratch) {
  Words flags;
  for (const auto& [file, text] : texts) {
    const std::string copy = scratch.file(".cu");
    std::ofstream(copy, std::ios::binary) << text;
    flags += {"-Xclang", "-remap-file", "-Xclang", fmt::format("{};{}", file, copy)};
  }
  return flags;
}

bool compile(const Build& build) {
  if (build.goal == Answer) return fmt::print("{}", build.answer), true;
  // Build systems ask which host compiler this is.
  if (std::ranges::any_of(build.host,
                          [](const std::string& flag) { return flag == "--version" || flag == "-dumpversion"; }))
    return await(spawn(Words{clang()} + build.host)) == 0;
  if (build.inputs.empty() && build.linker.empty()) throw BadInput("heddle cc needs at least one input file");
  if ((build.goal == Objects || build.goal == Image) && build.inputs.size() > 1 && !build.output.empty())
    throw BadInput("-o cannot name the objects of several files");
  for (const std::string& input : build.inputs) {
    std::error_code ignored;
    if (fs::equivalent(input, build.output, ignored))
      throw BadInput(fmt::format("the output would overwrite the input '{}'", input));
  }
  return Driver(build).run();
}

}  // namespace heddle
