// Runs several requests at once. Each job is a worker process that forks its own runs, so that no one process forks for
// all, and a run finds its parent's memory in its own core's cache.
#pragma once
#include <deque>

#include "process/fork_runner.h"

namespace heddle {

class WorkerPool : public Runner {
 public:
  WorkerPool(unsigned jobs, ForkRunner& runner) : jobs_(jobs), runner_(runner) {}
  WorkerPool(const WorkerPool&) = delete;
  WorkerPool& operator=(const WorkerPool&) = delete;
  ~WorkerPool() override { WorkerPool::abandonAll(); }

  // Results wait their turn, so more runs are queued than there are jobs.
  unsigned capacity() const override { return 8 * jobs_; }
  void start(const Request& request) override { tasks_.push_back({request}); }
  RunResult finishOldest() override;
  void abandonAll() override;

 private:
  struct Task {
    Request request;
    bool given = false;
    std::optional<std::string> result;
  };
  struct Worker {
    pid_t process;
    int socket;
    Task* task;
  };
  void giveOutTasks();
  Worker& hire();
  [[noreturn]] void serve(int socket);
  void collectResults();

  const unsigned jobs_;
  ForkRunner& runner_;
  bool hasRun_ = false;
  std::deque<Task> tasks_;
  std::vector<Worker> workers_;
};

}  // namespace heddle
