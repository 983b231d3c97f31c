// The heddle command. run, explore and shrink only start the program: libheddle, inside it, does the work.
#include <fmt/format.h>
#include <unistd.h>

#include <csignal>

#include "explore/options.h"
#include "explore/token.h"
#include "heddle/compile.h"
#include "report/merge.h"
#include "report/refusal.h"

namespace heddle {
namespace {

constexpr std::string_view kUsage = R"(heddle runs CUDA on a CPU, and finds its races, hangs and memory errors.

  heddle cc [nvcc's flags] FILE... [-o OUT]                  compile and link, as nvcc does
  heddle run     [OPTION...] PROGRAM|FILE.cu [-- ARG...]     one schedule
  heddle explore [OPTION...] PROGRAM|FILE.cu [-- ARG...]     many schedules
  heddle shrink  --replay TOKEN PROGRAM|FILE.cu [-- ARG...]  the simplest schedule that still fails
  heddle merge   [OPTION...] REPORT.json...                  one report from those of several shards

`heddle run --help` lists the options. The exit status is 66 for an error finding, and 125 if heddle could not do its job.
)";

pid_t child = 0;

int runInForeground(const Words& command) {
  child = spawn(command);
  std::signal(SIGTERM, [](int signal) { kill(child, signal); });
  std::signal(SIGINT, [](int signal) { kill(child, signal); });
  return await(child);
}

std::string requireOurs(const std::string& path) {
  const std::string contents = readFile(path);
  if (!contents.starts_with("\177ELF") || contents.find(std::string_view("libheddle.so\0", 13)) == std::string::npos) {
    throw BadInput(fmt::format("'{}' was not built by heddle cc, so heddle cannot check it", path));
  }
  return path.find('/') == std::string::npos ? "./" + path : path;
}

int simulate(Verb verb, const Words& words) {
  Options options = parseOptions(verb, words);
  if (!options.help.empty()) return fmt::print("{}", options.help), 0;
  if (options.programs.size() != 1) throw BadInput("name one PROGRAM or FILE.cu; its own arguments go after --");
  // Bad input is refused before any time goes into compiling.
  prepareOutputs(options.outputs);
  if (!options.replay.empty()) decodeToken(options.replay);

  const std::string& given = options.programs.front();
  std::string command = fmt::format("{} {}", static_cast<int>(verb), quoteWord(given));
  for (auto word = words.begin(); word != words.end() && *word != "--"; ++word) command += " " + quoteWord(*word);
  std::optional<Scratch> scratch;
  Words program{isSource(given) ? scratch.emplace().file("program") : requireOurs(given)};
  if (scratch &&
      !compile({.inputs = {given}, .output = program.front(), .architecture = 90, .debugDevice = options.gdb}))
    return kExitRefused;
  setenv(kCommandVariable, command.c_str(), 1);
  if (verb != Verb::Run) setenv(kBindingVariable, std::string(kBindingValue).c_str(), 0);
  program += options.arguments;
  if (options.gdb)
    program = Words{"gdb",   "-q", "-ex", "run", "-ex", "source " + (installation() / "lib/heddle/stop.gdb").string(),
                    "--args"} +
              program;
  if (!scratch) replaceWith(program);
  return runInForeground(program);
}

int merge(const Words& words) {
  Words files;
  std::string help;
  Presentation presentation{.colour = stderrWantsColour(), .program = "PROGRAM"};
  Outputs outputs = parseMergeOptions(words, files, presentation.strict, help);
  if (!help.empty()) return fmt::print("{}", help), 0;
  if (files.empty()) throw BadInput("heddle merge needs at least one JSON report");
  prepareOutputs(outputs);
  Merger merger;
  for (const std::string& file : files) {
    const std::string text = readFile(file);
    try {
      merger.add(fromJson(text));
    } catch (const BadInput& error) {
      throw BadInput(fmt::format("cannot merge '{}': {}", file, error.what()));
    }
  }
  const Report report = merger.finish();
  printToStderr(toText(report, presentation));
  writeOutputs(report, outputs, presentation);
  return !report.refusal.empty() ? kExitRefused : fails(report, presentation.strict) ? kExitFindings : 0;
}

int dispatch(const std::string& verb, const Words& words) {
  if (verb == "run") return simulate(Verb::Run, words);
  if (verb == "explore") return simulate(Verb::Explore, words);
  if (verb == "shrink") return simulate(Verb::Shrink, words);
  if (verb == "merge") return merge(words);
  if (verb == "--version") return fmt::print("heddle {}\n", HEDDLE_VERSION), 0;
  if (verb == "--help" || verb == "-h" || verb == "help" || (verb == "cc" && words == Words{"--help"}))
    return fmt::print("{}", kUsage), 0;
  if (verb != "cc")
    throw BadInput(
        fmt::format("{}; see heddle --help", verb.empty() ? "a command is needed" : "'" + verb + "' is not a command"));
  const Build build = parseNvccFlags(words);
  if (!compile(build)) return kExitRefused;
  if (build.run) replaceWith({requireOurs(build.output.empty() ? "a.out" : build.output)});
  return 0;
}

}  // namespace
}  // namespace heddle

int main(int count, char** arguments) {
  try {
    // Under this name it is the compiler alone, for build systems that take one word.
    if (std::string_view(arguments[0]).ends_with("heddle-cc"))
      return heddle::dispatch("cc", {arguments + 1, arguments + count});
    return heddle::dispatch(count > 1 ? arguments[1] : "", {arguments + std::min(count, 2), arguments + count});
  } catch (const std::exception& error) {
    heddle::printToStderr(fmt::format("heddle: {}\n", heddle::printable(error.what())));
    return heddle::kExitRefused;
  }
}
