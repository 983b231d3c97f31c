// Runs the whole program once for each request, in a process forked before main().
#pragma once
#include <sched.h>
#include <sys/types.h>

#include <csetjmp>

#include "explore/run.h"

namespace heddle {

// What a forked child must do, and where its result goes.
struct ChildOrders {
  Request request;
  int resultFile = -1;
  std::jmp_buf start{};  // the child jumps here, out of the search and on to main()
};

class ForkRunner : public Runner {
 public:
  // Until it is destroyed, SIGINT, SIGTERM and the time limit interrupt the search and not the process.
  ForkRunner(double timeLimit, ChildOrders& orders);
  ForkRunner(const ForkRunner&) = delete;
  ForkRunner& operator=(const ForkRunner&) = delete;
  ~ForkRunner() override;

  void start(const Request& request) override { orders_.request = request; }
  std::optional<RunResult> finishOldest() override;
  void resume() override;
  static bool isInterrupted();

  std::optional<cpu_set_t> processors;  // those that a run may use, if this process has fewer

 private:
  // Returns the status of the child, or nothing if it had to be killed.
  std::optional<int> runChild(int output);
  [[noreturn]] void become(int input, int output);
  void relayInput(int toChild);

  ChildOrders& orders_;
  int nowhere_ = -1;
  int input_ = -1;  // what every run reads as stdin: a file, or a copy of what the first run took from a pipe
  off_t inputStart_ = 0;
  bool mustRelayInput_ = false;
};

// A negative status is a signal.
Finding exitFinding(int status);
// For the child.
void sendResult(const RunResult& result, int file);

}  // namespace heddle
