#include "process/signals.h"

#include <unistd.h>

#include <iostream>

#include "api/api.h"
#include "process/relatives.h"
#include "process/session.h"
#include "transfers/host_access.h"

namespace heddle {
namespace {

constexpr std::array kWatched{SIGSEGV, SIGBUS, SIGFPE,  SIGILL,  SIGABRT, SIGINT,
                              SIGTERM, SIGHUP, SIGPIPE, SIGQUIT, SIGXCPU, SIGXFSZ};

// What the program believes each signal's action to be, for those that heddle has taken.
constinit std::array<std::optional<struct sigaction>, NSIG> programs;

void onSignal(int signal, siginfo_t* details, void* context);

void choose(int signal, const struct sigaction& wanted) {
  programs[signal] = wanted;
  struct sigaction action = wanted;
  if (wanted.sa_handler != SIG_IGN) {
    action.sa_sigaction = onSignal;
    action.sa_flags = static_cast<int>((action.sa_flags | SA_SIGINFO | SA_ONSTACK) & ~SA_RESETHAND);
  }
  __sigaction(signal, &action, nullptr);
}

void onSignal(int signal, siginfo_t* details, void* context) {
  const bool isFault =
      details->si_code > 0 && (signal == SIGSEGV || signal == SIGBUS || signal == SIGFPE || signal == SIGILL);
  const bool inKernel = Launch::current() != nullptr;
  const Address address = addressOf(details->si_addr);
  if (isFault && inKernel) session().stop("the simulator crashed while it ran a kernel; this is a bug in heddle");
  if (isFault && signal == SIGSEGV && inWindow(address))
    reportHostDereference(programsDevice(), address, HostStack::interrupted());

  const struct sigaction own = programs[signal].value_or((struct sigaction){});
  if (own.sa_handler != SIG_DFL) {
    if ((own.sa_flags & SA_RESETHAND) != 0) choose(signal, {});
    return (own.sa_flags & SA_SIGINFO) != 0 ? own.sa_sigaction(signal, details, context) : own.sa_handler(signal);
  }

  __sigaction(signal, &own, nullptr);
  // The journal has the findings already, and a signal from outside may have come at any point.
  if (!session().isSupervised() || isFault || signal == SIGABRT) {
    // The report needs the heap, which a crash inside malloc may have left locked. The alarm ends such a wait.
    __sigaction(SIGALRM, &own, nullptr);
    alarm(20);
    if (const std::optional<int> status = session().finish(-signal, signal == SIGABRT && !inKernel)) leave(*status);
  }
  std::raise(signal);  // it comes once this handler has returned
}

}  // namespace

void answerLastCall() {
  struct sigaction action{};
  action.sa_flags = SA_ONSTACK;
  action.sa_handler = [](int /*signal*/) {
    programsDevice().flushOutput();
    std::cout.flush();
    std::fflush(nullptr);
    std::raise(SIGSTOP);
  };
  __sigaction(lastCallSignal(), &action, nullptr);
}

void installSignalHandlers() {
  static std::array<char, 1 << 18> stack;
  if (stack_t own{}; sigaltstack(nullptr, &own) == 0 && (own.ss_flags & SS_DISABLE) != 0) {
    const stack_t alternate{stack.data(), 0, stack.size()};
    sigaltstack(&alternate, nullptr);
  }
  for (const int signal : kWatched) {
    struct sigaction previous{};
    __sigaction(signal, nullptr, &previous);
    choose(signal, previous);
  }
}

BlockedSignal::BlockedSignal(int signal) {
  sigemptyset(&blocked_);
  sigaddset(&blocked_, signal);
  pthread_sigmask(SIG_BLOCK, &blocked_, &before_);
}

BlockedSignal::~BlockedSignal() {
  await({});
  pthread_sigmask(SIG_SETMASK, &before_, nullptr);
}

}  // namespace heddle

extern "C" int sigaction(int signal, const struct sigaction* action, struct sigaction* previous) noexcept {
  if (signal <= 0 || signal >= NSIG || !heddle::programs[signal]) return __sigaction(signal, action, previous);
  const struct sigaction before = *heddle::programs[signal];
  if (action != nullptr) heddle::choose(signal, *action);
  if (previous != nullptr) *previous = before;
  return 0;
}

extern "C" sighandler_t signal(int number, sighandler_t handler) noexcept {
  struct sigaction action{};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  return sigaction(number, &action, &action) == 0 ? action.sa_handler : SIG_ERR;
}
