#include "base/system_calls.h"

#include <sys/prctl.h>
#include <ucontext.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

namespace heddle {

#ifdef __x86_64__

bool SystemCall::catchAll(const struct sigaction& action, volatile char* dispatch) {
  // The call that returns from the handler must pass.
  constexpr unsigned long kRestorerSize = 16;
  return prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, action.sa_restorer, kRestorerSize, dispatch) == 0;
}

SystemCall SystemCall::caught(const siginfo_t& details, const void* context) {
  const auto at = [&](int name) -> Address { return static_cast<const ucontext_t*>(context)->uc_mcontext.gregs[name]; };
  return {details.si_syscall, {at(REG_RDI), at(REG_RSI), at(REG_RDX), at(REG_R10), at(REG_R8), at(REG_R9)}};
}

void SystemCall::answer(void* context, long result) {
  static_cast<ucontext_t*>(context)->uc_mcontext.gregs[REG_RAX] = result;
}

#else

bool SystemCall::catchAll(const struct sigaction& /*action*/, volatile char* /*dispatch*/) { return false; }
SystemCall SystemCall::caught(const siginfo_t& /*details*/, const void* /*context*/) { __builtin_unreachable(); }
void SystemCall::answer(void* /*context*/, long /*result*/) { __builtin_unreachable(); }

#endif

long SystemCall::make() const {
  const int before = errno;
  const long result =
      syscall(number, arguments[0], arguments[1], arguments[2], arguments[3], arguments[4], arguments[5]);
  const int error = std::exchange(errno, before);
  return result == -1 ? -error : result;
}

}  // namespace heddle
