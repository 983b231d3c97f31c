// What the stand-ins for the C library's and OpenMP's thread functions have in common.
#pragma once
#include <atomic>

#include "abi/hooks.h"
#include "api/api.h"

namespace heddle {

// Until this is called, every stand-in only calls the real function.
void watchHostThreads();
// Whether a call comes from the program, and not from heddle or from a library's own workings.
bool isProgramsCall();
// And whether there is another thread for it to matter to.
inline bool isAmongThreads() { return __heddle_host_watch.company != 0 && isProgramsCall(); }

// The function that the name would mean without libheddle. A guarded static would itself wait by these functions.
#define HEDDLE_NEXT(name)                                    \
  ([] {                                                      \
    static constinit std::atomic<void*> real = nullptr;      \
    if (real == nullptr) real = heddle::findReal(#name);     \
    return reinterpret_cast<decltype(&::name)>(real.load()); \
  }())
void* findReal(const char* name);

// For as long as it lives, the thread is or is not in a library's own workings.
class Unseen {
 public:
  explicit Unseen(bool unseen = true) : before_(std::exchange(hostThreadIsUnseen, unseen)) {}
  Unseen(const Unseen&) = delete;
  Unseen& operator=(const Unseen&) = delete;
  ~Unseen() { hostThreadIsUnseen = before_; }

 private:
  bool before_;
};

// A call that synchronises host threads through an object. It holds the baton, and leaves errno as it was.
class Synchronising {
 public:
  [[gnu::always_inline]] explicit Synchronising(const volatile void* object)
      : object_(reinterpret_cast<Address>(object)), baton_(agents.threads(), __builtin_frame_address(0)) {}
  Synchronising(const Synchronising&) = delete;
  Synchronising& operator=(const Synchronising&) = delete;
  ~Synchronising() { errno = errno_; }

  void step() const { agents.step({.address = object_, .size = 4, .effect = Effect::Writes}, false); }
  void acquire() const { agents.threads().acquireFrom(object_); }
  // Also wakes those that are blocked on the object.
  void release() const {
    agents.threads().releaseTo(object_);
    agents.wake(object_);
  }
  // Blocks until `attempt` succeeds, and then acquires. False if the time ran out.
  template <class Attempt>
  bool take(Blocking how, Attempt attempt) const {
    how.object = object_;
    const auto end = std::chrono::steady_clock::now() + how.limit.value_or(std::chrono::nanoseconds(0));
    for (step(); !attempt(); step()) {
      if (!agents.block(how)) return false;
      if (how.limit) how.limit = std::max<std::chrono::nanoseconds>(end - std::chrono::steady_clock::now(), {});
    }
    acquire();
    return true;
  }

  // A lock that has no state but this, for the object's address.
  void lock(const char* waitsFor) const;
  bool tryLock() const;
  void unlock() const;

  Agents& agents = programsDevice().agents();

 private:
  int errno_ = errno;
  Address object_;
  Baton baton_;
};

// A barrier for so many threads.
struct Gathering {
  // True for the last to come.
  bool arrive(const Synchronising& call, const char* waitsFor);

  unsigned size = 0;
  unsigned arrived = 0;
  std::uint64_t phase = 0;
};

}  // namespace heddle
