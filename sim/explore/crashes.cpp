// Writes the report when a signal ends the program, and names the crashes that are heddle's business.
#include <unistd.h>

#include <csignal>

#include "explore/session.h"
#include "runtime/device.h"

namespace heddle {
namespace {

void onSignal(int signal, siginfo_t* details, void* /*context*/) {
  Session& session = Session::instance();
  Device& device = Device::instance();
  const bool fault = details->si_code > 0 && signal != SIGINT;
  if (fault && device.grid != nullptr)
    session.stop("the simulator crashed while it ran a kernel; this is a bug in heddle");
  const Address address = addressOf(details->si_addr);
  if (fault && signal == SIGSEGV && inWindow(address)) device.reportHostDereference(address, HostStack::interrupted());
  // The report needs the heap, which a crash inside malloc may have left locked. The alarm ends such a wait.
  alarm(20);
  const bool asked = signal == SIGINT || signal == SIGTERM;
  const std::optional<int> status = session.finish(-signal, signal == SIGABRT && device.grid == nullptr);
  if (status && !asked) _exit(*status);
  std::raise(signal);
}

}  // namespace

void installCrashHandlers() {
  static std::array<char, 1 << 18> stack;
  const stack_t alternate{stack.data(), 0, stack.size()};
  sigaltstack(&alternate, nullptr);
  struct sigaction action{};
  action.sa_sigaction = onSignal;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESETHAND | SA_NODEFER;
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGINT, SIGTERM}) {
    struct sigaction previous{};
    sigaction(signal, &action, &previous);
    if (previous.sa_handler == SIG_IGN) sigaction(signal, &previous, nullptr);
  }
  std::at_quick_exit([] {
    if (const std::optional<int> status = Session::instance().finish(0, true)) _exit(*status);
  });
}

}  // namespace heddle
