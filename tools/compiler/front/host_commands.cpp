// The commands that a build system has made for the host's compiler, with heddle's checks put in.
#include <fmt/format.h>

#include <algorithm>
#include <regex>

#include "base/installation.h"
#include "base/text.h"
#include "front/compile.h"

namespace heddle {

bool compileChecked(const Words& command) {
  // These need the runtimes or the file formats of the compiler that was asked for.
  static const std::regex own(
      R"(-f(openmp|openacc|sanitize=.*|profile-.*|test-coverage|modules.*)|--coverage|-Winvalid-pch)");
  const auto flags = std::ranges::find_if(command, [](const std::string& word) { return word.starts_with('-'); });
  const auto special =
      std::find_if(flags, command.end(), [](const std::string& word) { return std::regex_match(word, own); });
  Words checked{toolOfLlvm("clang")};
  checked.insert(checked.end(), flags, command.end());
  checked += {"-w",
              "-Wno-everything",
              "-Qunused-arguments",
              "-fno-lto",
              "-fPIC",
              "-fno-omit-frame-pointer",
              "-Xclang",
              "-fexperimental-assignment-tracking=disabled",
              "-fpass-plugin=" + privateFile("host-pass.so").string(),
              "-gdwarf-4"};
  const auto output = std::ranges::find(command, "-o");
  const auto source = std::find_if(command.rbegin(), command.rend(), isSource);
  if (command.end() - output > 1 && source != command.rend()) Recipe{true, *source, output[1], command}.handToPass();
  Scratch scratch;
  const std::string errors = scratch.file(".txt");
  if (special == command.end() && await(spawn(checked, errors)) == 0) return true;
  if (await(spawn(command)) != 0) return false;
  const std::string why = special != command.end() ? "it is built with " + *special + "\n"
                                                   : "clang cannot compile it:\n" + readFile(errors);
  printToStderr(fmt::format("heddle: warning: the accesses of '{}' are not checked, because {}", command.back(), why));
  return true;
}

bool linkChecked(Words command) {
  const Recipe recipe{.isForHost = true, .words = command};
  const std::filesystem::path libraries = installation() / "lib";
  if (std::ranges::count(command, "-static") == 0)
    command += {"-Wl,--as-needed", (libraries / "libheddle.so").string(), "-Xlinker", "-rpath", "-Xlinker",
                libraries.string()};
  return linkWithStubs(std::move(command), recipe);
}

void replaceWithToolkit(const Words& command) {
  for (const char* name : {"CUDA_ROOT", "CUDA_HOME", "CUDA_PATH"}) setenv(name, privateFile("toolkit").c_str(), 1);
  putFirst("PATH", privateFile("toolkit/bin"));
  replaceWith(command);
}

}  // namespace heddle
