#include "nvcc/flags.h"

#include <fmt/format.h>

#include <algorithm>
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

// The newest that is named, up to the simulated device's own.
void noteArchitecture(Build& build, const std::string& text) {
  const std::size_t digits = text.find_first_of("0123456789");
  const unsigned named = digits == std::string::npos ? 90 : std::strtoul(text.c_str() + digits, nullptr, 10);
  build.architecture = std::max(build.architecture, named >= 90 ? 90 : named == 88 ? 87 : std::max(named, 50U));
}

void addLibrary(Build& build, const std::string& name) {
  if (among("cudart cudart_static cuda cudadevrt nvToolsExt culibos", name)) return;
  for (const char* vendor :
       {"cublas", "cufft", "curand", "cusparse", "cusolver", "cudnn", "nccl", "nvrtc", "npp", "cutensor", "nvjpeg"}) {
    if (name.starts_with(vendor))
      throw BadInput(fmt::format("cannot simulate the vendor library {}, which -l{} asks for", vendor, name));
  }
  build.linker.push_back("-l" + name);
}

bool isLibrary(const std::string& path) {
  return path.ends_with(".a") || path.ends_with(".so") || path.find(".so.") != std::string::npos;
}

void addHostFlag(Build& build, const std::string& flag) {
  // Clang's warnings are not those that the build was tuned to, and its objects are not GCC's to optimise.
  if (flag.starts_with("-Werror") || flag.starts_with("-flto")) return;
  const bool preprocesses = flag.starts_with("-D") || flag.starts_with("-I") || flag.starts_with("-U");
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
  const auto ignore = [](const std::string&) {};
  return {
      {"c compile", false, goal(Objects)},
      {"dc device-c", false, [&](const std::string&) { build.goal = Objects, build.relocatable = true; }},
      {"dlink device-link", false, goal(DeviceLink)},
      {"shared", false, goal(SharedLibrary)},
      {"lib", false, goal(Archive)},
      {"E preprocess", false, goal(Preprocessed)},
      {"V version", false, goal(Version)},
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
      {"I include-path", true, pass(build.preprocessor, "-I")},
      {"D define-macro", true, pass(build.preprocessor, "-D")},
      {"U undefine-macro", true, pass(build.preprocessor, "-U")},
      {"isystem system-include", true, pass(build.preprocessor, "-isystem")},
      {"include pre-include", true, pass(build.preprocessor, "-include")},
      {"w disable-warnings", false, pass(build.preprocessor, "-w")},
      {"L library-path", true, pass(build.linker, "-L")},
      {"l library", true,
       [&](const std::string& names) {
         for (const std::string& name : listed(names)) addLibrary(build, name);
       }},
      {"O optimize", true, [&](const std::string& level) { build.host.push_back("-O" + level); }},
      {"g debug", false, pass(build.host, "-g")},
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
      {"ptx cubin fatbin optix-ir", false,
       [](const std::string&) {
         throw BadInput("heddle cc makes no PTX, cubin or fatbin, because it cannot simulate the driver API");
       }},
      // These tune the GPU's code or nvcc's messages, and change no result that heddle models.
      {"code gpu-code Xptxas ptxas-options Xcudafe Xnvlink Xfatbin ccbin compiler-bindir maxrregcount t threads cudart "
       "ftz prec-div prec-sqrt Werror diag-suppress "
       "keep-dir machine dopt split-compile default-stream-launch compress-mode static-global-template-stub",
       true, ignore},
      {"lineinfo generate-line-info m64 extended-lambda expt-extended-lambda expt-relaxed-constexpr keep res-usage "
       "resource-usage restrict dlto link "
       "Wno-deprecated-gpu-targets Wno-deprecated-declarations Wreorder Wext-lambda-captures-this "
       "forward-unknown-to-host-compiler forward-unknown-to-host-linker "
       "allow-unsupported-compiler extra-device-vectorization src-in-ptx display-error-number",
       false, ignore},
  };
}

}  // namespace

Build parseNvccFlags(Words words) {
  Build build;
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
    } else if (start == 1 && among("I D U L l O o", word.substr(1, 1))) {
      find(word.substr(1, 1))->act(word.substr(2));
    } else if (start == 1 && (among("f W m g", word.substr(1, 1)) || word == "-pthread" || word == "-rdynamic")) {
      addHostFlag(build, word);
    } else {
      throw BadInput(fmt::format("heddle cc has no option '{}'", word));
    }
  }
  if (build.architecture == 0) build.architecture = 90;
  return build;
}

}  // namespace heddle
