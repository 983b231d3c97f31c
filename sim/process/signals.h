// Closes the run when a signal ends the program, and names the crashes that are heddle's business.
//
// The program's own handlers, whether set before or after these, run as they would without heddle. To that end
// libheddle stands in for sigaction() and signal(), which keep the program's choice and give it back when asked.
#pragma once
#include <csignal>

// The C library's own, under its other name.
extern "C" int __sigaction(int signal, const struct sigaction* action, struct sigaction* previous);

namespace heddle {

void installSignalHandlers();
// For a run that has a time limit.
void answerLastCall();

// Holds a signal off for as long as it lives, and then drops it if it has come.
class BlockedSignal {
 public:
  explicit BlockedSignal(int signal);
  BlockedSignal(const BlockedSignal&) = delete;
  BlockedSignal& operator=(const BlockedSignal&) = delete;
  ~BlockedSignal();

  // Returns when it comes, or any other does, or after so long.
  void await(const timespec& time) const { sigtimedwait(&blocked_, nullptr, &time); }

 private:
  sigset_t blocked_{};
  sigset_t before_{};
};

}  // namespace heddle
