#include "explore/session.h"

#include <fmt/format.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <iostream>

#include "explore/worker_pool.h"
#include "report/refusal.h"
#include "runtime/device.h"

namespace heddle {
namespace {

[[noreturn]] void leave(int status) {
  for (;;) syscall(SYS_exit_group, status);
}

void flushOutput() {
  std::cout.flush();
  std::fflush(nullptr);
}

Progress progressOnTerminal(Tally& tally) {
  if (isatty(STDERR_FILENO) == 0) return {};
  return [&tally, shown = std::chrono::steady_clock::time_point()](std::uint64_t done, std::uint64_t budget) mutable {
    const auto now = std::chrono::steady_clock::now();
    if (now - shown < std::chrono::milliseconds(100)) return;
    shown = now;
    printToStderr(fmt::format("\r{} of {} schedules, {} findings\x1b[K", done, budget, tally.soFar().findings.size()));
  };
}

}  // namespace

void refuse(const std::string& reason) { Session::instance().stop(reason); }

Session& Session::instance() {
  static Session& session = *new Session;
  return session;
}

void Session::readCommand() {
  // The verb, the program as the user named it, and the options.
  const char* command = std::getenv(kCommandVariable);
  const std::vector<std::string> words = splitWords(command != nullptr ? command : "");
  unsetenv(kCommandVariable);
  if (const char* binding = std::getenv(kBindingVariable); binding != nullptr && binding == kBindingValue)
    unsetenv(kBindingVariable);
  if (words.size() >= 2) {
    options = parseOptions(static_cast<Verb>(words[0][0] - '0'), {words.begin() + 2, words.end()});
    presentation.program = quoteWord(words[1]);
  } else if (std::getenv(kOptionsVariable) != nullptr) {
    options = parseOptions(Verb::Run, {});
    if (!options.programs.empty())
      throw BadInput(fmt::format("{} holds '{}', which is no option", kOptionsVariable, options.programs.front()));
    if (options.gdb) throw BadInput("--gdb works only on the command line of heddle run");
  }
  presentation.colour = stderrWantsColour();
  presentation.strict = options.strict;
  prepareOutputs(options.outputs);
  for (const std::string& path : options.suppressions) suppressions.read(path);
  if (options.replay.empty()) return;
  token_ = decodeToken(options.replay);
  if (options.warpsGiven && options.plan.lockstep != token_->plan.lockstep)
    throw BadInput("--warps disagrees with the replay token, which fixes it");
  // A test's token is checked when that test runs.
  const bool forTest = token_->identity.input >= kFirstTestInput && options.verb == Verb::Run;
  requireIdentity(*token_, {identity.program, forTest ? token_->identity.input : identity.input});
  if (forTest) testToken = std::exchange(token_, std::nullopt);
}

void Session::start() {
  process_ = getpid();
  try {
    readCommand();
  } catch (const BadInput& error) {
    printToStderr(fmt::format("heddle: {}\n", printable(error.what())));
    leave(kExitRefused);
  }
  Device::instance();
  if (options.gdb) mirrorForDebugger();
  tally_.emplace(identity, suppressions, options.strict);
  Request request{.plan = token_ ? token_->plan : options.plan,
                  .advise = options.advise,
                  .timelines = !options.outputs.html.empty()};
  if (options.verb != Verb::Run) {
    if (setjmp(orders_.start) == 0) search();  // NOLINT(cert-err52-cpp)
    process_ = getpid();
    request = orders_.request;
  } else if (options.seed) {
    request.plan.kind = Plan::Kind::Random;
    request.plan.seed = *options.seed;
  }
  beginRun(request);
  installCrashHandlers();
  on_exit(
      [](int own, void*) {
        const std::optional<int> status = instance().finish(own & 255, true);
        if (status) leave(*status);
      },
      nullptr);
}

void Session::search() {
  Report report;
  try {
    ForkRunner forks(options.timeLimit, orders_);
    WorkerPool pool(options.jobs, forks);
    Runner& runner = options.jobs > 1 ? static_cast<Runner&>(pool) : forks;
    report = token_ ? shrink(*token_, runner, *tally_, !options.outputs.html.empty())
                    : explore({options, runner, *tally_, progressOnTerminal(*tally_)});
  } catch (const BadInput& error) {
    report = tally_->finish();
    report.refusal = error.what();
  }
  if (isatty(STDERR_FILENO) != 0) printToStderr("\r\x1b[K");
  Report shown = report;
  if (token_) std::erase_if(shown.findings, [&](const Finding& finding) { return finding.replay != report.shrunk; });
  leave(conclude(report, toText(shown, presentation)));
}

void Session::beginRun(const Request& request) {
  auto run = std::make_unique<Run>(request, Device::instance().atlas);
  watchOver(*run, token_);
  if (orders_.resultFile < 0 && !underTests_) run->afterWork = [this] { showNewFindings(); };
  run->onDeadEnd = [this] {
    if (underTests_) return;
    deadEnd_ = true;
    stop("");
  };
  Device::instance().follow(*run);
  run_ = std::move(run);
}

// Applies the options that hold for every run in this process.
void Session::watchOver(Run& run, const std::optional<Token>& token) const {
  run.acceptsByLine = suppressions.namesLines();
  if (!options.gdb) return;
  run.observer = [goal = token ? token->goal : std::nullopt](const Finding& finding) {
    std::vector<Finding> findings{finding};
    instance().tally_->sift(findings);
    if (findings.empty() || (goal ? finding.kind != *goal : finding.severity != Severity::Error)) return;
    if (finding.kind == Kind::UninitializedRead)
      findings.front().notes.emplace_back(
          "if a later write turns out to race with this read, the race alone is reported");
    printToStderr(toText(findings.front(), instance().presentation));
    std::raise(SIGTRAP);
  };
}

void Session::showNewFindings() {
  const std::vector<Finding>& all = run_->log.findings();
  if (looked_ == all.size()) return;
  Tally fresh(identity, suppressions, false);
  fresh.add({.findings = {all.begin() + static_cast<std::ptrdiff_t>(std::exchange(looked_, all.size())), all.end()}},
            run_->plan, 0, false);
  for (const Finding& finding : fresh.finish().findings) {
    if (shown_.size() < kMostFindingsShown &&
        shown_.insert(identityOf(finding) + std::string(name(finding.severity))).second) {
      printToStderr(toText(finding, presentation));
    }
  }
}

int Session::conclude(const Report& report, const std::string& text) {
  printToStderr(text);
  try {
    writeOutputs(report, options.outputs, presentation);
  } catch (const BadInput& error) {
    printToStderr(fmt::format("heddle: {}\n", printable(error.what())));
    return kExitRefused;
  }
  return !report.refusal.empty() ? kExitRefused : fails(report, options.strict) ? kExitFindings : 0;
}

std::optional<int> Session::finish(int status, bool mayRunWork, const std::string& refusal) {
  if (getpid() != process_ || finished_ || !run_) return std::nullopt;  // the program's own forks write no report
  Device& device = Device::instance();
  if (mayRunWork) device.drain();
  finished_ = true;
  device.initialisation.conclude();
  device.flushOutput();
  flushOutput();
  // A token that was given for a bad exit repeats that finding too.
  if (status != 0 && options.verb == Verb::Run && token_ && token_->goal == Kind::ExitStatus)
    run_->log.add({Kind::ExitStatus}, [&] { return exitFinding(status); });
  RunResult result = run_->conclude();
  result.refusal = refusal;
  if (testToken && !testTokenUsed && refusal.empty())
    result.refusal = "the replay token is for a test that did not run";
  if (orders_.resultFile >= 0) {
    result.exit = deadEnd_ ? kExitFindings : 0;
    sendResult(result, orders_.resultFile);
    return std::nullopt;
  }
  showNewFindings();
  tally_->add(std::move(result), run_->plan, 0, false);
  Report report = tally_->finish();
  report.schedules = 1;
  const int verdict = conclude(report, summaryText(report, presentation));
  return verdict != 0 ? std::optional(verdict) : std::nullopt;
}

void Session::stop(const std::string& refusal) {
  if (!run_ || finished_ || getpid() != process_)
    printToStderr(refusal.empty() ? "" : fmt::format("heddle: {}\n", printable(refusal)));
  leave(finish(0, false, refusal).value_or(refusal.empty() ? kExitFindings : kExitRefused));
}

void Session::lendToTests() {
  underTests_ = options.verb == Verb::Run;
  if (underTests_) run_->afterWork = {};
}

Report Session::takeFindings() {
  if (!underTests_) return {};
  Device& device = Device::instance();
  device.drain();
  device.recover();
  RunResult result = run_->conclude();
  Tally own(identity, suppressions, options.strict);
  own.add(result, run_->plan, 0, false);
  tally_->add(std::move(result), run_->plan, 0, false);
  run_->log = {};
  run_->connect();
  return own.finish();
}

}  // namespace heddle

// A program that leaves by these skips the exit handlers, and must still get its report.
extern "C" void _exit(int status) {
  heddle::leave(heddle::Session::instance().finish(status & 255, true).value_or(status));
}
extern "C" void _Exit(int status) noexcept { _exit(status); }
