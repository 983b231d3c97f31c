#include "explore/fork_runner.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "explore/wire.h"
#include "report/refusal.h"

namespace heddle {
namespace {

constexpr std::array kInterrupts{SIGINT, SIGTERM, SIGALRM};
volatile std::sig_atomic_t interrupted = 0;

int checked(int result, const char* doing) {
  if (result < 0) throw BadInput(fmt::format("cannot {}: {}", doing, std::strerror(errno)));
  return result;
}

int scratchFile() { return checked(memfd_create("heddle", MFD_CLOEXEC), "make a scratch file"); }

std::string takeContents(int file) {
  std::string contents(std::max<off_t>(0, lseek(file, 0, SEEK_END)), '\0');
  for (std::size_t done = 0; done < contents.size();) {
    const ssize_t got = pread(file, &contents[done], contents.size() - done, static_cast<off_t>(done));
    if (got <= 0) contents.resize(done);
    done += std::max<ssize_t>(got, 0);
  }
  close(file);
  return contents;
}

bool writeAll(int file, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(file, bytes.data(), bytes.size());
    if (written < 0) return false;
    bytes.remove_prefix(written);
  }
  return true;
}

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

ForkRunner::ForkRunner(unsigned jobs, double timeLimit, ChildOrders& orders)
    : jobs_(jobs), orders_(orders), nowhere_(checked(open("/dev/null", O_RDWR | O_CLOEXEC), "open /dev/null")) {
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
  ForkRunner::abandonAll();
  setTimer(0, 0);
  close(nowhere_);
}

void ForkRunner::resume() { interrupted = 0; }

void ForkRunner::start(const Request& request) {
  children_.push_back({.request = request});
  launchWaiting();
}

void ForkRunner::launchWaiting() {
  unsigned running = 0;
  for (Child& child : children_) {
    if (child.process == 0 && running < (jobs_ == 1 ? 1 : jobs_ + 1)) launch(child);
    if (child.process != 0 && !child.status) ++running;
  }
}

void ForkRunner::launch(Child& child) {
  child.output = scratchFile();
  child.result = scratchFile();
  std::array<int, 2> relay{-1, -1};
  if (mustRelayInput_) checked(pipe2(relay.data(), O_CLOEXEC), "make a pipe");
  child.process = checked(fork(), "start a run");
  if (child.process == 0) {
    close(relay[1]);
    become(child, relay[0]);
  }
  if (!std::exchange(mustRelayInput_, false)) return;
  close(relay[0]);
  relayInput(relay[1]);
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

void ForkRunner::become(const Child& child, int input) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  for (const int signal : kInterrupts) std::signal(signal, signal == SIGINT ? SIG_IGN : SIG_DFL);
  if (input < 0 && input_ >= 0) {
    input = open(fmt::format("/proc/self/fd/{}", input_).c_str(), O_RDONLY);  // with a position of its own
    lseek(input, inputStart_, SEEK_SET);
  }
  dup2(input >= 0 ? input : nowhere_, STDIN_FILENO);
  dup2(child.output, STDOUT_FILENO);
  dup2(nowhere_, STDERR_FILENO);
  orders_.request = child.request;
  orders_.resultFile = child.result;
  std::longjmp(orders_.start, 1);  // NOLINT(cert-err52-cpp): unwinding would kill this child's siblings
}

std::optional<RunResult> ForkRunner::finishOldest() {
  while (interrupted == 0 && !children_.front().status) {
    int status = 0;
    const pid_t ended = wait(&status);
    if (ended < 0 && errno != EINTR) checked(ended, "wait for a run");
    const auto child = std::ranges::find(children_, ended, &Child::process);
    if (child == children_.end()) continue;
    child->status = status;
    launchWaiting();
  }
  if (interrupted != 0) {
    abandonAll();
    return std::nullopt;
  }
  const Child child = std::move(children_.front());
  children_.pop_front();
  const int status = child.status.value_or(0);
  const std::string packed = takeContents(child.result);
  RunResult result = packed.empty() ? RunResult{} : unpack(packed);
  result.output = takeContents(child.output);
  const bool ranToEnd = result.exit == 0;  // otherwise heddle ended it, at a hang or a crash that it has reported
  if (ranToEnd) result.exit = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  if (packed.empty() && !WIFSIGNALED(status))
    result.refusal = "a run ended without a report; the program may have closed heddle's files or called exec";
  if (ranToEnd && result.exit != 0 && result.refusal.empty())
    result.findings.push_back(exitFinding(WIFSIGNALED(status) ? -WTERMSIG(status) : result.exit));
  return result;
}

void ForkRunner::abandonAll() {
  for (const Child& child : children_) {
    if (child.process == 0) continue;
    if (!child.status) {
      kill(child.process, SIGKILL);
      while (waitpid(child.process, nullptr, 0) < 0 && errno == EINTR) {
      }
    }
    close(child.output);
    close(child.result);
  }
  children_.clear();
}

}  // namespace heddle
