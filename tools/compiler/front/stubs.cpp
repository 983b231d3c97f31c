#include <fmt/format.h>

#include <fstream>
#include <regex>
#include <set>

#include "base/command.h"
#include "base/installation.h"
#include "base/text.h"
#include "base/words.h"
#include "front/compile.h"

namespace heddle {
namespace {

// As C source, which is empty if the linker's messages miss no such function.
std::string stubsFor(const std::string& messages) {
  static const std::regex missing(
      "undefined (?:symbol: |reference: |reference to `)"
      "((?:cu(?:blas|dnn|fft|rand|solver|sparse|tensor|pti|[A-Z])|nccl|npp|nv(?:rtc|jpeg|ml|JitLink))\\w*)['\n]");
  std::set<std::string> names;
  for (std::sregex_iterator match(messages.begin(), messages.end(), missing); match != std::sregex_iterator(); ++match)
    names.insert((*match)[1]);
  std::string text = names.empty() ? "" : "void __heddle_sim_refuse_call(const char*);\n";
  for (const std::string& name : names)
    text += fmt::format("void {0}(void) {{ __heddle_sim_refuse_call(\"{0}\"); }}\n", name);
  return text;
}

bool linkMending(Words command, Scratch& scratch) {
  const std::string errors = scratch.file(".txt");
  const bool succeeded = await(spawn(command, errors)) == 0;
  const std::string messages = readFile(errors);
  if (succeeded) return printToStderr(messages), true;
  // A .cu file's OpenMP is clang's, where the build has named GCC's library. LLVM's serves both, so it goes first.
  const std::filesystem::path openMp = std::filesystem::path(toolOfLlvm("../lib/libomp.so")).lexically_normal();
  if (messages.find("__kmpc_") != std::string::npos && std::ranges::count(command, openMp.string()) == 0) {
    const Words first{"-Wl,--push-state,--no-as-needed",
                      openMp,
                      "-Wl,--pop-state",
                      "-Xlinker",
                      "-rpath",
                      "-Xlinker",
                      openMp.parent_path()};
    const auto isGnus = [](const std::string& word) { return word == "-lgomp" || word.ends_with("/libgomp.so"); };
    command.insert(std::ranges::find_if(command, isGnus), first.begin(), first.end());
    return linkMending(std::move(command), scratch);
  }
  const std::string stubs = stubsFor(messages);
  if (stubs.empty()) return printToStderr(messages), false;
  const std::string source = scratch.file(".c");
  std::ofstream(source) << stubs;
  return await(spawn(command += {"-x", "c", source, "-x", "none", (installation() / "lib/libheddle.so").string()})) ==
         0;
}

}  // namespace

bool linkWithStubs(Words command, const Recipe& recipe) {
  Scratch scratch;
  const std::string note = scratch.file(".s");
  std::ofstream(note) << recipe.asAssembly() << ".section .note.GNU-stack,\"\",%progbits\n";
  return linkMending(command += {"-x", "none", note}, scratch);
}

}  // namespace heddle
