#include "process/session.h"

#include <pthread.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>
#include <iostream>

#include "api/api.h"
#include "base/command.h"
#include "base/refusal.h"
#include "base/words.h"
#include "devices/counts.h"
#include "process/interposing.h"
#include "process/signals.h"
#include "report/host_lines.h"

namespace heddle {

void refuse(const std::string& reason) { session().stop(reason); }

Session& session() {
  static Session& only = *new Session;
  return only;
}

void Session::start(int count, char** arguments) {
  const Options& options = invocation_.options;
  try {
    invocation_.read(count, arguments);
    Mappings::expect(invocation_.request().plan.machine.memory * invocation_.request().plan.machine.devices << 20);
    Device& device = programsDevice();
    if (options.gdb) device.memory().mappings.mirrorForDebugger();
    device.setStress(options.stress);
    const std::optional<Briefing>& briefing = invocation_.briefing;
    orders_.journal =
        briefing ? std::make_unique<Journal>(briefing->journal) : std::make_unique<Journal>(invocation_.isLauncher);
    orders_.request = invocation_.request();
    supervised_ = (invocation_.byCommand || options.timeLimit > 0) && !options.gdb;
    isRoot_ = !briefing;
    if (briefing) {
      orders_.journal->noteJoined();
    } else if (options.verb != kRun) {
      if (setjmp(orders_.start) == 0) superviseSearch(invocation_, orders_);  // NOLINT(cert-err52-cpp)
      invocation_.fillIn(orders_.request.inputs);
    } else if (supervised_) {
      superviseRun(invocation_, *orders_.journal);
    }
    beginRun(orders_.request);
  } catch (const BadInput& error) {
    stop(error.what());
  }
  const char* tests = std::getenv(kTestsVariable);
  if (const Words words = splitWords(tests != nullptr ? tests : "");
      words.size() == 2 && words[0] == std::to_string(getpid())) {
    lendToTests();
    refuseTo(std::atoi(words[1].c_str()));  // NOLINT(cert-err34-c)
  }
  installSignalHandlers();
  if (options.timeLimit > 0) answerLastCall();
  pthread_atfork(nullptr, nullptr, [] { session().forked(); });
}

void Session::beginRun(const Request& request) {
  process_ = getpid();
  plan_ = request.plan;
  auto run = std::make_unique<Run>(request, programsDevice());
  run->observe([this](Finding finding, std::uint32_t index) {
    if (invocation_.briefing) resolveHostLines(finding);  // the launcher has none of this process's code
    orders_.journal->noteFinding(section(), index, finding);
  });
  run->log.onNotice = [this](const std::string& text) { orders_.journal->noteNotice(section(), text); };
  watchOver(*run);
  run->beforeLaunch = [this] { section(); };
  run->afterWork = [this] { showNewFindings(); };
  run->onDeadEnd = [this] {
    if (underTests_) return;
    deadEnd_ = true;
    stop("");
  };
  if (orders_.requests >= 0) {
    const auto arrive = [this, atStart = Holdings::now()] { reachForkPoint(atStart); };
    run->beforeLaunch = arrive;
    run->isAtForkPoint = true;
    run->scheduler = makeStandIn(*run, arrive);
  }
  programsDevice().follow(*run);
  run_ = std::move(run);
  watchHostThreads();
  if (isRoot_) section();
}

int Session::runCommand(const Words& command) try {
  if (invocation_.options.timeLimit > 0) setenv("PYTHONUNBUFFERED", "1", 0);
  const int status = heddle::runCommand(invocation_.given, command, *orders_.journal, orders_.request);
  const Journal::Contents soFar = orders_.journal->read();
  const std::string idle = "'" + command.front() + "' launched no kernel, so nothing was checked";
  if (status == 0 && !soFar.wasJoined)
    stop(idle + ": it was not built by heddle cc, and it loaded none of heddle's libraries");
  if (soFar.result.launches == 0 && soFar.result.findings.empty()) run_->log.notice(idle + ".");
  return status;
} catch (const BadInput& error) {
  stop(error.what());
}

void Session::reachForkPoint(const Holdings& atStart) {
  // A process that the program has forked cannot stand for the whole of it.
  if (!isRoot_ || finished_) {
    shutdown(orders_.requests, SHUT_RDWR);
    leave(0);
  }
  plan_ = serveRuns(orders_.requests, atStart).plan;
  process_ = getpid();
  run_->isAtForkPoint = false;
  run_->machine = plan_.machine;
  run_->scheduler = makeScheduler(plan_);
  run_->beforeLaunch = [this] { section(); };
}

Journal::Section Session::section() {
  if (!section_) section_ = orders_.journal->open(isRoot_);
  return *section_;
}

void Session::forked() {
  process_ = getpid();
  isRoot_ = false;
  isFork_ = true;
  section_.reset();
  run_->log.clear();
  run_->repeated = looked_ = 0;
  issuedAtFork_ = programsDevice().streams().issued();
  programsDevice().dropOutput();
  if (run_->counts) takeCounts(programsDevice().modules().outlines());  // the parent reports those
  programsDevice().threads().forked();
}

void Session::watchOver(Run& run) {
  run.acceptsByLine = invocation_.suppressions.namesLines();
  run.wouldAccept = [this](const Finding& finding) { return invocation_.suppressions.wouldAccept(finding); };
  run.showsEngines = invocation_.options.showEngines;
  if (const Options& options = invocation_.options; options.verb == kRun)
    run.jobs = options.has("--jobs") ? std::optional(options.jobs) : std::nullopt;
  run.gauge = &orders_.journal->gauge();
  run.kernels = invocation_.options.kernels;
  if (orders_.request.counts) run.countEveryLaunch();
  if (invocation_.options.runsRepeats || invocation_.options.gdb) run.skipsRepeats = false;
  if (!invocation_.options.gdb) return;
  run.observe([this, seen = std::set<std::uint32_t>()](const Finding& finding, std::uint32_t index) mutable {
    const std::optional<Kind> goal = invocation_.token ? invocation_.token->goal : std::nullopt;
    std::vector<Finding> findings{finding};
    invocation_.newTally().sift(findings);
    if (findings.empty() || (goal ? finding.kind != *goal : finding.severity != Severity::Error) ||
        !seen.insert(index).second)
      return;
    if (finding.kind == Kind::UninitializedRead)
      findings.front().notes.emplace_back(
          "if a later write turns out to race with this read, the race alone is reported");
    if (Launch::current() != nullptr && !programsDevice().modules().isDebuggable())
      findings.front().notes.emplace_back(
          "gdb cannot show this kernel's variables, because it was built without -G: build with `heddle cc -G`, or "
          "give heddle run --gdb the FILE.cu");
    printToStderr(toText(findings.front(), invocation_.presentation));
    std::raise(SIGTRAP);
  });
}

void Session::showNewFindings() {
  const std::size_t all = run_->log.findings().size();
  if (invocation_.options.verb != kRun || underTests_ || looked_ == all) return;
  // A finding that is held waits, and so do all after it.
  std::size_t end = looked_;
  while (end < all && !run_->log.isHeld(end)) ++end;
  if (std::exchange(looked_, end) == end) return;
  RunResult soFar{.findings = run_->log.linked()};
  soFar.findings.resize(end);
  Tally tally = invocation_.newTally();
  tally.add(std::move(soFar), plan_, 0, false);
  const std::set<std::string> before = shown_;
  const std::string text = textOfNew(tally.finish().findings, invocation_.presentation, shown_);
  for (const std::string& key : shown_) {
    if (!before.contains(key) && (!invocation_.briefing || invocation_.briefing->sharesStderr()))
      orders_.journal->noteShown(key);
  }
  printToStderr(text);
}

RunResult Session::closeSection(const std::string& refusal, const std::string& unfinished, bool keepsFailures) {
  RunResult result = run_->conclude();
  result.refusal = refusal;
  result.unfinished = unfinished;
  result.exit = deadEnd_ ? kExitFindings : 0;
  // The list can be long, and there is a section for each test.
  result.unlaunched = finished_ ? programsDevice().modules().unlaunched() : Words{Journal::kSaidLater};
  if (run_->counts) {
    result.counts = takeCounts(programsDevice().modules().outlines());
    addCounts(result.counts, ofTests_.counts);
  }
  if (invocation_.options.verb == kRun || invocation_.briefing) {
    // Only this process has the libraries that it has loaded since it began.
    std::ranges::for_each(result.findings, resolveHostLines);
    result.suppressions = invocation_.suppressions.entries();
  }
  RunResult written = result;
  if (!keepsFailures && fails(result)) written.findings.clear();
  written.ofTests = ofTests_.ofTests;
  written.launches += ofTests_.launches;
  written.takeStoryOf(ofTests_);
  ofTests_ = {};
  orders_.journal->close(section(), written);
  if (!finished_) result.unlaunched.clear();
  if (!isRoot_) showNewFindings();
  section_.reset();
  run_->log.clear();
  looked_ = 0;
  return result;
}

bool Session::fails(const RunResult& result) { return invocation_.newTally().add(result, plan_, 0, false); }

std::string Session::unmetRequest() const {
  for (const std::string& pattern : invocation_.options.kernels) {
    if (!invocation_.isLauncher && !programsDevice().modules().hasKernelLike(pattern))
      return "--kernel '" + pattern + "' names no kernel of the program";
  }
  return invocation_.testToken ? replayRefusal_ : "";
}

std::optional<int> Session::finish(Ending ending, bool mayRunWork, const std::string& refusal) {
  if (getpid() != process_ || finished_ || !run_) return std::nullopt;
  Device& device = programsDevice();
  const bool hasIssued = isRoot_ || device.streams().issued() != issuedAtFork_;
  if (!hasIssued && !section_ && refusal.empty()) return std::nullopt;
  // In a search, the output goes to a file.
  std::optional<BlockedSignal> closedPipe;
  if (invocation_.options.verb == kRun) closedPipe.emplace(SIGPIPE);
  if (mayRunWork && hasIssued && !Baton::isHeld()) device.drain();
  if (mayRunWork && ending == 0 && !isFork_) reportLeaks(device, false);
  device.noteResults();
  finished_ = true;
  device.flushOutput();
  // A child's buffers may hold what its parent will print.
  if (!isFork_) std::cout.flush(), std::fflush(nullptr);

  const bool leavesWork =
      hasIssued && !deadEnd_ && refusal.empty() && (Launch::current() != nullptr || device.streams().waiting() != 0);
  const RunResult result =
      closeSection(isRoot_ && refusal.empty() ? unmetRequest() : refusal,
                   leavesWork ? describeEnding(ending) + " before the device had finished its work" : "");
  // Whoever started this process, such as ctest, must see it fail.
  if (invocation_.briefing && !isFork_ && invocation_.options.verb == kRun && ending >= 0 && refusal.empty() &&
      fails(result))
    return kExitFindings;
  return isRoot_ && !supervised_ ? reportRun(invocation_, *orders_.journal, ending) : std::nullopt;
}

void Session::beforeExec() {
  // The status will be another program's, so a verdict that fails has no later chance.
  if (const std::optional<int> status = finish(0, true)) {
    printRefusal("the program's call of exec was not made, so that the verdict is not lost");
    leave(*status);
  }
}

void Session::afterFailedExec() {
  if (getpid() == process_ && std::exchange(finished_, false)) section();
}

void Session::stop(const std::string& refusal) {
  if (refusals_ >= 0 && !refusal.empty()) dup2(refusals_, STDERR_FILENO), printToStderr("\n");
  if (!run_) {
    invocation_.files.deliverRefusal(refusal);
  } else if (!refusal.empty() &&
             (finished_ || isFork_ || (invocation_.briefing && !invocation_.briefing->sharesStderr()))) {
    printRefusal(refusal);
  }
  leave(finish(0, false, refusal).value_or(refusal.empty() ? kExitFindings : kExitRefused));
}

void Session::lendToTests() { underTests_ = invocation_.options.verb == kRun; }

void Session::noteTestReplayed(const Report& report) {
  if (!replayRefusal_.empty()) replayRefusal_ = report.refusal;
  if (!report.shrunk.empty()) {
    std::tie(ofTests_.story, ofTests_.shrunk) = std::tie(report.story, report.shrunk);
    ofTests_.deviations.preemptions = report.preemptions;
  }
  for (const std::string& notice : report.notices) run_->log.notice(notice);
}

std::map<std::string, FileCounts> Session::takeCountsOfTest() {
  std::map<std::string, FileCounts> counts = takeCounts(programsDevice().modules().outlines());
  if (run_->counts) addCounts(ofTests_.counts, counts);
  return counts;
}

void Session::noteTestFindings(std::vector<Finding> findings) {
  for (Finding& finding : findings) {
    orders_.journal->noteShown(shownAs(finding));
    ofTests_.ofTests.push_back(std::move(finding));
  }
}

Report Session::takeFindings(bool keeps) {
  if (!underTests_) return {};
  Device& device = programsDevice();
  device.drain();
  recover(device);
  Tally own = invocation_.newTally();
  own.add(closeSection("", "", keeps), plan_, 0, false);
  section();
  Report report = own.finish();
  for (const Finding& finding : report.findings) orders_.journal->noteShown(shownAs(finding));
  return report;
}

}  // namespace heddle
