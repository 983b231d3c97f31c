// Runs the whole program once for each request, in a process forked before main().
#pragma once
#include <sched.h>
#include <sys/types.h>

#include <chrono>
#include <csetjmp>

#include "process/children.h"
#include "process/journal.h"

namespace heddle {

// What a forked child must do, and where its result goes.
struct ChildOrders {
  Request request;
  std::optional<Journal> journal;
  std::jmp_buf start{};  // the child jumps here, out of the search and on to main()
};

class ForkRunner : public Runner {
 public:
  // From here on, SIGINT, SIGTERM, SIGHUP and the time limit interrupt the search and not the process.
  ForkRunner(double timeLimit, ChildOrders& orders);
  ForkRunner(const ForkRunner&) = delete;
  ForkRunner& operator=(const ForkRunner&) = delete;
  ~ForkRunner() override;

  void start(const Request& request) override { orders_.request = request; }
  RunResult finishOldest() override;
  void resume() override;
  bool isInterrupted() const;
  // For a forked copy that is to run beside others. Its runs may use these processors, if it is bound to fewer.
  void standAlone(std::optional<cpu_set_t> processors);

 private:
  using Instant = std::chrono::steady_clock::time_point;

  // Null if the child had to be stopped.
  std::optional<Ending> runChild(int output);
  [[noreturn]] void become(int input, int output);
  void relayInput(int toChild, int output);
  bool mustStop(int output) const;

  ChildOrders& orders_;
  Instant deadline_ = Instant::max();
  std::optional<cpu_set_t> processors_;
  int nowhere_ = -1;
  int input_ = -1;  // what every run reads as stdin: a file, or a copy of what the first run took from a pipe
  off_t inputStart_ = 0;
  bool mustRelayInput_ = false;
};

}  // namespace heddle
