#include "process/supervisor.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>

#include "base/descriptors.h"
#include "base/refusal.h"
#include "process/progress.h"
#include "process/relatives.h"
#include "process/signals.h"
#include "process/worker_pool.h"
#include "search/search.h"

namespace heddle {
namespace {

constexpr std::array kPassedOn{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};
volatile pid_t supervised = 0;

void passOn(int signal, siginfo_t* details, void* /*context*/) {
  // What the terminal sends has reached the child too.
  if (supervised != 0 && (details->si_code != SI_KERNEL || signal == SIGHUP || signal == SIGALRM))
    kill(supervised, signal);
}

[[noreturn]] void dieOf(int signal) {
  const rlimit none{};
  setrlimit(RLIMIT_CORE, &none);  // the child's is the one to keep
  std::signal(signal, SIG_DFL);
  std::raise(signal);
  leave(128 + signal);
}

ProgressReport progressOnTerminal(Tally& tally) {
  if (isatty(STDERR_FILENO) == 0) return {};
  return [&tally, shown = std::chrono::steady_clock::time_point()](std::uint64_t done, std::uint64_t budget) mutable {
    const auto now = std::chrono::steady_clock::now();
    if (now - shown < std::chrono::milliseconds(100)) return;
    shown = now;
    printToStderr(fmt::format("\r{} of {} schedules, {} findings\x1b[K", done, budget, tally.soFar().findings.size()));
  };
}

unsigned columnsOfTerminal() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0 ? 0 : size.ws_col != 0 ? size.ws_col : 80;
}

// Shows the run's progress until it ends. Returns how it did, and whether that was for the time limit.
std::pair<Ending, bool> watch(pid_t child, Descendants& forks, Gauge& gauge, double timeLimit) {
  constexpr timespec kTick{0, 100'000'000};
  const BlockedSignal ended(SIGCHLD);
  const auto began = std::chrono::steady_clock::now();
  ProgressLine progress(gauge, columnsOfTerminal());
  bool isLate = false;
  int status = 0;
  for (bool isOver = false; !isLate;) {
    isOver = isOver || waitpid(child, &status, WNOHANG) != 0;
    if (isOver && (timeLimit <= 0 || WIFSIGNALED(status) || forks.haveEnded())) break;
    const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
    printToStderr(progress.at(seconds));
    isLate = timeLimit > 0 && seconds > timeLimit;
    isLate ? endFamily(getpid()) : void(ended.await(kTick));
  }
  gauge.rest();
  return {isLate ? -SIGKILL : endingOf(status), isLate};
}

}  // namespace

std::optional<int> reportRun(Invocation& invocation, const Journal& journal, Ending ending, bool isLate) {
  auto [result, rootIsOpen, shown, wasJoined] = journal.read();
  const bool ownRefusal = !result.refusal.empty();
  const std::optional<Token>& token = invocation.token;
  // A token that was given for a bad exit repeats that finding too.
  if (ending != 0 && !ownRefusal && !isLate && token && token->goal == Kind::ExitStatus)
    result.findings.push_back(exitFinding(ending));
  if (ending < 0 || rootIsOpen) result.unfinished = ending < 0 ? describeEnding(ending) : kLeftUnseen;
  const bool wasAsked = ending == -SIGINT || ending == -SIGTERM || ending == -SIGHUP;
  if (isLate || wasAsked) {
    const std::string where = whereItIs(journal.gauge());
    result.unfinished = fmt::format("the run was cut short{}, because {}", where.empty() ? "" : " in " + where,
                                    isLate ? "--time-limit ran out" : describeEnding(ending));
  }

  const bool onlyTestsFail = result.findings.empty();
  Tally tally = invocation.newTally();
  tally.soFar().story = std::move(result.story);
  tally.soFar().shrunk = std::move(result.shrunk);
  tally.soFar().preemptions = result.deviations.preemptions;
  tally.add(std::move(result), invocation.request().plan, 0, false);
  Report report = tally.finish();
  if (token) judgeReplay(*token, report, invocation.options.strict);
  passOutwards(report);
  const int verdict = invocation.files.deliver(report, invocation.presentation,
                                               toText(report, invocation.presentation, std::move(shown)));
  // A signal keeps its own status, unless there is more to say than that it came. One that was sent to stop the
  // program always does.
  if (isLate) return verdict;
  // Tests have a status of their own for that.
  if (onlyTestsFail && !journal.isForCommand() && verdict == kExitFindings && ending > 0) return std::nullopt;
  if (verdict == 0 || wasAsked || (ending < 0 && verdict == kExitRefused && !ownRefusal)) return std::nullopt;
  return verdict;
}

void superviseRun(Invocation& invocation, const Journal& journal) {
  Descendants descendants;
  sigset_t passed;
  sigset_t before;
  sigemptyset(&passed);
  for (const int signal : kPassedOn) sigaddset(&passed, signal);
  sigprocmask(SIG_BLOCK, &passed, &before);
  if (invocation.options.timeLimit > 0) adoptOrphans();
  const auto ownChildren = std::signal(SIGCHLD, SIG_DFL);
  const pid_t child = checked(fork(), "start the program");
  supervised = child;
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    descendants.join();
    std::signal(SIGCHLD, ownChildren);
    sigprocmask(SIG_SETMASK, &before, nullptr);
    return;
  }
  struct sigaction action{};
  action.sa_sigaction = passOn;
  action.sa_flags = SA_SIGINFO;
  for (const int signal : kPassedOn) sigaction(signal, &action, nullptr);
  std::signal(SIGPIPE, SIG_IGN);
  sigprocmask(SIG_SETMASK, &before, nullptr);

  const auto [ending, isLate] = watch(child, descendants, journal.gauge(), invocation.options.timeLimit);
  supervised = 0;
  if (ending >= 0) descendants.await();
  if (const std::optional<int> verdict = reportRun(invocation, journal, ending, isLate)) leave(*verdict);
  if (ending < 0) dieOf(-ending);
  leave(ending);
}

void superviseSearch(Invocation& invocation, ChildOrders& orders) {
  const Options& options = invocation.options;
  const std::optional<Token>& token = invocation.token;
  Tally tally = invocation.newTally();
  Report report;
  try {
    ForkRunner forks(options.timeLimit, orders);
    WorkerPool pool(options.jobs, forks);
    Runner& runner = options.jobs > 1 ? static_cast<Runner&>(pool) : forks;
    report = token ? shrink(*token, runner, tally, !options.outputs.html.empty())
                   : explore({options, runner, tally, progressOnTerminal(tally)});
  } catch (const BadInput& error) {
    report = tally.finish();
    report.refusal = error.what();
  }
  if (token) {
    judgeReplay(*token, report, options.strict);
  } else {
    const bool exhausted = !report.shares.empty() && report.shares.front().exhausted;
    report.shares = {invocation.share()};
    report.shares.front().exhausted = exhausted;
  }
  std::signal(SIGPIPE, SIG_IGN);
  if (isatty(STDERR_FILENO) != 0) printToStderr(kClearLine);
  passOutwards(report);
  Report shown = report;
  for (const Family& family : familiesOf(report.findings)) {
    if (token && std::ranges::count(family.all, report.shrunk, &Finding::replay) != 0)
      shown.findings.assign(family.all.begin(), family.all.end());
  }
  leave(invocation.files.deliver(report, invocation.presentation, toText(shown, invocation.presentation)));
}

}  // namespace heddle
