// The heddle command.
#include <fmt/format.h>

#include "base/refusal.h"
#include "front/compile.h"
#include "front/search_path.h"
#include "verbs.h"

namespace heddle {
namespace {

constexpr std::string_view kUsage = R"(heddle runs CUDA on a CPU, and finds its races, hangs and memory errors.

  heddle cc [nvcc's flags] FILE... [-o OUT]                  compile and link, as nvcc does
  heddle run     [OPTION...] COMMAND|FILE.cu [-- ARG...]     one schedule
  heddle explore [OPTION...] COMMAND|FILE.cu [-- ARG...]     many schedules
  heddle shrink  --replay TOKEN COMMAND|FILE.cu [-- ARG...]  the simplest schedule that still fails
  heddle fix     [OPTION...] PROGRAM|FILE.cu [-- ARG...]     the smallest patch that it can verify
  heddle merge   [OPTION...] REPORT.json...                  one report from those of several shards
  heddle explain [KIND]                                      an example of a kind of finding, and its fix

A COMMAND is a program that heddle cc built, or any other, such as python or ctest.
`heddle run --help` lists the options. The exit status is 66 for an error finding, and 125 if heddle could not do its job.
)";

int dispatch(const std::string& verb, const Words& words) {
  if (verb == "run") return simulate(kRun, words);
  if (verb == "explore") return simulate(kExplore, words);
  if (verb == "shrink") return simulate(kShrink, words);
  if (verb == "fix") return simulate(kFix, words);
  if (verb == "merge") return merge(words);
  if (verb == "explain") return explainKind(words);
  if (verb == "--version") return fmt::print("heddle {}\n", HEDDLE_VERSION), 0;
  if (verb == "--help" || verb == "-h" || verb == "help" || (verb == "cc" && words == Words{"--help"}))
    return fmt::print("{}", kUsage), 0;
  if (verb != "cc")
    throw BadInput(
        fmt::format("{}; see heddle --help", verb.empty() ? "a command is needed" : "'" + verb + "' is not a command"));
  // These are for the CMake toolchain.
  if (words == Words{"--print-cccl"}) return fmt::print("{}", findCccl().string()), 0;
  if (words.size() > 1 && words.front() == "--link-with")
    return linkChecked({words.begin() + 1, words.end()}) ? 0 : kExitRefused;
  if (words.size() > 1 && words.front() == "--compile-with")
    return compileChecked({words.begin() + 1, words.end()}) ? 0 : kExitRefused;
  if (words.size() > 1 && words.front() == "--with-toolkit") replaceWithToolkit({words.begin() + 1, words.end()});
  const Build build = parseNvccFlags(words);
  if (!compile(build)) return kExitRefused;
  if (build.run && !build.dryRun)
    replaceWith(Words{std::filesystem::path(".") / (build.output.empty() ? "a.out" : build.output)} +
                build.runArguments);
  return 0;
}

}  // namespace
}  // namespace heddle

int main(int count, char** arguments) {
  try {
    // Under these names it is the compiler alone, for build systems that take one word.
    if (const std::string_view name = arguments[0]; name.ends_with("heddle-cc") || name.ends_with("nvcc"))
      return heddle::dispatch("cc", {arguments + 1, arguments + count});
    return heddle::dispatch(count > 1 ? arguments[1] : "", {arguments + std::min(count, 2), arguments + count});
  } catch (const std::exception& error) {
    heddle::printRefusal(error.what());
    return heddle::kExitRefused;
  }
}
