#include "base/thread_pool.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "base/cores.h"

namespace heddle {

// Only the caller makes an offer, and only the helper takes one or goes to sleep.
struct alignas(64) ThreadPool::Helper {
  enum State : std::uint32_t { Gone, Asleep, Idle, Offered, Working };

  bool move(State from, State to) { return state.compare_exchange_strong(from, to); }
  void serve(unsigned member);

  std::atomic<State> state = Gone;
  const std::function<void(unsigned)>* task = nullptr;
};

void ThreadPool::Helper::serve(unsigned member) {
  constexpr auto kAwake = std::chrono::microseconds(400);
  constexpr timespec kAsleep{0, 100'000'000};
  for (;;) {
    const auto until = std::chrono::steady_clock::now() + kAwake;
    spinUntil([&] { return state != Idle || std::chrono::steady_clock::now() > until; });
    if (move(Offered, Working)) {
      (*task)(member);
      state = Idle;
    } else if (move(Idle, Asleep)) {
      syscall(SYS_futex, &state, FUTEX_WAIT_PRIVATE, Asleep, &kAsleep);
      if (move(Asleep, Gone)) return;
    }
  }
}

void ThreadPool::startThread(std::function<void()> task) const {
  // The program's signals are for its own threads.
  sigset_t blocked;
  sigset_t before;
  sigfillset(&blocked);
  for (const int fault : {SIGSEGV, SIGBUS}) sigdelset(&blocked, fault);
  pthread_sigmask(SIG_BLOCK, &blocked, &before);
  try {
    std::thread([onThread = onThread_, task = std::move(task)] {
      onThread();
      task();
    }).detach();
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): the caller can do all the work
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

unsigned ThreadPool::spareMembers() {
  constexpr unsigned kMostUnasked = 32;
  constexpr auto kFresh = std::chrono::milliseconds(5);
  if (allowed_ == 0) allowed_ = std::min(allowedCores(), kMostUnasked);
  if (const auto now = std::chrono::steady_clock::now(); allowed_ > 1 && now - countedAt_ > kFresh) {
    const auto awake =
        std::ranges::count(helpers_, Helper::Idle, [](const auto& helper) { return helper->state.load(); });
    spare_ = std::min<unsigned>(allowed_, idleCores() + awake);
    countedAt_ = now;
  }
  return spare_;
}

void ThreadPool::run(unsigned members, const std::function<void(unsigned)>& task) {
  if (members <= 1) return task(0);
  if (const pid_t own = getpid(); std::exchange(process_, own) != own) helpers_.clear();
  for (unsigned member = 1; member < members; ++member) {
    if (helpers_.size() < member) helpers_.push_back(std::make_shared<Helper>());
    Helper& helper = *helpers_[member - 1];
    helper.task = &task;
    const Helper::State was = helper.state.exchange(Helper::Offered);
    if (was == Helper::Gone) startThread([own = helpers_[member - 1], member] { own->serve(member); });
    if (was == Helper::Asleep) syscall(SYS_futex, &helper.state, FUTEX_WAKE_PRIVATE, 1);
  }
  task(0);
  for (unsigned member = 1; member < members; ++member) {
    Helper& helper = *helpers_[member - 1];
    if (!helper.move(Helper::Offered, Helper::Idle)) spinUntil([&] { return helper.state != Helper::Working; });
  }
}

void ThreadPool::share(unsigned members, std::size_t count, std::size_t grain,
                       const std::function<void(std::size_t, std::size_t)>& visit) {
  std::atomic<std::size_t> next = 0;
  run(std::min<std::size_t>({members, count / grain, kMostMembers}), [&](unsigned /*member*/) {
    for (std::size_t begin = 0; (begin = next.fetch_add(grain)) < count;) visit(begin, std::min(count, begin + grain));
  });
}

void spinUntil(const std::function<bool()>& holds) {
  constexpr unsigned kLooksBeforeYielding = 256;
  for (unsigned looks = 0; !holds(); ++looks) {
    if (looks >= kLooksBeforeYielding) std::this_thread::yield();
  }
}

}  // namespace heddle
