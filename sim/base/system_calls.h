// A system call that was caught before it was made, by Linux's syscall user dispatch.
#pragma once
#include <array>
#include <csignal>

#include "base/addresses.h"

namespace heddle {

struct SystemCall {
  // From here on each call raises SIGSYS, while `dispatch` says to block. `action` is that signal's, as the system has
  // it. False if this system or processor cannot do that.
  static bool catchAll(const struct sigaction& action, volatile char* dispatch);
  // These two are for the handler, and take its arguments.
  static SystemCall caught(const siginfo_t& details, const void* context);
  static void answer(void* context, long result);

  // An error is its number, negated.
  long make() const;

  long number;
  std::array<Address, 6> arguments;
};

}  // namespace heddle
