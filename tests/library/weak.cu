// Weak memory: against the PTX manual's axioms, against a GPU, and as a user meets it.
#include <heddle/gtest.h>
#include <rapidcheck/gtest.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "ptx_model.h"

namespace {

using namespace ptx;
using heddle::Finds;
using heddle::IsClean;
using heddle::MemoryModel;
using testing::Contains;
using testing::HasSubstr;

struct Program {
  int size;
  Event events[kMostEvents];
};

#define IN_SCOPE(wanted, before, after, ...)                                                                       \
  if (event.order == (wanted) && event.scope == Block) asm volatile(before ".cta" after : __VA_ARGS__ : "memory"); \
  if (event.order == (wanted) && event.scope == Device) asm volatile(before ".gpu" after : __VA_ARGS__ : "memory")
#define LOAD(order, text) IN_SCOPE(order, "ld." text, ".s32 %0, [%1];", "=r"(seen) : "l"(word))
#define STORE(order, text) IN_SCOPE(order, "st." text, ".s32 [%0], %1;", : "l"(word), "r"(event.value))
#define EXCHANGE(order, text) \
  IN_SCOPE(order, "atom." text, ".exch.b32 %0, [%1], %2;", "=r"(seen) : "l"(word), "r"(event.value))
#define FENCE(order, text) IN_SCOPE(order, "fence." text, ";", :)

__global__ void interpret(Program program, int* outcome, unsigned firstBlock) {
  for (int i = 0; i < program.size; ++i) {
    const Event event = program.events[i];
    if (event.thread != static_cast<int>(2 * (firstBlock + blockIdx.x) + threadIdx.x)) continue;
    int* word = outcome + program.size + event.word;
    int seen = 0;
    if (event.op == Load) {
      LOAD(Relaxed, "relaxed");
      LOAD(Acquire, "acquire");
    } else if (event.op == Store) {
      STORE(Relaxed, "relaxed");
      STORE(Release, "release");
    } else if (event.op == Exchange) {
      EXCHANGE(Relaxed, "relaxed");
      EXCHANGE(Acquire, "acquire");
      EXCHANGE(Release, "release");
      EXCHANGE(AcquireRelease, "acq_rel");
    } else {
      FENCE(AcquireRelease, "acq_rel");
      FENCE(Sequential, "sc");
    }
    outcome[i] = seen;
  }
}

// The blocks are one launch's, or each is a launch in a stream of its own.
std::set<Outcome> searched(const Events& events, bool inStreams) {
  Program program{static_cast<int>(events.size()), {}};
  std::ranges::copy(events, program.events);
  const unsigned blocks = std::ranges::max(events, {}, &Event::thread).thread / 2 + 1;
  std::set<Outcome> outcomes;
  const heddle::Report report = heddle::explore(
      {.schedules = 10'000'000, .strategy = heddle::Strategy::Exhaustive, .memoryModel = MemoryModel::Weak}, [&] {
        const heddle::Buffer<int> outcome(events.size() + kWords, 0);
        for (unsigned block = 0; block < (inStreams ? blocks : 1); ++block) {
          cudaStream_t stream = nullptr;
          cudaStreamCreate(&stream);
          interpret<<<inStreams ? 1 : blocks, 2, 0, stream>>>(program, outcome.get(), block);
        }
        outcomes.insert(outcome.read());
      });
  EXPECT_TRUE(report.complete() && report.findings.empty()) << report;
  return outcomes;
}

int below(int bound) { return *rc::gen::resize(100, rc::gen::inRange(0, bound)); }

// Threads hand on through a ring of words, as the classic shapes do, with one access in five somewhere else.
Events generate() {
  const int threads = 2 + below(3);
  const int words = std::min(threads, 2 + below(2));
  Events events;
  int accesses = 0;
  for (int number = 0, thread = 0; number < threads; ++number, thread += 1 + below(2)) {
    const int length = std::min(threads == 2 ? 2 + below(2) : 2 - below(5) / 4, 7 - accesses);
    for (int i = 0; i < length; ++i) {
      const auto scope = [] { return below(4) == 0 ? Block : Device; };
      if (i != 0 && below(5) < 3)
        events.push_back({thread, Fence, below(2) == 0 ? Sequential : AcquireRelease, scope(), 0, 0});
      const Op op = std::array{Load, Load, Store, Store, Exchange}[below(5)];
      const Order strong = op == Load ? Acquire : op == Store ? Release : static_cast<Order>(1 + below(3));
      events.push_back({thread, op, below(3) == 0 ? strong : Relaxed, scope(),
                        below(5) == 0 ? below(words) : (number + i) % words, ++accesses});
    }
  }
  // Between blocks, an access of block scope is a race.
  for (Event& event : events) {
    const auto isFar = [&](const Event& other) {
      return other.op != Fence && other.word == event.word && other.thread / 2 != event.thread / 2;
    };
    if (event.op != Fence && std::ranges::any_of(events, isFar)) event.scope = Device;
  }
  return events;
}

RC_GTEST_PROP(WeakMemory, GivesTheOutcomesThatTheAxiomsAllow, ()) {
  const Events events = generate();
  for (const auto& [thread, op, order, scope, word, value] : events)
    RC_LOG() << "thread " << thread << " op " << +op << " order " << +order << " scope " << +scope << " word " << word
             << "\n";
  RC_ASSERT(searched(events, below(4) == 0) == Model(events).outcomes());
}

// In the notation of tests/litmus/record.cu.
Events parse(const std::string& shape) {
  Events events;
  int thread = 0;
  for (std::size_t i = 0; i < shape.size(); ++i) {
    const char step = shape[i];
    if (step == '|') thread += 2;
    if (step == 'f' || step == 'F')
      events.push_back({thread, Fence, step == 'F' ? Sequential : AcquireRelease, Device, 0, 0});
    if (step == 'R') events.push_back({thread, Load, Relaxed, Device, shape[i + 1] - 'x', 0});
    if (step == 'W') events.push_back({thread, Store, Relaxed, Device, shape[i + 1] - 'x', shape[i + 2] - '0'});
  }
  return events;
}

TEST(WeakMemory, GivesAllThatAGpuDidButLoadBuffering) {
  std::ifstream file(std::filesystem::path(__FILE__).parent_path() / "../litmus/gpu.txt");
  std::vector<std::string> missing;
  for (std::string line, name, shape, seen; std::getline(file, line);) {
    std::istringstream words(line);
    if (!(words >> name >> shape) || name == "#") continue;
    const Events events = parse(shape);
    std::set<std::string> own;
    for (const Outcome& outcome : searched(events, false)) {
      std::string digits;
      for (std::size_t i = 0; i < events.size() + 2; ++i)
        digits += i >= events.size() || events[i].op == Load ? std::to_string(outcome[i]) : "";
      own.insert(digits);
    }
    while (words >> seen) {
      if (!own.contains(seen.substr(0, seen.find(':')))) missing.push_back(name + " " + seen);
    }
  }
  EXPECT_THAT(missing, testing::ElementsAre(testing::StartsWith("LB 1111:")));
}

template <bool Releases, bool Acquires>
__global__ void pass(int* words) {
  volatile int* flag = words + 1;
  const auto order = __NV_ATOMIC_RELAXED;
  if (blockIdx.x == 0) {
    __nv_atomic_store_n(words, 42, order, __NV_THREAD_SCOPE_DEVICE);
    if (Releases) __threadfence();
    *flag = 1;
    return;
  }
  while (*flag == 0) {
  }
  if (Acquires) __threadfence();
  words[2] = __nv_atomic_load_n(words, order, __NV_THREAD_SCOPE_DEVICE);
}

__global__ void passVolatile(int* words) {
  volatile int* both = words;
  if (blockIdx.x == 0) {
    both[0] = 42;
    __threadfence();
    both[1] = 1;
    return;
  }
  while (both[1] == 0) {
  }
  words[2] = both[0];
}

heddle::Body expecting42(void (*kernel)(int*)) {
  return [=] {
    const heddle::Buffer<int> words(3, 0);
    kernel<<<2, 1>>>(words.get());
    if (words.read()[2] != 42) heddle::fail("stale");
  };
}

std::vector<std::string> storyOf(const heddle::Body& body) {
  const heddle::Report report = heddle::explore({}, body);
  const heddle::Finding* finding = report.find(heddle::Kind::ExitStatus);
  if (finding == nullptr) return {};
  EXPECT_THAT(finding->notes, Contains(HasSubstr("weak memory")));
  const heddle::Report shrunk = heddle::shrink(finding->replay, body);
  EXPECT_THAT(heddle::run({.replay = shrunk.shrunk}, body), Finds(heddle::Kind::ExitStatus));
  return shrunk.story;
}

TEST(WeakMemory, TellsWhichLoadWasStaleAndWhatWouldPreventIt) {
  const std::vector<std::string> story = storyOf(expecting42(pass<true, false>));
  EXPECT_THAT(story, Contains(testing::AllOf(HasSubstr("stale"), HasSubstr("42"), HasSubstr("block 0"))));
  EXPECT_THAT(story, Contains(testing::AllOf(HasSubstr("acquire order"), testing::Not(HasSubstr("release order")))));
  EXPECT_THAT(storyOf(expecting42(pass<false, true>)), Contains(HasSubstr("release order")));
}

TEST(WeakMemory, LeavesAloneWhatIsFencedOrSequential) {
  EXPECT_THAT(heddle::explore({.memoryModel = MemoryModel::Weak}, expecting42(pass<true, true>)), IsClean());
  EXPECT_THAT(heddle::explore({.memoryModel = MemoryModel::Sc}, expecting42(pass<false, false>)), IsClean());
}

TEST(WeakMemory, StalesAReleasedVolatileOnlyWhenAskedByName) {
  EXPECT_THAT(heddle::explore({}, expecting42(passVolatile)), IsClean());
  EXPECT_THAT(heddle::explore({.memoryModel = MemoryModel::Weak}, expecting42(passVolatile)),
              Finds(heddle::Kind::ExitStatus));
}

TEST(WeakMemory, LetsAPollSeeTheNewestStoreInTheEnd) {
  const heddle::Report report = heddle::explore(
      {.strategy = heddle::Strategy::Exhaustive, .memoryModel = MemoryModel::Weak}, expecting42(pass<true, true>));
  EXPECT_TRUE(report.complete() && report.clean()) << report;
}

}  // namespace
