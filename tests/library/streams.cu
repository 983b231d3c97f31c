// What orders work between streams, and between a stream and the host.
#include <heddle/gtest.h>

#include <functional>

namespace {

using heddle::Finds;
using heddle::IsClean;
using heddle::Kind;

__global__ void bump(int* value) { *value += 1; }

struct Streams {
  cudaStream_t blocking = nullptr, another = nullptr, free = nullptr;
  cudaEvent_t event = nullptr;
  int* value = nullptr;

  Streams() {
    cudaStreamCreate(&blocking);
    cudaStreamCreate(&another);
    cudaStreamCreateWithFlags(&free, cudaStreamNonBlocking);
    cudaEventCreate(&event);
    cudaMallocManaged(&value, sizeof *value);
    *value = 0;
  }
  void in(cudaStream_t stream) const { bump<<<1, 1, 0, stream>>>(value); }
  void order(cudaStream_t first, cudaStream_t second) const {
    cudaEventRecord(event, first);
    cudaStreamWaitEvent(second, event);
  }
  void replay(const std::function<void()>& captured) const {
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t executable = nullptr;
    cudaStreamBeginCapture(blocking, cudaStreamCaptureModeGlobal);
    captured();
    cudaStreamEndCapture(blocking, &graph);
    cudaGraphInstantiate(&executable, graph);
    cudaGraphLaunch(executable, blocking);
    cudaGraphLaunch(executable, blocking);
  }
};

heddle::Report search(const std::function<void(const Streams&)>& body) {
  return heddle::explore({.schedules = 8}, [&] { body(Streams()); });
}

#define ORDERED(...) EXPECT_THAT(search([](const Streams& s) { __VA_ARGS__; }), IsClean())
#define RACES(...) EXPECT_THAT(search([](const Streams& s) { __VA_ARGS__; }), Finds(Kind::DataRace))

TEST(Streams, TheLegacyStreamOrdersAllButNonBlockingOnes) {
  ORDERED(s.in(s.blocking), s.in(nullptr), s.in(s.another));
  ORDERED(s.in(cudaStreamPerThread), s.in(cudaStreamLegacy), s.in(cudaStreamPerThread));
  RACES(s.in(s.blocking), s.in(s.another));
  RACES(s.in(nullptr), s.in(s.free));
  RACES(s.in(s.free), cudaMemset(s.value, 0, sizeof(int)));
  RACES(s.in(cudaStreamPerThread), s.in(s.blocking));
}

TEST(Streams, AnEventOrdersOnlyWhatCameBeforeIt) {
  ORDERED(s.in(s.blocking), s.order(s.blocking, s.free), s.order(s.free, s.another), s.in(s.another));
  RACES(s.order(s.blocking, s.free), s.in(s.blocking), s.in(s.free));
  RACES(s.in(s.blocking), cudaStreamWaitEvent(s.free, s.event), cudaEventRecord(s.event, s.blocking), s.in(s.free));
}

TEST(Streams, TheHostFollowsOnlyWhatItWaitedFor) {
  ORDERED(s.in(s.free), cudaStreamSynchronize(s.free), *s.value += 1, s.in(s.blocking));
  ORDERED(s.in(s.free), cudaEventRecord(s.event, s.free), cudaEventSynchronize(s.event), *s.value += 1);
  ORDERED(s.in(s.free), cudaLaunchHostFunc(s.free, [](void* value) { *static_cast<int*>(value) += 1; }, s.value));
  RACES(s.in(s.free), cudaStreamSynchronize(s.blocking), *s.value += 1);
  RACES(cudaEventRecord(s.event, s.free), s.in(s.free), cudaEventSynchronize(s.event), *s.value += 1);
}

TEST(Streams, AGraphKeepsTheOrderThatWasCaptured) {
  ORDERED(s.replay([&] { s.in(s.blocking), s.order(s.blocking, s.free), s.in(s.free), s.order(s.free, s.blocking); }));
  RACES(s.replay([&] { s.order(s.blocking, s.free), s.in(s.blocking), s.in(s.free), s.order(s.free, s.blocking); }));
}

TEST(Streams, RegisteredMemoryIsWatchedLikePinned) {
  const auto copyThenTouch = [](bool toHost, bool waits, int touched) {
    return search([=](const Streams& s) {
      std::vector<int> host(1024, 7);
      const heddle::Buffer<int> device(512, 1);
      cudaHostRegister(host.data(), host.size() * sizeof(int), 0);
      cudaMemcpyAsync(toHost ? host.data() : device.get(), toHost ? device.get() : host.data(), 512 * sizeof(int),
                      cudaMemcpyDefault, s.free);
      if (waits) cudaStreamSynchronize(s.free);
      host[touched] += 1;
      cudaHostUnregister(host.data());
    });
  };
  for (const bool toHost : {false, true}) {
    EXPECT_THAT(copyThenTouch(toHost, false, 511), Finds(Kind::DataRace));
    EXPECT_THAT(copyThenTouch(toHost, false, 512), IsClean());
    EXPECT_THAT(copyThenTouch(toHost, true, 511), IsClean());
  }
}

__global__ void append(int* log, int digit) { atomicExch(log, atomicAdd(log, 0) * 10 + digit); }

TEST(Streams, SeedsVaryTheirOrder) {
  std::set<int> logs;
  search([&](const Streams& s) {
    append<<<1, 1, 0, s.blocking>>>(s.value, 1);
    append<<<1, 1, 0, s.another>>>(s.value, 2);
    cudaDeviceSynchronize();
    logs.insert(*s.value);
  });
  EXPECT_THAT(logs, testing::ElementsAre(12, 21));
}

}  // namespace
