// Launches, copies, host threads and devices, side by side.
#include <heddle/gtest.h>

#include <atomic>
#include <condition_variable>
#include <future>
#include <mutex>
#include <set>
#include <thread>

#include "verdicts.h"

namespace {

using heddle::Kind;
using heddle::Strategy;
using testing::ElementsAre;
using testing::HasSubstr;

enum Fence : std::uint8_t { kNone, kDevice, kSystem };

__device__ void fence(Fence which) {
  if (which == kDevice) __threadfence();
  if (which == kSystem) __threadfence_system();
}

__global__ void bump(int* value) { *value += 1; }
__global__ void raise(volatile int* flag) { *flag = 1; }
__global__ void await(const volatile int* flag) {
  while (*flag == 0) {
  }
}
__global__ void send(int* value, volatile int* flag, Fence which) {
  *value += 1;
  fence(which);
  *flag = 1;
  value[1] = 1;
}
__global__ void receive(int* value, const volatile int* flag, Fence which) {
  while (*flag == 0) {
  }
  fence(which);
  *value += 1;
}
// Its threads are never parked.
__global__ void awaitTogether(const volatile int* flag) {
  for (int tries = 0; __syncthreads_or(threadIdx.x == 0 && *flag != 0) == 0; ++tries) assert(tries < 1 << 20);
}

struct Rig {
  cudaStream_t a = nullptr, b = nullptr;
  int* value = nullptr;
  int* flag = nullptr;

  Rig() {
    cudaStreamCreateWithFlags(&a, cudaStreamNonBlocking);
    cudaStreamCreateWithFlags(&b, cudaStreamNonBlocking);
    cudaMallocHost(&value, 2 * sizeof(int));
    cudaMallocHost(&flag, 2 * sizeof(int));
    value[0] = value[1] = flag[0] = flag[1] = 0;
  }
  void in(cudaStream_t stream) const { bump<<<1, 1, 0, stream>>>(value); }
  void finish(cudaStream_t stream) const { in(stream), cudaStreamSynchronize(stream); }
  void poll() const {
    while (*static_cast<volatile int*>(flag) == 0) {
    }
  }
  void set() const { *static_cast<volatile int*>(flag) = 1; }
};

using Scene = std::function<void(const Rig&)>;

// What the fast schedule finds, if a few seeds find the same.
std::string verdictOf(const Scene& scene, std::uint32_t devices = 1) {
  const auto body = [&] { scene(Rig()); };
  const std::string fast = verdictOn(body, {.devices = devices});
  for (std::uint64_t seed = 1; seed <= 8; ++seed) {
    const std::string other = verdictOn(body, {.seed = seed, .devices = devices});
    if (other.substr(0, other.find(' ')) != fast.substr(0, fast.find(' '))) return fast + ", but " + other;
  }
  return fast.substr(0, fast.find(' '));
}

#define GIVES(verdict, ...) EXPECT_EQ(verdictOf([](const Rig& r) { __VA_ARGS__; }), verdict)
#define ON_TWO(verdict, ...) EXPECT_EQ(verdictOf([](const Rig& r) { __VA_ARGS__; }, 2), verdict)
#define RUN(kernel, stream, ...) kernel<<<1, 1, 0, stream>>>(__VA_ARGS__)

TEST(Agents, AKernelMayWaitForLaterWork) {
  GIVES("", RUN(receive, r.a, r.value, r.flag, kDevice), RUN(send, r.b, r.value, r.flag, kDevice));
  GIVES("data-race", RUN(receive, r.a, r.value, r.flag, kDevice), RUN(send, r.b, r.value, r.flag, kNone));
  GIVES("data-race?", RUN(receive, r.a, r.value, r.flag, kNone), RUN(send, r.b, r.value, r.flag, kDevice));
  GIVES("", awaitTogether<<<1, 4, 0, r.a>>>(r.flag), RUN(raise, r.b, r.flag));
  GIVES("", RUN(receive, r.a, r.value, r.flag, kDevice), r.in(r.b), cudaMemsetAsync(r.flag, 1, sizeof(int), r.b));
}

TEST(Agents, AFlagCarriesStreamOrderOnBothSides) {
  GIVES("", RUN(await, r.a, r.flag), r.in(r.a), r.in(r.b), RUN(raise, r.b, r.flag));
  GIVES("", RUN(await, r.a, r.flag), r.in(r.a), RUN(send, r.b, r.value, r.flag, kDevice));
  GIVES("data-race", RUN(await, r.a, r.flag), r.in(r.a), RUN(raise, r.b, r.flag), r.in(r.b));
}

TEST(Agents, TheHostFollowsOnlyWhatAKernelReleasedToIt) {
  GIVES("", RUN(send, r.a, r.value, r.flag, kSystem), r.poll(), r.value[0] += 1, r.in(r.b));
  GIVES("", r.in(r.a), RUN(raise, r.a, r.flag), r.poll(), r.value[0] += 1);
  GIVES("data-race", RUN(send, r.a, r.value, r.flag, kSystem), r.poll(), r.value[1] += 1);
  GIVES("data-race", RUN(send, r.a, r.value, r.flag, kDevice), r.poll(), r.value[0] += 1);
}

TEST(Agents, AKernelFollowsOnlyWhatTheHostDidBeforeItsFlag) {
  GIVES("", RUN(receive, r.a, r.value, r.flag, kSystem), *r.value += 1, r.set());
  GIVES("data-race", RUN(receive, r.a, r.value, r.flag, kSystem), r.set(), *r.value += 1);
  GIVES("", RUN(await, r.a, r.flag); EXPECT_EQ(cudaStreamQuery(r.a), cudaErrorNotReady); r.set());
}

TEST(Agents, AHangSaysWhoWaitsForWhom) {
  const heddle::Report report = heddle::run([] {
    const Rig r;
    RUN(await, r.a, r.flag), RUN(raise, r.a, r.flag + 1);
    RUN(receive, r.b, r.value, r.flag + 1, kDevice), RUN(raise, r.b, r.flag);
    cudaDeviceSynchronize();
  });
  ASSERT_EQ(report.findings.size(), 1U) << report;
  EXPECT_EQ(report.findings[0].kind, Kind::Livelock);
  EXPECT_THAT(testing::PrintToString(report), testing::AllOf(HasSubstr("await"), HasSubstr("::receive"),
                                                             HasSubstr("cannot begin"), HasSubstr("host thread 0")));
  GIVES("livelock", RUN(await, r.a, r.flag), RUN(raise, r.a, r.flag));
}

TEST(StreamOrder, IsNoMoreThanIsDocumented) {
  cudaStream_t idle = nullptr;
  cudaStreamCreate(&idle);
  EXPECT_EQ(verdictOf([&](const Rig& r) { r.in(nullptr), cudaStreamSynchronize(idle), *r.value += 1; }), "data-race");
  EXPECT_EQ(verdictOf([&](const Rig& r) { r.in(idle), cudaStreamSynchronize(nullptr), *r.value += 1; }), "");
  GIVES("data-race", r.in(r.a), cudaStreamQuery(r.a), *r.value += 1);
  GIVES("", r.in(r.a); while (cudaStreamQuery(r.a) == cudaErrorNotReady){}* r.value += 1);
  GIVES("data-race", r.in(r.a); for (int i = 0; i < 3000; ++i) RUN(raise, r.a, r.flag); *r.value += 1);
  GIVES("api-misuse", cudaMemcpy(r.value, reinterpret_cast<char*>(r.value) + 1, 4, cudaMemcpyDefault));
  GIVES("api-misuse", cudaLaunchHostFunc(r.a, [](void* value) { cudaFreeHost(value); }, r.value));
}

int* pooled(cudaStream_t stream) {
  int* memory = nullptr;
  cudaMallocAsync(&memory, sizeof(int), stream);
  return memory;
}

TEST(StreamOrder, BoundsTheLifeOfPooledMemory) {
  GIVES("", int* own = pooled(r.a); RUN(raise, r.a, own), cudaFreeAsync(own, r.a), cudaFree(pooled(r.b)));
  GIVES("use-after-free", RUN(raise, r.b, pooled(r.a)));
  GIVES("use-after-free", cudaMemsetAsync(pooled(r.a), 0, sizeof(int), r.b));
  GIVES("use-after-free", int* own = pooled(r.a);
        cudaStreamSynchronize(r.a), RUN(raise, r.a, own), cudaFreeAsync(own, r.b));
  GIVES("use-after-free", int* own = pooled(r.a); RUN(raise, r.a, own), cudaFree(own));
}

TEST(StreamOrder, LetsOnlyASearchDenyOneStreamsQuery) {
  std::set<cudaError_t> answers;
  const auto body = [&] {
    const Rig r;
    r.in(r.a);
    answers.insert(cudaStreamQuery(r.a));
  };
  for (std::uint64_t seed = 1; seed <= 8; ++seed) heddle::run({.seed = seed}, body);
  EXPECT_THAT(answers, ElementsAre(cudaSuccess));
  EXPECT_TRUE(heddle::explore({.strategy = Strategy::Exhaustive}, body).complete());
  EXPECT_THAT(answers, ElementsAre(cudaSuccess, cudaErrorNotReady));
}

// Each of the three may wait before it lets the next begin, after that, or never.
enum Wait : std::uint8_t { kFirst, kAfter, kNever };

__global__ void stage(int* value, Wait wait) {
  if (wait == kFirst) cudaGridDependencySynchronize();
  cudaTriggerProgrammaticLaunchCompletion();
  if (wait == kAfter) cudaGridDependencySynchronize();
  if (value != nullptr) *value += 1;
}

template <class... Parameters>
void dependent(cudaStream_t stream, void (*kernel)(Parameters...), std::type_identity_t<Parameters>... arguments) {
  cudaLaunchAttribute early{cudaLaunchAttributeProgrammaticStreamSerialization};
  early.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t configuration{1, 1, 0, stream, &early, 1};
  cudaLaunchKernelEx(&configuration, kernel, arguments...);
}

__global__ void draw(int* counter, int* ticket) {
  cudaTriggerProgrammaticLaunchCompletion();
  *ticket = atomicAdd(counter, 1);
}

TEST(DependentLaunch, FollowsOnlyWhatItHasWaitedFor) {
  GIVES("", RUN(stage, r.a, r.value, kNever), dependent(r.a, stage, r.value, kAfter), r.in(r.a));
  GIVES("data-race", r.in(nullptr), dependent(nullptr, stage, r.value, kNever));
  GIVES("", r.in(r.a), dependent(r.a, stage, nullptr, kFirst), dependent(r.a, stage, r.value, kNever));
  GIVES("data-race", r.in(r.a), dependent(r.a, stage, nullptr, kAfter), dependent(r.a, stage, r.value, kNever));
}

// The tickets that the first of two or three draws can get.
std::set<int> ticketsOf(const Scene& scene, Strategy strategy, std::uint64_t mostSchedules = 0) {
  std::set<int> tickets;
  const heddle::Report report =
      heddle::explore({.schedules = strategy == Strategy::Exhaustive ? mostSchedules : 60, .strategy = strategy}, [&] {
        const Rig r;
        scene(r);
        cudaDeviceSynchronize();
        tickets.insert(*r.value);
      });
  EXPECT_TRUE(report.clean() && report.complete() == (strategy == Strategy::Exhaustive)) << report;
  return tickets;
}

__global__ void drawTwice(int* counter, int* gap) {
  const int first = atomicAdd_system(counter, 1);
  *gap = atomicAdd_system(counter, 1) - first;
}

TEST(Searches, VaryTheOrderOfAgents) {
  for (const Strategy strategy : {Strategy::Random, Strategy::Pct, Strategy::Exhaustive}) {
    const auto expect = [&](std::set<int> tickets, std::uint64_t mostSchedules, const Scene& scene) {
      EXPECT_EQ(ticketsOf(scene, strategy, mostSchedules), tickets) << static_cast<int>(strategy);
    };
    expect({1, 2}, 3, [](const Rig& r) { RUN(drawTwice, r.a, r.flag, r.value), RUN(draw, r.b, r.flag, r.value + 1); });
    expect({1, 2}, 3, [](const Rig& r) { RUN(drawTwice, r.a, r.flag, r.value), std::atomic_ref(*r.flag) += 1; });
    expect({0, 1}, 2, [](const Rig& r) { RUN(draw, r.a, r.flag, r.value), dependent(r.a, draw, r.flag, r.value + 1); });
    expect({0, 1}, 4, [](const Rig& r) {
      const std::jthread other([&] { RUN(draw, r.a, r.flag, r.value + 1); });
      RUN(draw, r.a, r.flag, r.value);
    });
  }
}

// Two threads use the value in their own streams, with this around it.
template <class Shared>
std::string inTurn(void (*first)(Shared&, const heddle::Body&), void (*second)(Shared&, const heddle::Body&)) {
  return verdictOf([=](const Rig& r) {
    Shared shared{};
    const std::jthread other([&] { second(shared, [&] { r.finish(r.b); }); });
    first(shared, [&] { r.finish(r.a); });
  });
}

#define THREADS(verdict, Shared, first, second) \
  EXPECT_EQ(inTurn<Shared>([](auto& s, const auto& use) { first; }, [](auto& s, const auto& use) { second; }), verdict)

struct Signal {
  std::mutex mutex;
  std::condition_variable changed;
  bool done;

  void set() { std::scoped_lock{mutex}, done = true, changed.notify_one(); }
  void wait() {
    std::unique_lock lock(mutex);
    changed.wait(lock, [&] { return done; });
  }
};

void spin(const std::atomic<bool>& flag, std::memory_order order) {
  while (!flag.load(order)) {
  }
}

TEST(HostThreads, AreOrderedByTheirOwnSynchronisation) {
  using namespace std::chrono_literals;
  THREADS("", std::mutex, (std::scoped_lock{s}, use()), (std::scoped_lock{s}, use()));
  THREADS("", Signal, (use(), s.set()), (s.wait(), use()));
  THREADS("data-race", Signal, (s.set(), use()), (s.wait(), use()));
  THREADS("", std::promise<void>, (s.get_future().wait(), use()), (use(), s.set_value()));
  THREADS("", std::atomic<bool>, (use(), s = true), (spin(s, std::memory_order_acquire), use()));
  THREADS("", std::atomic<bool>, (s.wait(false), use()), (use(), s = true, s.notify_one()));
  THREADS("data-race", std::atomic<bool>, (use(), s = true), (spin(s, std::memory_order_relaxed), use()));
  THREADS("data-race", int, (s = 1, use()), (void(s), std::this_thread::sleep_for(1ms), use()));
  GIVES("", r.finish(r.a), std::thread([&] { r.finish(r.b); }).join(), *r.value += 1);
  GIVES("data-race", std::thread([&] { r.in(r.b); }).join(), *r.value += 1);
  GIVES("data-race", const std::jthread other([&] { *r.value += 1; }); r.finish(r.a));
  GIVES("", const std::jthread other([&] { *r.value += 1; }); *r.value += 1);
}

TEST(HostThreads, AreOrderedAfterAHostFunctionThatWakesThem) {
  const auto set = [](void* signal) { static_cast<Signal*>(signal)->set(); };
  for (const bool inOrder : {true, false}) {
    const auto scene = [&](const Rig& r) {
      Signal signal{};
      r.in(r.a), cudaLaunchHostFunc(inOrder ? r.a : r.b, set, &signal), signal.wait(), *r.value += 1;
      cudaDeviceSynchronize();
    };
    EXPECT_EQ(verdictOf(scene), inOrder ? "" : "data-race");
  }
}

__device__ int perDevice = 5;
__global__ void fetch(int* out) { *out = perDevice++; }
__global__ void count(int* counter, bool everywhere) {
  everywhere ? atomicAdd_system(counter, 1) : atomicAdd(counter, 1);
}

int* onFirst() {
  int* memory = nullptr;
  cudaMalloc(&memory, sizeof(int));
  cudaSetDevice(1);
  return memory;
}

TEST(Devices, HaveTheirOwnMemoryStreamsAndVariables) {
  ON_TWO("invalid-pointer", int* far = onFirst(); RUN(raise, nullptr, far), void(r));
  ON_TWO("", int* far = onFirst(); cudaDeviceEnablePeerAccess(0, 0), RUN(raise, nullptr, far), void(r));
  ON_TWO("invalid-launch", cudaSetDevice(1), r.in(r.a));
  ON_TWO("data-race", r.in(nullptr), cudaSetDevice(1), r.in(nullptr));
  ON_TWO("data-race", r.in(nullptr), cudaSetDevice(1), cudaDeviceSynchronize(), *r.value += 1);
  ON_TWO("", RUN(fetch, r.a, r.value), cudaDeviceSynchronize(), cudaSetDevice(1), RUN(fetch, nullptr, r.value),
         cudaDeviceSynchronize();
         EXPECT_EQ(*r.value, 5));
}

TEST(Devices, AreOrderedOnlyAtSystemScope) {
  ON_TWO("", RUN(receive, r.a, r.value, r.flag, kSystem), cudaSetDevice(1),
         RUN(send, nullptr, r.value, r.flag, kSystem));
  ON_TWO("data-race", RUN(receive, r.a, r.value, r.flag, kSystem), cudaSetDevice(1),
         RUN(send, nullptr, r.value, r.flag, kDevice));
  ON_TWO("", RUN(count, r.a, r.value, true), cudaSetDevice(1), RUN(count, nullptr, r.value, true));
  ON_TWO("data-race", RUN(count, r.a, r.value, false), cudaSetDevice(1), RUN(count, nullptr, r.value, false));
}

}  // namespace
