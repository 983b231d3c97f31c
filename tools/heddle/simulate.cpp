#include <fmt/format.h>

#include <csignal>

#include "base/command.h"
#include "base/refusal.h"
#include "base/words.h"
#include "front/compile.h"
#include "report/outputs.h"
#include "search/search.h"
#include "verbs.h"

namespace heddle {
namespace {

volatile pid_t child = 0;

int runInForeground(const Words& command) {
  child = spawn(command);
  struct sigaction action{};
  action.sa_flags = SA_SIGINFO;
  // What the terminal sends has reached the child too.
  action.sa_sigaction = [](int signal, siginfo_t* details, void*) {
    if (details->si_code != SI_KERNEL || signal == SIGHUP) kill(child, signal);
  };
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) sigaction(signal, &action, nullptr);
  return await(child);
}

int start(const Options& options, const Words& words, const ReportFiles& files) {
  if (options.operands.size() != 1) throw BadInput("name one PROGRAM or FILE.cu; its own arguments go after --");
  // Bad input is refused before any time goes into compiling.
  if (!options.replay.empty()) decodeToken(options.replay);
  if (options.strategy != kExhaustive) samplingStrategy(options.strategy);

  const std::string& given = options.operands.front();
  if (!isSource(given) && !(options.includes.empty() && options.macros.empty() && options.compiler.empty()))
    throw BadInput(fmt::format("-I, -D and --nvcc-flags are for a FILE.cu, and '{}' is built already", given));
  std::optional<Scratch> scratch;
  Words program{isSource(given) ? scratch.emplace().file("program") : requireOurs(given)};
  if (scratch && !compile(buildOf(options, program.front()))) {
    files.writeRefusal(fmt::format("'{}' does not compile", given));
    return kExitRefused;
  }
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

std::string requireOurs(const std::string& path) {
  const std::string contents = readFile(path);
  std::string program = path.find('/') == std::string::npos ? "./" + path : path;
  // All of its CUDA may be in one of its shared libraries.
  const auto loadsIt = [&] {
    return await(spawn({"sh", "-c", R"(ldd -- "$0" 2>&1 | grep -q 'libheddle\.so')", program})) == 0;
  };
  if (!contents.starts_with("\177ELF") ||
      (contents.find(std::string_view("libheddle.so\0", 13)) == std::string::npos && !loadsIt())) {
    throw BadInput(fmt::format("'{}' was not built by heddle cc, so heddle cannot check it", path));
  }
  return program;
}

int simulate(Verb verb, const Words& words) {
  Options options{.verb = verb};
  std::string complaint;
  try {
    parseOptions(options, words);
  } catch (const BadInput& error) {
    complaint = error.what();
  }
  if (!options.help.empty()) return fmt::print("{}", options.help), 0;
  // From here on, whatever happens, no earlier report is left to pass for this one.
  const ReportFiles files(options.outputs, options.operands + options.suppressions + options.arguments);
  try {
    if (!complaint.empty()) throw BadInput(complaint);
    files.writeRefusal(kNotFinished);
    return verb == kFix ? mend(options, words, files) : start(options, words, files);
  } catch (const BadInput& error) {
    return files.deliverRefusal(error.what());
  }
}

}  // namespace heddle
