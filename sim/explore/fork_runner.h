// Runs the whole program once for each request, in a process forked before main().
#pragma once
#include <sys/types.h>

#include <csetjmp>
#include <deque>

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
  ForkRunner(unsigned jobs, double timeLimit, ChildOrders& orders);
  ForkRunner(const ForkRunner&) = delete;
  ForkRunner& operator=(const ForkRunner&) = delete;
  ~ForkRunner() override;

  // Results wait their turn, so more runs are queued than there are jobs. One extra runs, to cover the time between
  // forks.
  unsigned capacity() const override { return jobs_ == 1 ? 1 : 2 * jobs_; }
  void start(const Request& request) override;
  std::optional<RunResult> finishOldest() override;
  void abandonAll() override;
  void resume() override;

 private:
  struct Child {
    Request request;
    pid_t process = 0;
    int output = -1;
    int result = -1;
    std::optional<int> status;
  };

  void launchWaiting();
  void launch(Child& child);
  [[noreturn]] void become(const Child& child, int input);
  void relayInput(int toChild);

  const unsigned jobs_;
  ChildOrders& orders_;
  std::deque<Child> children_;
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
