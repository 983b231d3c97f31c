// Threads that help their caller with one task at a time. They stay for a moment after each, because to start one takes
// longer than a small task does.
#pragma once
#include <sys/types.h>

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <vector>

namespace heddle {

class ThreadPool {
 public:
  // `onThread` is the first thing that each helper calls.
  explicit ThreadPool(std::function<void()> onThread) : onThread_(std::move(onThread)) {}

  // Runs the task as member 0, and offers it to `members - 1` helpers. One that has not begun when member 0 ends is
  // left out, so member 0 must be able to do all the work.
  void run(unsigned members, const std::function<void(unsigned member)>& task);
  // Visits 0 to `count` in ranges of at most `grain`.
  void share(unsigned members, std::size_t count, std::size_t grain,
             const std::function<void(std::size_t begin, std::size_t end)>& visit);
  // The members to use where the user has named no number: as many as have a core to themselves. Tests that run side
  // by side then take one each.
  unsigned spareMembers();

  static constexpr unsigned kMostMembers = 128;

 private:
  void startThread(std::function<void()> task) const;

  struct Helper;

  std::function<void()> onThread_;
  std::vector<std::shared_ptr<Helper>> helpers_;  // each thread holds its own too
  unsigned allowed_ = 0;
  unsigned spare_ = 1;
  std::chrono::steady_clock::time_point countedAt_;
  pid_t process_ = 0;  // that has those threads
};

// Waits for another member, which is expected to be running.
void spinUntil(const std::function<bool()>& holds);

// For sections that are shorter than a sleep.
class SpinLock {
 public:
  void lock() {
    while (held_.exchange(true, std::memory_order_acquire))
      spinUntil([&] { return !held_.load(std::memory_order_relaxed); });
  }
  void unlock() { held_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool> held_ = false;
};

}  // namespace heddle
