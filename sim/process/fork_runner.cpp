#include "process/fork_runner.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/descriptors.h"
#include "base/digest.h"
#include "base/programs.h"
#include "process/fork_point.h"
#include "process/host_addresses.h"
#include "process/relatives.h"
#include "process/signals.h"
#include "search/wire.h"

namespace heddle {
namespace {

constexpr std::array kInterrupts{SIGINT, SIGTERM, SIGHUP};
constexpr off_t kMostOutput = 64 << 20;
volatile std::sig_atomic_t interrupted = 0;

// For as long as it lives, a call that waits is cut short now and then, so that its caller can look up.
struct Ticks {
  Ticks() { set(50'000); }
  Ticks(const Ticks&) = delete;
  Ticks& operator=(const Ticks&) = delete;
  ~Ticks() { set(0); }

  static void set(suseconds_t microseconds) {
    const itimerval timer{{0, microseconds}, {0, microseconds}};
    setitimer(ITIMER_REAL, &timer, nullptr);
  }
};

std::uint64_t digestOf(const RunResult& result) {
  std::uint64_t digest = mixText(result.exit, result.output);
  for (const Finding& finding : result.findings) digest = mix(digest, static_cast<unsigned>(finding.kind));
  return digest;
}

bool isTooLong(int output) {
  struct stat status{};
  return fstat(output, &status) == 0 && status.st_size > kMostOutput;
}

}  // namespace

ForkRunner::ForkRunner(double timeLimit, ChildOrders& orders)
    : orders_(orders), nowhere_(checked(open("/dev/null", O_RDWR | O_CLOEXEC), "open /dev/null")) {
  struct sigaction action{};
  action.sa_handler = [](int signal) { interrupted = interrupted | static_cast<int>(signal != SIGALRM); };
  sigaction(SIGALRM, &action, nullptr);
  for (const int signal : kInterrupts) {
    struct sigaction before{};
    sigaction(signal, &action, &before);
    if (signal == SIGHUP && before.sa_handler == SIG_IGN) sigaction(signal, &before, nullptr);  // under nohup
  }
  std::signal(SIGCHLD, SIG_DFL);
  if (timeLimit > 0)
    deadline_ = Instant::clock::now() + std::chrono::ceil<Instant::duration>(std::chrono::duration<double>(timeLimit));

  struct stat input{};
  if (fstat(STDIN_FILENO, &input) != 0) return;
  if (S_ISREG(input.st_mode)) {
    input_ = STDIN_FILENO;
    inputStart_ = lseek(STDIN_FILENO, 0, SEEK_CUR);
  }
  mustRelayInput_ = S_ISFIFO(input.st_mode) || S_ISSOCK(input.st_mode);
}

ForkRunner::~ForkRunner() {
  endForkPoint();
  close(nowhere_);
}

void ForkRunner::resume() {
  interrupted = 0;
  deadline_ = Instant::max();
}

bool ForkRunner::isInterrupted() const { return interrupted != 0 || Instant::clock::now() > deadline_; }

bool ForkRunner::mustStop(int output) const { return isInterrupted() || isTooLong(output); }

void ForkRunner::standAlone(std::optional<cpu_set_t> processors) {
  processors_ = processors;
  orders_.journal = std::make_unique<Journal>(orders_.journal->isForCommand());
}

std::optional<Ending> ForkRunner::runChild(int output) {
  std::array<int, 2> relay{-1, -1};
  if (mustRelayInput_) checked(pipe2(relay.data(), O_CLOEXEC), "make a pipe");
  Descendants descendants;
  const pid_t child = checked(fork(), "start a run");
  if (child == 0) {
    descendants.join();
    close(relay[1]);
    become(relay[0], output);
  }
  const Ticks ticks;
  if (std::exchange(mustRelayInput_, false)) {
    close(relay[0]);
    relayInput(relay[1], output);
  }
  int status = 0;
  bool stopped = false;
  while (waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) checked(-1, "wait for a run");
    stopped = stopped || mustStop(output);
    if (stopped) endFamily(child);
  }
  // A signal to the whole group ends the child too, and that is no failure of the program's.
  stopped = stopped || (interrupted != 0 && WIFSIGNALED(status));
  while (!stopped && !descendants.await()) stopped = mustStop(output);
  return stopped ? std::nullopt : std::optional(endingOf(status));
}

// The pipe may never end, so this copies only for as long as the first run lives.
void ForkRunner::relayInput(int toChild, int output) {
  const BlockedSignal closedPipe(SIGPIPE);
  fcntl(toChild, F_SETFL, O_NONBLOCK);
  std::array<char, 1 << 14> buffer{};
  for (std::string_view unsent; !mustStop(output);) {
    std::array<pollfd, 2> ends{{{unsent.empty() ? STDIN_FILENO : -1, POLLIN, 0},
                                {toChild, static_cast<short>(unsent.empty() ? 0 : POLLOUT), 0}}};
    if (poll(ends.data(), ends.size(), -1) <= 0) continue;
    if ((ends[1].revents & ~POLLOUT) != 0) break;
    if (!unsent.empty()) {
      unsent.remove_prefix(std::max<ssize_t>(0, write(toChild, unsent.data(), unsent.size())));
      continue;
    }
    const ssize_t got = read(STDIN_FILENO, buffer.data(), buffer.size());
    if (got <= 0) break;
    if (input_ < 0) input_ = scratchFile();
    unsent = {buffer.data(), static_cast<std::size_t>(got)};
    checked(writeAll(input_, unsent) ? 0 : -1, "keep the program's input");
  }
  close(toChild);
}

void ForkRunner::become(int input, int output) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (processors_) sched_setaffinity(0, sizeof *processors_, &*processors_);
  std::signal(SIGALRM, SIG_DFL);
  for (const int signal : kInterrupts) std::signal(signal, signal == SIGTERM ? SIG_DFL : SIG_IGN);
  if (input < 0 && input_ >= 0) {
    input = open(fmt::format("/proc/self/fd/{}", input_).c_str(), O_RDONLY);  // with a position of its own
    lseek(input, inputStart_, SEEK_SET);
  }
  dup2(input >= 0 ? input : nowhere_, STDIN_FILENO);
  dup2(output, STDOUT_FILENO);
  dup2(nowhere_, STDERR_FILENO);
  std::longjmp(orders_.start, 1);  // NOLINT(cert-err52-cpp): unwinding would end the search that this child is part of
}

void ForkRunner::startForkPoint() {
  std::array<int, 2> ends{};
  checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "connect to a run");
  ForkPoint& point = forkPoint_.emplace(ForkPoint{0, ends[0], scratchFile(), std::make_unique<Journal>()});
  point.process = checked(fork(), "start a run");
  if (point.process == 0) {
    orders_.journal.swap(point.journal);
    orders_.requests = moveOutOfTheWay(ends[1]);
    close(ends[0]);
    become(-1, point.output);
  }
  close(ends[1]);
  if (!awaitAnswer(point)) return endForkPoint();
  point.outputMark = lseek(point.output, 0, SEEK_CUR);
  point.journalMark = point.journal->mark();
}

void ForkRunner::ForkPoint::rewind() const {
  journal->rewind(journalMark);
  checked(ftruncate(output, lseek(output, outputMark, SEEK_SET)), "rewind a run's output");
}

void ForkRunner::endForkPoint() {
  if (!forkPoint_) return;
  kill(forkPoint_->process, SIGKILL);
  await(forkPoint_->process);
  close(forkPoint_->socket);
  close(forkPoint_->output);
  forkPoint_.reset();
}

std::optional<std::string> ForkRunner::awaitAnswer(const ForkPoint& point) const {
  constexpr int kLookUpMilliseconds = 50;
  for (pollfd answer{point.socket, POLLIN, 0}; poll(&answer, 1, kLookUpMilliseconds) <= 0;) {
    if (mustStop(point.output)) return std::nullopt;
  }
  return receiveMessage(point.socket);
}

std::optional<RunResult> ForkRunner::runFromForkPoint() {
  const Request& request = orders_.request;
  // The others have a say from the very start.
  if (orders_.journal->isForCommand() || request.path.searching || request.record || request.storyOf ||
      request.plan.strategy == kScript || !request.inputs.empty() || request.checks.words)
    return std::nullopt;
  if (!std::exchange(triedForkPoint_, true)) startForkPoint();
  if (!forkPoint_) return std::nullopt;
  ForkPoint& point = *forkPoint_;
  const Instant began = Instant::clock::now();
  const auto ask = [&] { return sendMessage(point.socket, pack(request)) ? awaitAnswer(point) : std::nullopt; };
  std::optional<std::string> answer = ask();
  if (answer == kAskAgain) {
    point.rewind();
    answer = ask();
  }
  if (!answer) {
    kill(point.process, SIGKILL);
    std::optional<RunResult> soFar;
    if (mustStop(point.output)) soFar = resultOf(*point.journal, point.output, std::nullopt, began);
    endForkPoint();
    return soFar;
  }
  RunResult result = resultOf(*point.journal, point.output, std::stoi(*answer), began);
  const std::uint64_t outcome = answer->ends_with(kWasForked) ? digestOf(result) : result.exit;
  point.rewind();
  // A run may have used or changed what the set-up left outside the process, such as a file, so each new outcome is
  // tried from the start. One that was rewound in place has opened nothing.
  if (++point.runs != 2 && !point.confirmed.insert(outcome).second) return result;
  RunResult whole = runFromStart();
  if (digestOf(whole) != digestOf(result) || whole.steps != result.steps) endForkPoint();
  return whole;
}

RunResult ForkRunner::runFromStart() {
  const int output = scratchFile();
  const Instant began = Instant::clock::now();
  const std::optional<Ending> ending = runChild(output);
  RunResult result = resultOf(*orders_.journal, output, ending, began);
  orders_.journal->rewind({});
  close(output);
  return result;
}

RunResult ForkRunner::finishOldest() {
  if (isInterrupted()) return {.interrupted = true};
  // The first run keeps the input for the others.
  std::optional<RunResult> result = runs_++ != 0 ? runFromForkPoint() : std::nullopt;
  if (!result && isInterrupted()) return {.interrupted = true};
  return result ? std::move(*result) : runFromStart();
}

RunResult ForkRunner::resultOf(const Journal& journal, int output, std::optional<Ending> ending, Instant began) {
  auto [result, rootIsOpen, shown, wasJoined] = journal.read();
  result.seconds = std::chrono::duration<double>(Instant::clock::now() - began).count();
  const bool tooLong = isTooLong(output);
  if (tooLong || !ending) {
    if (tooLong) result.refusal = "a run printed more than 64 MiB, which is all that a search keeps of one";
    result.interrupted = !tooLong;
    result.unfinished.clear();
    return std::move(result);
  }
  result.output = maskHostAddresses(contentsOf(output));
  if (rootIsOpen && *ending >= 0) result.unfinished = kLeftUnseen;
  // Otherwise heddle ended it, at a hang or a crash that it has reported.
  if (result.exit == 0) {
    result.exit = *ending < 0 ? 128 - *ending : *ending;
    if (*ending != 0 && result.refusal.empty()) result.findings.push_back(exitFinding(*ending));
  }
  return std::move(result);
}

}  // namespace heddle
