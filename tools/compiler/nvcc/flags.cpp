#include "nvcc/flags.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <functional>
#include <sstream>

#include "base/refusal.h"
#include "base/words.h"

namespace heddle {
namespace {

using Action = std::function<void(const std::string&)>;

struct Flag {
  std::string names;  // separated by spaces, without their dashes
  bool takesValue;
  Action act;
};

bool among(std::string_view names, const std::string& name) {
  return fmt::format(" {} ", names).find(" " + name + " ") != std::string::npos;
}

// nvcc separates the values of a list by commas, which a backslash protects.
Words listed(std::string text) {
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == ',' && (i == 0 || text[i - 1] != '\\')) text[i] = ' ';
  }
  return splitWords(text);
}

// The same, for macros and paths: a space separates nothing, and nor does a comma within quotes or brackets.
Words commaSeparated(const std::string& text) {
  Words values(1);
  int depth = 0;
  bool quoted = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool escaped = text.compare(i, 2, "\\,") == 0;
    const char letter = text[i += escaped ? 1 : 0];
    quoted ^= letter == '"';
    depth += static_cast<int>(letter == '(' || letter == '{') - static_cast<int>(letter == ')' || letter == '}');
    letter == ',' && !escaped && !quoted && depth == 0 ? values.emplace_back() : values.back() += letter;
  }
  std::erase(values, "");
  return values;
}

std::string architectures(std::string_view prefix) {
  std::string lines;
  for (const int number : {75, 80, 86, 87, 89, 90}) lines += fmt::format("{}_{}\n", prefix, number);
  return lines;
}

// The newest that is named, up to the simulated device's own.
void noteArchitecture(Build& build, const std::string& text) {
  const std::size_t digits = text.find_first_of("0123456789");
  const unsigned named = digits == std::string::npos ? 90 : std::strtoul(text.c_str() + digits, nullptr, 10);
  if (digits != std::string::npos) build.namedArchitectures.insert(named);
  build.isSpecific = build.isSpecific || text.find("_90a") != std::string::npos;
  build.architecture = std::max(build.architecture, named >= 90 ? 90 : named == 88 ? 87 : std::max(named, 50U));
}

// libheddle holds what can be simulated of these, and the link makes refusals of the rest.
bool isNvidias(const std::string& library) {
  constexpr std::array kFamilies{"cublas", "cufft", "curand",   "cusparse", "cusolver",  "cudnn", "nccl",
                                 "nvrtc",  "npp",   "cutensor", "nvjpeg",   "nvJitLink", "cudart"};
  return among("cuda cudadevrt nvToolsExt culibos cupti nvidia-ml", library) ||
         std::ranges::any_of(kFamilies, [&](const char* family) { return library.starts_with(family); });
}

bool isLibrary(const std::string& path) {
  return path.ends_with(".a") || path.ends_with(".so") || path.find(".so.") != std::string::npos;
}

void addHostFlag(Build& build, const std::string& flag) {
  // nvcc has the host's compiler preprocess both sides. Such a flag's value may come in the next -Xcompiler.
  if (!build.host.empty() && among("-I -D -U -isystem -include -iquote -idirafter", build.host.back())) {
    const std::string name = build.host.back();
    build.host.pop_back();
    return void(name == "-I" ? build.includes += {flag} : build.preprocessor += {name, flag});
  }
  if (flag.starts_with("-isystem") && flag.size() > 8) return void(build.preprocessor += {"-isystem", flag.substr(8)});
  // Clang's warnings are not those that the build was tuned to, and its objects are not GCC's to optimise.
  if (flag.starts_with("-Werror") || flag.starts_with("-flto")) return;
  if (flag.starts_with("-I") && flag.size() > 2) return build.includes.push_back(flag.substr(2));
  const bool preprocesses = flag.size() > 2 && (flag.starts_with("-D") || flag.starts_with("-U"));
  const bool links = flag.starts_with("-Wl,") || flag == "-rdynamic";
  (preprocesses ? build.preprocessor : links ? build.linker : build.host).push_back(flag);
}

std::vector<Flag> flagsOf(Build& build, Words& rest) {
  using enum Build::Goal;
  const auto goal = [&](Build::Goal wanted) { return [&build, wanted](const std::string&) { build.goal = wanted; }; };
  const auto set = [](bool& flag) { return [&flag](const std::string& value) { flag = value != "false"; }; };
  const auto store = [](std::string& field) { return [&field](const std::string& value) { field = value; }; };
  const auto pass = [](Words& to, const char* flag) {
    return [&to, flag](const std::string& value) { to += value.empty() ? Words{flag} : Words{flag, value}; };
  };
  const auto passEach = [](Words& to, const char* flag) {
    return [&to, flag](const std::string& values) {
      for (const std::string& value : commaSeparated(values)) to += {flag, value};
    };
  };
  const auto answer = [&](const std::string& text) {
    return [&build, text](const std::string&) { build.goal = Answer, build.answer = text; };
  };
  const auto image = [&](const char* suffix) {
    return [&build, suffix](const std::string&) { build.goal = Image, build.imageSuffix = suffix; };
  };
  const auto refuse = [](const char* why) { return [why](const std::string&) { throw BadInput(why); }; };
  const auto ignore = [](const std::string&) {};
  return {
      {"c compile dw device-w", false, [&](const std::string&) { build.goal = std::max(build.goal, Objects); }},
      {"dc device-c", false,
       [&](const std::string&) { build.goal = std::max(build.goal, Objects), build.relocatable = true; }},
      {"dlink device-link", false, goal(DeviceLink)},
      {"shared", false, goal(SharedLibrary)},
      {"lib", false, goal(Archive)},
      {"E preprocess", false, goal(Preprocessed)},
      {"V version", false,
       answer("heddle cc " HEDDLE_VERSION ", in place of nvcc: NVIDIA (R) Cuda compiler driver\n"
              "Cuda compilation tools, release 13.0, V13.0.0\n")},
      {"h help", false, answer("heddle cc takes nvcc's options. See heddle --help.\n")},
      {"arch-ls list-gpu-arch", false, answer(architectures("compute"))},
      {"code-ls list-gpu-code", false, answer(architectures("sm"))},
      {"odir output-directory", true, store(build.outputDirectory)},
      {"arbin archiver-binary", true, store(build.archiver)},
      {"M generate-dependencies", false,
       [&](const std::string&) { build.goal = Dependencies, build.dependencies.emplace_back("-M"); }},
      {"MM generate-nonsystem-dependencies", false,
       [&](const std::string&) { build.goal = Dependencies, build.dependencies.emplace_back("-MM"); }},
      {"MD generate-dependencies-with-compile", false, pass(build.dependencies, "-MD")},
      {"MMD generate-nonsystem-dependencies-with-compile", false, pass(build.dependencies, "-MMD")},
      {"MP generate-dependency-targets", false, pass(build.dependencies, "-MP")},
      {"MF dependency-output", true, pass(build.dependencies, "-MF")},
      {"MT dependency-target-name", true, pass(build.dependencies, "-MT")},
      {"o output-file", true, store(build.output)},
      {"x", true, store(build.language)},
      {"std", true, store(build.standard)},
      {"I include-path", true,
       [&](const std::string& text) {
         build.includes += std::filesystem::is_directory(text) ? Words{text} : commaSeparated(text);
       }},
      {"D define-macro", true, passEach(build.preprocessor, "-D")},
      {"U undefine-macro", true, passEach(build.preprocessor, "-U")},
      {"isystem system-include", true, passEach(build.preprocessor, "-isystem")},
      {"include pre-include", true, passEach(build.preprocessor, "-include")},
      // For libheddle's NVRTC. A header that the program has given does not hide a system's own.
      {"nvrtc-sources", true,
       [&](const std::string& folder) {
         build.preprocessor += {"-include", "detail/nvrtc.h", "-iquote",    folder,    "-iquote",
                                ".",        "-Xclang",        "-idirafter", "-Xclang", folder};
       }},
      {"nvrtc-folder", true,
       [&](const std::string& folder) { build.preprocessor.push_back("-fplugin-arg-heddle-nvrtc-folder=" + folder); }},
      {"nvrtc-all-device", false, pass(build.preprocessor, "-fplugin-arg-heddle-all-device")},
      {"w disable-warnings", false, pass(build.preprocessor, "-w")},
      {"L library-path", true, passEach(build.linker, "-L")},
      {"l library", true,
       [&](const std::string& names) {
         for (const std::string& name : listed(names)) {
           if (!isNvidias(name)) build.linker.push_back("-l" + name);
         }
       }},
      {"O optimize", true, [&](const std::string& level) { build.host.push_back("-O" + level); }},
      {"g debug", false, pass(build.host, "-g")},
      {"pg profile", false, pass(build.host, "-pg")},
      {"noeh no-exceptions", false, pass(build.preprocessor, "-fno-exceptions")},
      {"Wno-deprecated-declarations", false, pass(build.preprocessor, "-Wno-deprecated-declarations")},
      {"ftemplate-depth", true,
       [&](const std::string& depth) { build.preprocessor.push_back("-ftemplate-depth=" + depth); }},
      {"ftz", true, [&](const std::string& value) { build.flushToZero = value != "false"; }},
      {"G device-debug", false, set(build.debugDevice)},
      {"arch gpu-architecture gencode generate-code", true,
       [&](const std::string& text) { noteArchitecture(build, text); }},
      {"Xcompiler compiler-options", true,
       [&](const std::string& text) {
         for (const std::string& flag : text.find("-Wl,") != std::string::npos ? splitWords(text) : listed(text))
           addHostFlag(build, flag);
       }},
      {"Xlinker linker-options", true,
       [&](const std::string& text) {
         for (const std::string& flag : listed(text)) build.linker += {"-Xlinker", flag};
       }},
      {"rdc relocatable-device-code", true, set(build.relocatable)},
      {"fmad", true, [&](const std::string& value) { build.unfused = value == "false"; }},
      {"use_fast_math", false, set(build.fastMath)},
      {"default-stream", true,
       [&](const std::string& value) {
         if (value == "per-thread") build.preprocessor.emplace_back("-DCUDA_API_PER_THREAD_DEFAULT_STREAM=1");
       }},
      {"optf options-file", true,
       [&, opened = 0](const std::string& path) mutable {
         if (++opened > 1000) throw BadInput(fmt::format("the options file '{}' seems to name itself", path));
         const Words more = splitWords(readFile(path));
         rest.insert(rest.end(), more.rbegin(), more.rend());
       }},
      {"v verbose", false, set(build.verbose)},
      {"run", false, set(build.run)},
      {"run-args", true, [&](const std::string& text) { build.runArguments += commaSeparated(text); }},
      {"dryrun", false, set(build.dryRun)},
      {"ptx", false, image(".ptx")},
      {"cubin", false, image(".cubin")},
      {"fatbin", false, image(".fatbin")},
      {"ltoir", false, image(".ltoir")},
      {"optix-ir cuda", false, refuse("heddle cc makes neither OptiX IR nor nvcc's own intermediate files")},
      {"clean clean-targets", false,
       refuse("heddle cc has no --clean-targets, because it keeps no intermediate files")},
      {"r relocatable-link", false, refuse("heddle cc has no --relocatable-link; use -lib")},
      // For an editor; see editor.cfg.
      {"config", true, ignore},
      // Division and square roots are exact, which is within the error of the approximate ones.
      {"prec-div prec-sqrt", true, ignore},
      // These tune the GPU's code, nvcc's own steps or its messages, and change no result that heddle models.
      {"code gpu-code Xptxas ptxas-options Xcudafe Xnvlink nvlink-options Xfatbin Xcicc Xarchive archive-options ccbin "
       "compiler-bindir maxrregcount t threads cudart cudadevrt Werror diag-suppress diag-error diag-warn keep-dir m "
       "machine dopt split-compile split-compile-extended default-stream-launch compress-mode "
       "static-global-template-stub device-entity-has-hidden-visibility ldir libdevice-directory target-dir "
       "target-directory opt-info optimization-info Ofc Ofast-compile ftemplate-backtrace-limit fdevice-time-trace "
       "time "
       "idp input-drive-prefix ddp dependency-drive-prefix dp drive-prefix e entries qpp-config hls host-linker-script "
       "brief-diag brief-diagnostics jtd jump-table-density device-stack-protector frandom-seed sanitize",
       true, ignore},
      {"lineinfo generate-line-info m64 extended-lambda expt-extended-lambda expt-relaxed-constexpr keep save-temps "
       "res-usage resource-usage restrict dlto dlink-time-opt lto gen-opt-lto link Wno-deprecated-gpu-targets Wreorder "
       "Wext-lambda-captures-this Wdefault-stream-launch Wmissing-launch-bounds forward-unknown-to-host-compiler "
       "forward-unknown-to-host-linker forward-unknown-opts allow-unsupported-compiler extra-device-vectorization "
       "src-in-ptx source-in-ptx err-no display-error-number no-err-no no-display-error-number objtemp "
       "objdir-as-tempdir use-local-env force-cl-env-setup nohdinitlist no-host-device-initializer-list "
       "nohdmoveforward "
       "no-host-device-move-forward noprof dont-use-profile fdevice-syntax-only no-align-double nodlink no-device-link "
       "keep-device-functions ewp extensible-whole-program no-compress astoolspatch compile-as-tools-patch aug-hls "
       "augment-host-linker-script reloc-ptx relocatable-ptx jobserver",
       false, ignore},
  };
}

}  // namespace

Build parseNvccFlags(Words words) {
  Build build;
  const auto from = [](const char* variable) {
    return std::getenv(variable) != nullptr ? splitWords(std::getenv(variable)) : Words{};
  };
  build.words = words;
  words = from("NVCC_PREPEND_FLAGS") + words + from("NVCC_APPEND_FLAGS");
  std::ranges::reverse(words);
  const std::vector<Flag> flags = flagsOf(build, words);
  const auto take = [&] {
    std::string word = std::move(words.back());
    words.pop_back();
    return word;
  };
  const auto find = [&](const std::string& name) {
    return std::ranges::find_if(flags, [&](const Flag& flag) { return among(flag.names, name); });
  };
  while (!words.empty()) {
    const std::string word = take();
    if (word == "--") continue;  // an editor reads no further
    if (!word.starts_with('-') || word.size() < 2) {
      if (word.starts_with('@')) {
        find("optf")->act(word.substr(1));
      } else {
        // A library keeps its place among the linker's flags, which may be about it.
        (isLibrary(word) ? build.linker : build.inputs).push_back(word);
      }
      continue;
    }
    const std::size_t start = word.starts_with("--") ? 2 : 1;
    const std::size_t equals = word.find('=');
    if (const auto flag = find(word.substr(start, equals - start)); flag != flags.end() && word != "-Werror=") {
      if (flag->takesValue && equals == std::string::npos && words.empty())
        throw BadInput(fmt::format("{} needs a value", word));
      flag->act(equals != std::string::npos ? word.substr(equals + 1) : flag->takesValue ? take() : "");
    } else if (word.starts_with("-isystem")) {
      find("isystem")->act(word.substr(8));
    } else if (start == 1 && among("I D U L l O o t", word.substr(1, 1))) {
      find(word.substr(1, 1))->act(word.substr(2));
    } else if (start == 1 && (among("f W m g", word.substr(1, 1)) ||
                              among("-pthread -rdynamic -pedantic -pipe -no-pie -pie", word))) {
      addHostFlag(build, word);
    } else {
      throw BadInput(fmt::format("heddle cc has no option '{}'", word));
    }
  }
  build.isPortable = build.architecture != 0 && !build.isSpecific;
  if (build.architecture == 0) build.architecture = 90;
  return build;
}

}  // namespace heddle
