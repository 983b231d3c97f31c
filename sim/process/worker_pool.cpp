#include "process/worker_pool.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "base/descriptors.h"
#include "base/refusal.h"
#include "process/locality.h"
#include "search/wire.h"

namespace heddle {

RunResult WorkerPool::finishOldest() {
  // The first run is made here, because it records the input that the workers will inherit.
  if (!std::exchange(hasRun_, true)) {
    runner_.start(tasks_.front().request);
    tasks_.pop_front();
    return runner_.finishOldest();
  }
  for (giveOutTasks(); !tasks_.front().result; giveOutTasks()) {
    // A worker that is interrupted still answers, with what its run has found so far.
    for (const Worker& worker : runner_.isInterrupted() ? std::span(workers_) : std::span<Worker>())
      kill(worker.process, SIGTERM);
    collectResults();
  }
  const std::string packed = std::move(tasks_.front().result).value_or("");
  tasks_.pop_front();
  return unpack<RunResult>(packed);
}

void WorkerPool::giveOutTasks() {
  for (Task& task : tasks_) {
    if (task.given) continue;
    const auto idle = std::ranges::find(workers_, nullptr, &Worker::task);
    if (idle == workers_.end() && workers_.size() == jobs_) return;
    Worker& worker = idle != workers_.end() ? *idle : hire();
    worker.task = &task;
    task.given = true;
    sendMessage(worker.socket, pack(task.request));  // a worker that has gone shows when its result is due
  }
}

WorkerPool::Worker& WorkerPool::hire() {
  std::array<int, 2> ends{};
  checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "connect to a job");
  const pid_t process = checked(fork(), "start a job");
  close(ends[process == 0 ? 0 : 1]);
  if (process == 0) serve(ends[1]);
  return workers_.emplace_back(Worker{process, ends[0], nullptr});
}

void WorkerPool::serve(int socket) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  std::signal(SIGINT, SIG_IGN);
  for (const Worker& other : workers_) close(other.socket);
  runner_.standAlone(bindToProcessor(workers_.size(), jobs_));
  takeOwnCopyOfCode();
  while (const std::optional<std::string> request = receiveMessage(socket)) {
    RunResult result;
    try {
      result = runner_.run(unpack<Request>(*request));
    } catch (const BadInput& error) {
      result = RunResult{.refusal = error.what()};
    }
    if (!sendMessage(socket, pack(std::move(result)))) break;
  }
  for (;;) std::raise(SIGKILL);
}

void WorkerPool::collectResults() {
  constexpr int kLookUpMilliseconds = 100;
  std::vector<pollfd> sockets;
  sockets.reserve(workers_.size());
  for (const Worker& worker : workers_) sockets.push_back({worker.task != nullptr ? worker.socket : -1, POLLIN, 0});
  if (poll(sockets.data(), sockets.size(), kLookUpMilliseconds) <= 0) return;
  for (std::size_t i = 0; i < workers_.size(); ++i) {
    if (sockets[i].revents == 0) continue;
    Task& task = *std::exchange(workers_[i].task, nullptr);
    task.result = receiveMessage(workers_[i].socket);
    if (!task.result) throw BadInput("one of the search's jobs was killed");
  }
}

void WorkerPool::abandonAll() {
  for (const Worker& worker : std::exchange(workers_, {})) {
    kill(worker.process, SIGKILL);
    while (waitpid(worker.process, nullptr, 0) < 0 && errno == EINTR) {
    }
    close(worker.socket);
  }
  tasks_.clear();
}

}  // namespace heddle
