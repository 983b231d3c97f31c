// Runs the program once for each request, in a process forked before main(), or at its fork point.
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
  std::unique_ptr<Journal> journal;
  int requests = -1;     // if the child is to be a fork point, where they come from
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

  struct ForkPoint {
    void rewind() const;

    pid_t process;
    int socket;
    int output;
    std::unique_ptr<Journal> journal;
    // What the set-up has written.
    off_t outputMark = 0;
    Journal::Mark journalMark;
    unsigned runs = 0;
    std::set<std::uint64_t> confirmed{0};
  };

  RunResult runFromStart();
  // Null if the program has no fork point, or if runs from there are not as runs from the start.
  std::optional<RunResult> runFromForkPoint();
  void startForkPoint();
  void endForkPoint();
  // Null if the fork point has gone, or the run must stop.
  std::optional<std::string> awaitAnswer(const ForkPoint& point) const;
  static RunResult resultOf(const Journal& journal, int output, std::optional<Ending> ending, Instant began);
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
  unsigned runs_ = 0;
  bool triedForkPoint_ = false;
  std::optional<ForkPoint> forkPoint_;
};

}  // namespace heddle
