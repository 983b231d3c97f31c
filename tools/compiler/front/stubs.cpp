#include <fmt/format.h>

#include <fstream>
#include <regex>
#include <set>

#include "base/command.h"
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

}  // namespace

bool linkWithStubs(Words command) {
  Scratch scratch;
  const std::string errors = scratch.file(".txt");
  const bool succeeded = await(spawn(command, errors)) == 0;
  const std::string stubs = succeeded ? "" : stubsFor(readFile(errors));
  if (stubs.empty()) return printToStderr(readFile(errors)), succeeded;
  const std::string source = scratch.file(".c");
  std::ofstream(source) << stubs;
  return await(spawn(command += {"-x", "c", source, "-x", "none", (installation() / "lib/libheddle.so").string()})) ==
         0;
}

}  // namespace heddle
