// Stand-ins for the entry points of LLVM's and GCC's OpenMP libraries.
//
// Those libraries synchronise in ways that heddle cannot see. So a team's threads are agents only while they run a
// parallel region's body, and its barriers and locks are heddle's own.
#include <array>
#include <cstdarg>
#include <future>

#include "base/refusal.h"
#include "process/interposing.h"

using namespace heddle;

extern "C" {
int omp_get_thread_num();
int omp_get_num_threads();
void GOMP_taskwait();
void GOMP_barrier();
void GOMP_loop_end_nowait();
void GOMP_sections_end_nowait();
void __kmpc_barrier(void* place, int thread);
void __kmpc_fork_call(void* place, int count, void (*body)(int*, int*, ...), ...);
}

namespace {

class Team {
 public:
  static inline thread_local Team* current = nullptr;

  // Each thread of the team calls it.
  void run(const std::function<void()>& body) {
    const int number = HEDDLE_NEXT(omp_get_thread_num)();
    if (number == 0) form(HEDDLE_NEXT(omp_get_num_threads)());
    std::shared_future(formed_).wait();
    const Unseen seen(false);
    if (number != 0) const Baton first(programsDevice().threads(), nullptr, members_[number - 1]);
    Team* outer = std::exchange(current, this);
    body();
    HEDDLE_NEXT(GOMP_taskwait)();
    current = outer;
    const Synchronising call(this);
    if (number == 0) {
      call.take({"waits here for the rest of its team"}, [&] { return left_ == members_.size(); });
    } else {
      call.agents.exitThread(addressOf(this));
      ++left_;
    }
  }

  [[gnu::always_inline]] void barrier() {
    // A real barrier would run the team's tasks.
    HEDDLE_NEXT(GOMP_taskwait)();
    barrier_.arrive(Synchronising(this), "waits here at an OpenMP barrier");
  }

 private:
  void form(unsigned size) {
    const Synchronising call(this);
    barrier_.size = size;
    while (members_.size() + 1 < size) members_.push_back(&call.agents.spawn());
    forming_.set_value();
  }

  std::promise<void> forming_;
  const std::shared_future<void> formed_ = forming_.get_future();
  std::vector<HostAgent*> members_;  // all but the first
  std::size_t left_ = 0;
  Gathering barrier_;
};

// The rest are a region's other arguments, whichever it has.
using GnuRegion = void(void (*body)(void*), void* data, long, long, long, long, long, long);

void runRegion(GnuRegion* real, void (*body)(void*), void* data, const std::array<long, 6>& rest) {
  const auto [a, b, c, d, e, f] = rest;
  if (!isProgramsCall()) return real(body, data, a, b, c, d, e, f);
  Team team;
  std::function<void()> member = [&] { team.run([&] { body(data); }); };
  const Unseen unseen;
  real([](void* own) { (*static_cast<std::function<void()>*>(own))(); }, &member, a, b, c, d, e, f);
}

}  // namespace

extern "C" {

#define HEDDLE_GNU_REGION(name)                                                                       \
  void GOMP_##name(void (*body)(void*), void* data, long a, long b, long c, long d, long e, long f) { \
    runRegion(HEDDLE_NEXT(GOMP_##name), body, data, {a, b, c, d, e, f});                              \
  }
HEDDLE_GNU_REGION(parallel)
HEDDLE_GNU_REGION(parallel_sections)
HEDDLE_GNU_REGION(parallel_loop_static)
HEDDLE_GNU_REGION(parallel_loop_dynamic)
HEDDLE_GNU_REGION(parallel_loop_guided)
HEDDLE_GNU_REGION(parallel_loop_runtime)
HEDDLE_GNU_REGION(parallel_loop_nonmonotonic_dynamic)
HEDDLE_GNU_REGION(parallel_loop_nonmonotonic_guided)
HEDDLE_GNU_REGION(parallel_loop_nonmonotonic_runtime)
HEDDLE_GNU_REGION(parallel_loop_maybe_nonmonotonic_runtime)

void __kmpc_fork_call(void* place, int count, void (*body)(int*, int*, ...), ...) {
  // The body has a parameter for each variable that it captures, and ignores any further arguments.
  std::array<void*, 128> captured{};
  if (std::cmp_greater(count, captured.size()))
    refuse("cannot simulate an OpenMP region that uses more than 128 variables from outside");
  va_list rest;
  va_start(rest, body);
  for (void*& variable : std::span(captured).first(count)) variable = va_arg(rest, void*);
  va_end(rest);
  Team team;
  using Member = std::function<void(int*, int*)>;
  Member member = [&, watched = isProgramsCall()](int* thread, int* number) {
    const auto run = [&] { std::apply([&](auto... all) { body(thread, number, all...); }, captured); };
    watched ? team.run(run) : run();
  };
  void (*const entry)(int*, int*, Member*) = [](int* thread, int* number, Member* own) { (*own)(thread, number); };
  const Unseen unseen;
  HEDDLE_NEXT(__kmpc_fork_call)(place, 1, reinterpret_cast<decltype(body)>(reinterpret_cast<void*>(entry)), &member);
}

void __kmpc_barrier(void* place, int thread) {
  Team::current != nullptr ? Team::current->barrier() : HEDDLE_NEXT(__kmpc_barrier)(place, thread);
}
void GOMP_barrier() { Team::current != nullptr ? Team::current->barrier() : HEDDLE_NEXT(GOMP_barrier)(); }
void GOMP_loop_end() { HEDDLE_NEXT(GOMP_loop_end_nowait)(), GOMP_barrier(); }
void GOMP_sections_end() { HEDDLE_NEXT(GOMP_sections_end_nowait)(), GOMP_barrier(); }

void omp_set_lock(void* lock) { Synchronising(lock).lock("waits here for an OpenMP lock"); }
void omp_unset_lock(void* lock) { Synchronising(lock).unlock(); }
int omp_test_lock(void* lock) { return Synchronising(lock).tryLock() ? 1 : 0; }
void GOMP_critical_name_start(void* name) { omp_set_lock(name); }
void GOMP_critical_name_end(void* name) { omp_unset_lock(name); }
void GOMP_critical_start() { omp_set_lock(reinterpret_cast<void*>(&GOMP_critical_name_start)); }
void GOMP_critical_end() { omp_unset_lock(reinterpret_cast<void*>(&GOMP_critical_name_start)); }
void __kmpc_critical(void* /*place*/, int /*thread*/, void* name) { omp_set_lock(name); }
void __kmpc_critical_with_hint(void* /*place*/, int /*thread*/, void* name, unsigned /*hint*/) { omp_set_lock(name); }
void __kmpc_end_critical(void* /*place*/, int /*thread*/, void* name) { omp_unset_lock(name); }

// A reduction is a critical section.
int __kmpc_reduce_nowait(void* /*place*/, int /*thread*/, int, std::size_t, void*, void*, void* name) {
  return omp_set_lock(name), 1;
}
void __kmpc_end_reduce_nowait(void* /*place*/, int /*thread*/, void* name) { omp_unset_lock(name); }
int __kmpc_reduce(void* /*place*/, int /*thread*/, int, std::size_t, void*, void*, void* name) {
  return omp_set_lock(name), 1;
}
void __kmpc_end_reduce(void* place, int thread, void* name) { omp_unset_lock(name), __kmpc_barrier(place, thread); }

}  // extern "C"
