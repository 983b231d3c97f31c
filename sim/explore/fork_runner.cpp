#include "explore/fork_runner.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "explore/descriptors.h"
#include "explore/wire.h"
#include "report/refusal.h"

namespace heddle {
namespace {

constexpr std::array kInterrupts{SIGINT, SIGTERM, SIGALRM};
volatile std::sig_atomic_t interrupted = 0;

void setTimer(double seconds, double interval) {
  const auto split = [](double time) {
    return timeval{static_cast<time_t>(time), static_cast<suseconds_t>(time * 1e6) % 1'000'000};
  };
  const itimerval timer{split(interval), split(seconds)};
  setitimer(ITIMER_REAL, &timer, nullptr);
}

}  // namespace

Finding exitFinding(int status) {
  return {.kind = Kind::ExitStatus,
          .message = status < 0 ? fmt::format("the program was ended by signal {} ({})", -status, strsignal(-status))
                                : fmt::format("the program exited with status {}", status)};
}

void sendResult(const RunResult& result, int file) { writeAll(file, pack(result)); }

ForkRunner::ForkRunner(double timeLimit, ChildOrders& orders)
    : orders_(orders), nowhere_(checked(open("/dev/null", O_RDWR | O_CLOEXEC), "open /dev/null")) {
  struct sigaction action{};
  action.sa_handler = [](int) { interrupted = 1; };
  for (const int signal : kInterrupts) sigaction(signal, &action, nullptr);
  // It repeats, in case it first fires just before a wait begins.
  if (timeLimit > 0) setTimer(std::max(timeLimit, 1e-6), 0.1);
  struct stat input{};
  if (fstat(STDIN_FILENO, &input) != 0) return;
  if (S_ISREG(input.st_mode)) {
    input_ = STDIN_FILENO;
    inputStart_ = lseek(STDIN_FILENO, 0, SEEK_CUR);
  }
  mustRelayInput_ = S_ISFIFO(input.st_mode) || S_ISSOCK(input.st_mode);
}

ForkRunner::~ForkRunner() {
  setTimer(0, 0);
  close(nowhere_);
}

void ForkRunner::resume() { interrupted = 0; }

bool ForkRunner::isInterrupted() { return interrupted != 0; }

std::optional<int> ForkRunner::runChild(int output) {
  std::array<int, 2> relay{-1, -1};
  if (mustRelayInput_) checked(pipe2(relay.data(), O_CLOEXEC), "make a pipe");
  const pid_t child = checked(fork(), "start a run");
  if (child == 0) {
    close(relay[1]);
    become(relay[0], output);
  }
  if (std::exchange(mustRelayInput_, false)) {
    close(relay[0]);
    relayInput(relay[1]);
  }
  int status = 0;
  for (pid_t ended = -1; ended < 0;) {
    if (isInterrupted()) kill(child, SIGKILL);
    ended = waitpid(child, &status, 0);
    if (errno != EINTR) checked(ended, "wait for a run");
  }
  return isInterrupted() ? std::nullopt : std::optional(status);
}

// The pipe may never end, so this copies only for as long as the first run lives.
void ForkRunner::relayInput(int toChild) {
  const auto previous = std::signal(SIGPIPE, SIG_IGN);
  std::array<pollfd, 2> ends{{{STDIN_FILENO, POLLIN, 0}, {toChild, 0, 0}}};
  std::array<char, 1 << 14> buffer{};
  while (poll(ends.data(), ends.size(), -1) > 0 && ends[1].revents == 0) {
    const ssize_t got = read(STDIN_FILENO, buffer.data(), buffer.size());
    if (got <= 0) break;
    if (input_ < 0) input_ = scratchFile();
    const std::string_view bytes(buffer.data(), got);
    if (!writeAll(input_, bytes) || !writeAll(toChild, bytes)) break;
  }
  close(toChild);
  std::signal(SIGPIPE, previous);
}

void ForkRunner::become(int input, int output) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (processors) sched_setaffinity(0, sizeof *processors, &*processors);
  for (const int signal : kInterrupts) std::signal(signal, signal == SIGINT ? SIG_IGN : SIG_DFL);
  if (input < 0 && input_ >= 0) {
    input = open(fmt::format("/proc/self/fd/{}", input_).c_str(), O_RDONLY);  // with a position of its own
    lseek(input, inputStart_, SEEK_SET);
  }
  dup2(input >= 0 ? input : nowhere_, STDIN_FILENO);
  dup2(output, STDOUT_FILENO);
  dup2(nowhere_, STDERR_FILENO);
  std::longjmp(orders_.start, 1);  // NOLINT(cert-err52-cpp): unwinding would end the search that this child is part of
}

std::optional<RunResult> ForkRunner::finishOldest() {
  const int output = scratchFile();
  orders_.resultFile = scratchFile();
  const std::optional<int> ending = runChild(output);
  const std::string packed = takeContents(std::exchange(orders_.resultFile, -1));
  std::string printed = takeContents(output);
  if (!ending) return std::nullopt;
  const int status = *ending;
  RunResult result = packed.empty() ? RunResult{} : unpack<RunResult>(packed);
  result.output = std::move(printed);
  const bool ranToEnd = result.exit == 0;  // otherwise heddle ended it, at a hang or a crash that it has reported
  if (ranToEnd) result.exit = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  if (packed.empty() && !WIFSIGNALED(status))
    result.refusal = "a run ended without a report; the program may have closed heddle's files or called exec";
  if (ranToEnd && result.exit != 0 && result.refusal.empty())
    result.findings.push_back(exitFinding(WIFSIGNALED(status) ? -WTERMSIG(status) : result.exit));
  return result;
}

}  // namespace heddle
