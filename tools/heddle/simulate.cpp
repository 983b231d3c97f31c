#include <fmt/format.h>
#include <unistd.h>

#include "base/command.h"
#include "base/inputs.h"
#include "base/refusal.h"
#include "base/words.h"
#include "front/compile.h"
#include "report/outputs.h"
#include "search/search.h"
#include "verbs.h"

namespace heddle {
namespace {

std::string pathToRun(const std::string& path) { return path.find('/') == std::string::npos ? "./" + path : path; }

bool isOurs(const std::string& path) {
  if (!std::filesystem::is_regular_file(path)) return false;
  const std::string contents = readFile(path);
  // All of its CUDA may be in one of its shared libraries.
  const auto loadsIt = [&] {
    return await(spawn({"sh", "-c", R"(ldd -- "$0" 2>&1 | grep -q 'libheddle\.so')", pathToRun(path)})) == 0;
  };
  return contents.starts_with("\177ELF") &&
         (contents.find(std::string_view("libheddle.so\0", 13)) != std::string::npos || loadsIt());
}

// The words that start a program or a command which is built already.
Words commandFor(const std::string& given) {
  if (isOurs(given)) return {pathToRun(given)};
  const bool isOnPath = given.find('/') == std::string::npos && !findProgram(given).empty();
  if (!isOnPath) readFile(given);  // throws, naming the cause
  if (!isOnPath && access(given.c_str(), X_OK) != 0)
    throw BadInput(fmt::format("'{}' was not built by heddle cc, and is no command", given));
  return {privateFile(kLauncher), isOnPath ? given : pathToRun(given)};
}

// All that follows a command is its own, unless a -- says where that begins. The command may come after the -- too.
Words withArgumentsApart(Verb verb, Words words) {
  Options options{.verb = verb};
  try {
    parseOptions(options, words);
  } catch (const BadInput&) {  // NOLINT(bugprone-empty-catch): it may be about the command's own options
  }
  const auto dashes = std::ranges::find(words, "--");
  if (options.operands.empty() && !options.arguments.empty()) std::iter_swap(dashes, dashes + 1);
  if (dashes != words.end() || options.operands.empty() || verb == kFix) return words;
  const std::string& first = options.operands.front();
  const auto command = std::ranges::find(words, first);
  if (words.end() - command > 1 && !first.starts_with('-') && !isSource(first) && !isOurs(first))
    words.insert(command + 1, "--");
  return words;
}

int start(const Options& options, const Words& words, const ReportFiles& files) {
  if (options.operands.size() != 1) throw BadInput("name one COMMAND or FILE.cu; its own arguments go after --");
  // Bad input is refused before any time goes into compiling.
  if (!options.replay.empty()) decodeToken(options.replay);
  if (options.strategy != kExhaustive) samplingStrategy(options.strategy);

  const std::string& given = options.operands.front();
  if (!isSource(given) && !(options.includes.empty() && options.macros.empty() && options.compiler.empty()))
    throw BadInput(fmt::format("-I, -D and --nvcc-flags are for a FILE.cu, and '{}' is built already", given));
  std::optional<Scratch> scratch;
  Words program = isSource(given) ? Words{scratch.emplace().file("program")} : commandFor(given);
  if (options.gdb && program.size() > 1) throw BadInput("--gdb needs a program that heddle cc built, or a FILE.cu");
  if (scratch && !compile(buildOf(options, program.front()))) {
    files.writeRefusal(fmt::format("'{}' does not compile", given));
    return kExitRefused;
  }
  // The host's compiler may have linked it, and left no word of where libheddle is.
  if (!scratch && program.size() == 1) putFirst("LD_LIBRARY_PATH", privateFile("libraries"));
  announce(options.verb, given, words);
  program += options.arguments;
  if (options.gdb) {
    program = Words{"gdb",   "-q", "-ex", "run", "-ex", "source " + (installation() / "lib/heddle/stop.gdb").string(),
                    "--args"} +
              program;
  }
  if (!scratch) replaceWith(program);
  return runInForeground(program);
}

}  // namespace

Build buildOf(const Options& options, const std::string& program) {
  Words flags{options.operands.front(), "-o", program};
  for (const std::string& folder : options.includes) flags += {"-I", folder};
  for (const std::string& macro : options.macros) flags.push_back("-D" + macro);
  if (options.gdb) flags.emplace_back("-G");
  Build build = parseNvccFlags(flags + splitWords(options.compiler));
  if (build.namedArchitectures.empty()) build.architecture = options.machine.gpu().architectureNumber;
  if (build.goal != Build::Goal::Program || build.output != program)
    throw BadInput("--nvcc-flags cannot change what is built, or where");
  return build;
}

void announce(Verb verb, const std::string& given, const Words& words) {
  std::string command = fmt::format("{} {}", static_cast<int>(verb), quoteWord(given));
  for (auto word = words.begin(); word != words.end() && *word != "--"; ++word) command += " " + quoteWord(*word);
  setenv(kCommandVariable, command.c_str(), 1);
  if (verb != kRun) setenv(kBindingVariable, std::string(kBindingValue).c_str(), 0);
}

int simulate(Verb verb, const Words& given) {
  const Words words = withArgumentsApart(verb, given);
  Options options{.verb = verb};
  std::string complaint;
  try {
    parseOptions(options, words);
  } catch (const BadInput& error) {
    complaint = error.what();
  }
  if (!options.help.empty()) return fmt::print("{}", options.help), 0;
  // From here on, whatever happens, no earlier report is left to pass for this one.
  const ReportFiles files(options.outputs, options.operands + options.inputs() + options.arguments);
  try {
    if (!complaint.empty()) throw BadInput(complaint);
    requirePlaces(Domain(options.varied), options.arguments);
    files.writeRefusal(kNotFinished);
    return verb == kFix ? mend(options, words, files) : start(options, words, files);
  } catch (const BadInput& error) {
    return files.deliverRefusal(error.what());
  }
}

}  // namespace heddle
