// Stand-ins for the C library's thread functions, so that heddle sees threads start, wait and wake each other.
//
// The real mutexes and semaphores stay the truth. A thread only ever tries them, and blocks in heddle if that fails.
#include <linux/futex.h>
#include <semaphore.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdarg>

#include "process/interposing.h"

using namespace heddle;
using std::chrono::nanoseconds;

namespace {

using Limit = std::optional<nanoseconds>;

nanoseconds durationOf(const timespec& time) {
  constexpr time_t kForever = time_t{1} << 32;
  return std::chrono::seconds(std::clamp<time_t>(time.tv_sec, 0, kForever)) + nanoseconds(time.tv_nsec);
}

Limit until(clockid_t clock, const timespec* deadline) {
  timespec now{};
  if (deadline == nullptr || clock_gettime(clock, &now) != 0) return std::nullopt;
  return std::max(durationOf(*deadline) - durationOf(now), nanoseconds(0));
}

// glibc keeps these attributes in the objects themselves.
bool isOfProcesses(const pthread_mutex_t* mutex) { return (mutex->__data.__kind & 128) != 0; }
bool isOfProcesses(const pthread_rwlock_t* lock) { return lock->__data.__shared != 0; }
bool isOfProcesses(const pthread_cond_t* condition) { return (condition->__data.__wrefs & 1) != 0; }
clockid_t clockOf(const pthread_cond_t* condition) {
  return (condition->__data.__wrefs & 2) != 0 ? CLOCK_MONOTONIC : CLOCK_REALTIME;
}
bool wouldCatchItself(const pthread_mutex_t* mutex) {
  return (mutex->__data.__kind & 3) == PTHREAD_MUTEX_ERRORCHECK && mutex->__data.__owner == gettid();
}

struct Start {
  void* (*function)(void*);
  void* argument;
  HostAgent* agent;  // null for a library's own thread
};

void endThread(void* /*unused*/) {
  if (!isProgramsCall()) return;
  {
    const Synchronising call(nullptr);
    call.agents.exitThread(pthread_self());
  }
  hostThreadIsUnseen = true;
}

// A key's destructor runs however the thread ends, and after those of its thread_local objects.
void watchForEnd() {
  static const pthread_key_t key = [] {
    pthread_key_t made{};
    pthread_key_create(&made, endThread);
    return made;
  }();
  pthread_setspecific(key, &key);
}

void* startThread(void* given) {
  const Start start = *std::unique_ptr<Start>(static_cast<Start*>(given));
  hostThreadIsUnseen = start.agent == nullptr;
  if (start.agent != nullptr) {
    const Baton first(programsDevice().threads(), nullptr, start.agent);
    watchForEnd();
  }
  return start.function(start.argument);
}

[[gnu::always_inline]] inline int join(pthread_t thread, void** result, Limit limit, int timeout) {
  {
    const Synchronising call(pointerTo(thread));
    if (!call.take({"waits here for a thread to end", 0, limit},
                   [&] { return call.agents.threads().find(thread) == nullptr; }))
      return timeout;
  }
  return HEDDLE_NEXT(pthread_join)(thread, result);
}

template <class Lock>
[[gnu::always_inline]] inline int takeLock(Lock* lock, int (*attempt)(Lock*), Limit limit) {
  const Synchronising call(lock);
  int result = 0;
  const bool taken = call.take({"waits here for a lock", 0, limit, isOfProcesses(lock)},
                               [&] { return (result = attempt(lock)) != EBUSY; });
  return taken ? result : ETIMEDOUT;
}

template <class Lock>
[[gnu::always_inline]] inline int tryLock(Lock* lock, int (*attempt)(Lock*)) {
  if (!isAmongThreads()) return attempt(lock);
  const Synchronising call(lock);
  call.step();
  const int result = attempt(lock);
  if (result == 0) call.acquire();
  return result;
}

template <class Lock>
[[gnu::always_inline]] inline int giveUp(Lock* lock, int (*real)(Lock*)) {
  if (!isAmongThreads()) return real(lock);
  const Synchronising call(lock);
  call.step();
  call.release();
  return real(lock);
}

[[gnu::always_inline]] inline int waitOn(pthread_cond_t* condition, pthread_mutex_t* mutex, Limit limit) {
  bool woken = false;
  {
    const Synchronising call(mutex);
    call.step();
    call.agents.touch(addressOf(condition), Effect::Writes);
    call.release();
    if (const int error = HEDDLE_NEXT(pthread_mutex_unlock)(mutex)) return error;
    woken = call.agents.block({"waits here for a condition variable", addressOf(condition), limit});
  }
  takeLock(mutex, HEDDLE_NEXT(pthread_mutex_trylock), std::nullopt);
  pthread_testcancel();
  return woken ? 0 : ETIMEDOUT;
}

[[gnu::always_inline]] inline void notify(pthread_cond_t* condition, unsigned most) {
  if (!isAmongThreads()) return;
  const Synchronising call(condition);
  call.agents.step({.size = 1}, false);
  call.agents.touch(addressOf(condition), Effect::Writes);
  call.agents.wake(addressOf(condition), most);
}

[[gnu::always_inline]] inline int takeUnit(sem_t* semaphore, Limit limit) {
  bool taken = false;
  {
    const Synchronising call(semaphore);
    taken = call.take({"waits here for a semaphore", 0, limit, true},
                      [&] { return HEDDLE_NEXT(sem_trywait)(semaphore) == 0; });
  }
  return taken ? 0 : (errno = ETIMEDOUT, -1);
}

// False if the real call is to be made.
[[gnu::always_inline]] inline bool pauseFor(Limit time) {
  const bool seen = (std::exchange(__heddle_host_watch.nextCall, 0) & kHostSeen) != 0;
  if (!isProgramsCall()) return false;
  {
    const Synchronising call(nullptr);
    if (__heddle_host_watch.company == 0 && call.agents.streams().waiting() == 0) return false;
    call.agents.giveWay(time, seen);
  }
  if (time) pthread_testcancel();
  return true;
}

bool isValid(const timespec* time) {
  return time != nullptr && time->tv_sec >= 0 && time->tv_nsec >= 0 && time->tv_nsec < 1'000'000'000;
}

// The baton guards it.
std::map<const void*, Gathering>& barriers() {
  static auto& all = *new std::map<const void*, Gathering>;
  return all;
}

}  // namespace

// The C library's headers name the parameters with reserved words.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

int pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*function)(void*),
                   void* argument) noexcept {
  const auto real = HEDDLE_NEXT(pthread_create);
  if (!isProgramsCall()) {
    return hostThreadIsUnseen && !Baton::isHeld()
               ? real(thread, attributes, startThread, new Start{function, argument, nullptr})
               : real(thread, attributes, function, argument);
  }
  const Synchronising call(nullptr);
  if (gettid() == getpid()) watchForEnd();
  HostAgent& agent = call.agents.spawn();
  const int error = real(&agent.handle, attributes, startThread, new Start{function, argument, &agent});
  *thread = agent.handle;
  if (error != 0) call.agents.threads().remove(agent);
  return error;
}

int pthread_join(pthread_t thread, void** result) {
  return isProgramsCall() && thread != pthread_self() ? join(thread, result, std::nullopt, 0)
                                                      : HEDDLE_NEXT(pthread_join)(thread, result);
}

int pthread_tryjoin_np(pthread_t thread, void** result) noexcept {
  return isProgramsCall() ? join(thread, result, nanoseconds(0), EBUSY)
                          : HEDDLE_NEXT(pthread_tryjoin_np)(thread, result);
}

int pthread_timedjoin_np(pthread_t thread, void** result, const timespec* deadline) {
  return isProgramsCall() ? join(thread, result, until(CLOCK_REALTIME, deadline), ETIMEDOUT)
                          : HEDDLE_NEXT(pthread_timedjoin_np)(thread, result, deadline);
}

int pthread_cancel(pthread_t thread) {
  if (!isAmongThreads() || thread == pthread_self()) return HEDDLE_NEXT(pthread_cancel)(thread);
  const Synchronising call(nullptr);
  HostAgent* target = call.agents.threads().find(thread);
  if (target != nullptr && target->state == HostAgent::State::Blocked) target->state = HostAgent::State::Ready;
  if (target != nullptr) target->known.join(call.agents.threads().release());
  return HEDDLE_NEXT(pthread_cancel)(thread);
}

int pthread_mutex_lock(pthread_mutex_t* mutex) noexcept {
  return isAmongThreads() && !wouldCatchItself(mutex)
             ? takeLock(mutex, HEDDLE_NEXT(pthread_mutex_trylock), std::nullopt)
             : HEDDLE_NEXT(pthread_mutex_lock)(mutex);
}

#define HEDDLE_LOCK_FORMS(kind, timed, clocked, attempt)                                                         \
  int pthread_##kind##_##attempt(pthread_##kind##_t* lock) noexcept {                                            \
    return tryLock(lock, HEDDLE_NEXT(pthread_##kind##_##attempt));                                               \
  }                                                                                                              \
  int pthread_##kind##_##clocked(pthread_##kind##_t* lock, clockid_t clock, const timespec* deadline) noexcept { \
    return isAmongThreads() ? takeLock(lock, HEDDLE_NEXT(pthread_##kind##_##attempt), until(clock, deadline))    \
                            : HEDDLE_NEXT(pthread_##kind##_##clocked)(lock, clock, deadline);                    \
  }                                                                                                              \
  int pthread_##kind##_##timed(pthread_##kind##_t* lock, const timespec* deadline) noexcept {                    \
    return pthread_##kind##_##clocked(lock, CLOCK_REALTIME, deadline);                                           \
  }
HEDDLE_LOCK_FORMS(mutex, timedlock, clocklock, trylock)
HEDDLE_LOCK_FORMS(rwlock, timedrdlock, clockrdlock, tryrdlock)
HEDDLE_LOCK_FORMS(rwlock, timedwrlock, clockwrlock, trywrlock)

int pthread_rwlock_rdlock(pthread_rwlock_t* lock) noexcept {
  return isAmongThreads() ? takeLock(lock, HEDDLE_NEXT(pthread_rwlock_tryrdlock), std::nullopt)
                          : HEDDLE_NEXT(pthread_rwlock_rdlock)(lock);
}

int pthread_rwlock_wrlock(pthread_rwlock_t* lock) noexcept {
  return isAmongThreads() ? takeLock(lock, HEDDLE_NEXT(pthread_rwlock_trywrlock), std::nullopt)
                          : HEDDLE_NEXT(pthread_rwlock_wrlock)(lock);
}

int pthread_spin_lock(pthread_spinlock_t* lock) noexcept {
  if (!isAmongThreads()) return HEDDLE_NEXT(pthread_spin_lock)(lock);
  Synchronising(lock).take({"waits here for a lock"}, [&] { return HEDDLE_NEXT(pthread_spin_trylock)(lock) == 0; });
  return 0;
}

int pthread_spin_trylock(pthread_spinlock_t* lock) noexcept { return tryLock(lock, HEDDLE_NEXT(pthread_spin_trylock)); }
int pthread_spin_unlock(pthread_spinlock_t* lock) noexcept { return giveUp(lock, HEDDLE_NEXT(pthread_spin_unlock)); }
int pthread_mutex_unlock(pthread_mutex_t* mutex) noexcept { return giveUp(mutex, HEDDLE_NEXT(pthread_mutex_unlock)); }
int pthread_rwlock_unlock(pthread_rwlock_t* lock) noexcept { return giveUp(lock, HEDDLE_NEXT(pthread_rwlock_unlock)); }

int pthread_cond_clockwait(pthread_cond_t* condition, pthread_mutex_t* mutex, clockid_t clock,
                           const timespec* deadline) {
  return isAmongThreads() && !isOfProcesses(condition)
             ? waitOn(condition, mutex, until(clock, deadline))
             : HEDDLE_NEXT(pthread_cond_clockwait)(condition, mutex, clock, deadline);
}

int pthread_cond_timedwait(pthread_cond_t* condition, pthread_mutex_t* mutex, const timespec* deadline) {
  return pthread_cond_clockwait(condition, mutex, clockOf(condition), deadline);
}

int pthread_cond_wait(pthread_cond_t* condition, pthread_mutex_t* mutex) {
  return isAmongThreads() && !isOfProcesses(condition) ? waitOn(condition, mutex, std::nullopt)
                                                       : HEDDLE_NEXT(pthread_cond_wait)(condition, mutex);
}

int pthread_cond_signal(pthread_cond_t* condition) noexcept {
  return notify(condition, 1), HEDDLE_NEXT(pthread_cond_signal)(condition);
}

int pthread_cond_broadcast(pthread_cond_t* condition) noexcept {
  return notify(condition, ~0U), HEDDLE_NEXT(pthread_cond_broadcast)(condition);
}

int pthread_barrier_init(pthread_barrier_t* barrier, const pthread_barrierattr_t* attributes, unsigned count) noexcept {
  int sharing = PTHREAD_PROCESS_PRIVATE;
  if (attributes != nullptr) pthread_barrierattr_getpshared(attributes, &sharing);
  if (isProgramsCall()) {
    const Synchronising call(barrier);
    sharing == PTHREAD_PROCESS_PRIVATE ? void(barriers()[barrier] = {count}) : void(barriers().erase(barrier));
  }
  return HEDDLE_NEXT(pthread_barrier_init)(barrier, attributes, count);
}

int pthread_barrier_wait(pthread_barrier_t* barrier) noexcept {
  if (isProgramsCall()) {
    const Synchronising call(barrier);
    if (const auto own = barriers().find(barrier); own != barriers().end())
      return own->second.arrive(call, "waits here at a barrier") ? PTHREAD_BARRIER_SERIAL_THREAD : 0;
  }
  return HEDDLE_NEXT(pthread_barrier_wait)(barrier);
}

int pthread_once(pthread_once_t* once, void (*function)()) {
  const auto real = HEDDLE_NEXT(pthread_once);
  if (!isAmongThreads()) return real(once, function);
  // The function may hand the baton on, and then the others must not wait for it in the C library.
  Synchronising(once).lock("waits here for another thread's call_once");
  const auto unlock = [](pthread_once_t* own) { Synchronising(own).unlock(); };
  const std::unique_ptr<pthread_once_t, decltype(unlock)> held(once);
  return real(once, function);
}

int sem_wait(sem_t* semaphore) {
  return isAmongThreads() ? takeUnit(semaphore, std::nullopt) : HEDDLE_NEXT(sem_wait)(semaphore);
}

int sem_clockwait(sem_t* semaphore, clockid_t clock, const timespec* deadline) {
  return isAmongThreads() ? takeUnit(semaphore, until(clock, deadline))
                          : HEDDLE_NEXT(sem_clockwait)(semaphore, clock, deadline);
}

int sem_timedwait(sem_t* semaphore, const timespec* deadline) {
  return sem_clockwait(semaphore, CLOCK_REALTIME, deadline);
}
int sem_trywait(sem_t* semaphore) noexcept {
  return tryLock(semaphore, HEDDLE_NEXT(sem_trywait)) == 0 ? 0 : (errno = EAGAIN, -1);
}
int sem_post(sem_t* semaphore) noexcept { return giveUp(semaphore, HEDDLE_NEXT(sem_post)); }

int sched_yield() noexcept { return pauseFor(std::nullopt) ? 0 : HEDDLE_NEXT(sched_yield)(); }
int usleep(useconds_t time) { return pauseFor(std::chrono::microseconds(time)) ? 0 : HEDDLE_NEXT(usleep)(time); }
unsigned sleep(unsigned time) { return pauseFor(std::chrono::seconds(time)) ? 0 : HEDDLE_NEXT(sleep)(time); }

int nanosleep(const timespec* time, timespec* left) {
  return isValid(time) && pauseFor(durationOf(*time)) ? 0 : HEDDLE_NEXT(nanosleep)(time, left);
}

int clock_nanosleep(clockid_t clock, int flags, const timespec* time, timespec* left) {
  return isValid(time) && pauseFor(flags == TIMER_ABSTIME ? until(clock, time) : durationOf(*time))
             ? 0
             : HEDDLE_NEXT(clock_nanosleep)(clock, flags, time, left);
}

// The C++ library builds futures, latches, semaphores and waits on atomics from futexes.
long syscall(long number, ...) noexcept {
  std::array<long, 6> words{};
  va_list rest;
  va_start(rest, number);
  for (long& word : words) word = va_arg(rest, long);
  va_end(rest);
  const auto real = [&] {
    return std::apply([&](auto... all) { return HEDDLE_NEXT(syscall)(number, all...); }, words);
  };
  if (number != SYS_futex || !isAmongThreads()) return real();

  const auto* word = pointerTo<const int>(words[0]);
  const auto operation = static_cast<int>(words[1]);
  const auto value = static_cast<int>(words[2]);
  const auto* time = pointerTo<const timespec>(words[3]);
  const int command = operation & FUTEX_CMD_MASK;
  if (command == FUTEX_WAKE || command == FUTEX_WAKE_BITSET) {
    const Synchronising call(word);
    call.step();
    call.release();
  }
  if (command != FUTEX_WAIT && command != FUTEX_WAIT_BITSET) return real();
  const Limit limit = command == FUTEX_WAIT_BITSET
                          ? until((operation & FUTEX_CLOCK_REALTIME) != 0 ? CLOCK_REALTIME : CLOCK_MONOTONIC, time)
                      : time != nullptr ? Limit(durationOf(*time))
                                        : std::nullopt;
  int error = 0;
  {
    const Synchronising call(word);
    call.step();
    error = *word != value                                                                 ? EAGAIN
            : call.agents.block({"waits here for another thread", addressOf(word), limit}) ? 0
                                                                                           : ETIMEDOUT;
    call.acquire();
  }
  return error == 0 ? 0 : (errno = error, -1);
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
