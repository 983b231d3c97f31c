// The race checker against a naive happens-before graph, on small generated programs.
//
// One kernel interprets a program for each of a few threads, and logs its steps in the order they ran. The graph is
// built from that log with no clocks, epochs or covering: every edge is explicit, and order is reachability.
#include <heddle/gtest.h>
#include <heddle/rapidcheck.h>
#include <rapidcheck/gtest.h>

#include <bitset>

#include "internals.h"

namespace {

enum Op : int {
  Nothing,
  Read,
  ReadByte,
  Write,
  WriteByte,
  Add,
  AddInBlock,
  Signal,
  Peek,
  Barrier,
  SyncWarp,
  SyncPair,
  Fence,
  FenceInBlock
};

// Lanes 0, 1 and 2 of the first warp and lane 0 of the second, in each of two blocks.
constexpr int kPerBlock = 4;
constexpr int kActors = 2 * kPerBlock;
constexpr int kMostRows = 12;
constexpr int kWords = 2;

// Each actor takes one step of each row. The operations that need company take a whole row of a block.
struct Step {
  int op;
  int word;
  bool late = false;  // only plain accesses lie between it and a barrier, so it is made just before that barrier
};
struct Program {
  int rows;
  Step steps[kMostRows][kActors];
};

std::ostream& operator<<(std::ostream& out, const Program& program) {
  for (int row = 0; row < program.rows; ++row) {
    out << '\n';
    for (const Step& step : program.steps[row]) out << step.op << ':' << step.word << ' ';
  }
  return out;
}

// Level 0 has only barriers, level 1 adds warp syncs, and level 2 fences: the checker takes other paths for each.
template <int Level>
__global__ void interpret(Program program, int* data, int* flags, int* tickets) {
  if (threadIdx.x > 2 && threadIdx.x != 32) return;
  const int actor = blockIdx.x * kPerBlock + (threadIdx.x == 32 ? 3 : threadIdx.x);
  for (int row = 0, done = 0; row < program.rows; ++row) {
    const auto accessPlainly = [&](int at) {
      const Step step = program.steps[at][actor];
      const int unique = 1 + at * kActors + actor;
      if (step.op == Read) tickets[unique] = data[step.word];
      if (step.op == ReadByte) tickets[unique] = reinterpret_cast<unsigned char*>(&data[step.word])[actor % 2];
      if (step.op == Write) data[step.word] = -unique * 1024 - 1024 + unique;
    };
    const auto [op, word, late] = program.steps[row][actor];
    const int unique = 1 + row * kActors + actor;
    if (late) continue;
    // The compiler sees that nothing orders between this copy of the accesses and the barrier.
    if (op == Barrier) {
      for (int at = done; at < row; ++at) accessPlainly(at);
      __syncthreads();
    }
    done = row + 1;
    accessPlainly(row);
    if (op == WriteByte) reinterpret_cast<char*>(&data[word])[actor % 2] = static_cast<char>(unique + 128);
    if (op == Add) atomicAdd(&data[word], 1 << 20);
    if (op == AddInBlock) atomicAdd_block(&data[word], 1 << 20);
    if (op == Signal || op == Peek) tickets[unique] = atomicAdd(&flags[word], 1);
    if (Level >= 1 && op == SyncWarp) __syncwarp(threadIdx.x == 32 ? 1 : 7);
    if (Level >= 1 && op == SyncPair && actor % kPerBlock - word < 2U) __syncwarp(3 << word);
    if (Level >= 2 && op == Fence) __threadfence();
    if (Level >= 2 && op == FenceInBlock) __threadfence_block();
  }
}

class Graph {
 public:
  Graph(const Program& program, const std::vector<int>& tickets)
      : program_(program), size_(program.rows * kActors), after_(size_) {
    for (int a = 0; a < size_; ++a) {
      for (int b = 0; b < size_; ++b)
        after_[a][b] = (actor(a) == actor(b) && a < b) || meet(a, b) || synchronise(a, b, tickets);
    }
    for (int via = 0; via < size_; ++via) {
      for (auto& reached : after_) {
        if (reached[via]) reached |= after_[via];
      }
    }
  }

  bool hasRace() const {
    for (int a = 0; a < size_; ++a) {
      for (int b = 0; b < a; ++b) {
        if (conflict(a, b) && !after_[a][b] && !after_[b][a]) return true;
      }
    }
    return false;
  }

 private:
  static int actor(int event) { return event % kActors; }
  static bool sameBlock(int a, int b) { return actor(a) / kPerBlock == actor(b) / kPerBlock; }
  Step step(int event) const { return program_.steps[event / kActors][actor(event)]; }

  bool meet(int a, int b) const {
    if (a / kActors != b / kActors || !sameBlock(a, b)) return false;
    const auto takesPart = [&](int event) {
      const int lane = actor(event) % kPerBlock;
      const auto [op, word, late] = step(event);
      return op == Barrier || (op == SyncWarp && lane < 3) || (op == SyncPair && (lane == word || lane == word + 1));
    };
    return takesPart(a) && takesPart(b);
  }

  // A fence, an atomic after it, a later atomic on that flag in another thread, and a fence after that.
  bool synchronise(int release, int acquire, const std::vector<int>& tickets) const {
    const auto reaches = [&](int fence) {
      return step(fence).op == Fence || (step(fence).op == FenceInBlock && sameBlock(release, acquire));
    };
    const auto isFlag = [&](int event) { return step(event).op == Signal || step(event).op == Peek; };
    for (int write = release; reaches(release) && reaches(acquire) && write < size_; write += kActors) {
      for (int read = acquire; isFlag(write) && read >= 0; read -= kActors) {
        if (isFlag(read) && step(read).word == step(write).word && tickets[1 + write] < tickets[1 + read]) return true;
      }
    }
    return false;
  }

  bool conflict(int a, int b) const {
    const int x = step(a).op, y = step(b).op;
    if (std::min(x, y) < Read || std::max(x, y) > AddInBlock || step(a).word != step(b).word || std::max(x, y) < Write)
      return false;
    const auto isByte = [](int op) { return op == ReadByte || op == WriteByte; };
    if (isByte(x) && isByte(y)) return actor(a) % 2 == actor(b) % 2;
    return std::min(x, y) < Add || (std::max(x, y) == AddInBlock && !sameBlock(a, b));
  }

  const Program& program_;
  int size_;
  std::vector<std::bitset<kMostRows * kActors>> after_;
};

// Mostly reads, with few writes among much synchronisation, so that both verdicts are common.
Program pickProgram(int level) {
  const auto below = [](int bound) { return *rc::gen::resize(100, rc::gen::inRange(0, bound)); };
  Program program{2 + below(kMostRows - 1), {}};
  for (int row = 0; row < program.rows; ++row) {
    for (int block = 0; block < 2; ++block) {
      const Step together{below(3) == 0 ? Barrier + below(level == 0 ? 1 : 3) : Nothing, below(kWords)};
      for (int i = 0; i < kPerBlock; ++i) {
        const int alone = level == 2 && below(4) != 0
                              ? std::array{Signal, Peek, Fence, Fence, Fence, FenceInBlock}[below(6)]
                              : Nothing;
        program.steps[row][block * kPerBlock + i] =
            together.op != Nothing ? together : Step{alone, level == 2 ? 0 : below(kWords)};
      }
    }
  }
  const int actors = below(2) == 0 ? kPerBlock : kActors;
  const int read = below(4) == 0 ? ReadByte : Read;
  for (int accesses = 2 + below(12), first = accesses; accesses > 0; --accesses) {
    Step& step = program.steps[below(program.rows)][below(actors)];
    if (step.op < Barrier || step.op >= Fence)
      step = {accesses == first || below(12) == 0 ? Write + below(4) : read, below(4) / 3};
  }
  for (int row = program.rows - 2; row >= 0; --row) {
    for (int actor = 0; actor < kActors; ++actor) {
      const Step& next = program.steps[row + 1][actor];
      program.steps[row][actor].late = program.steps[row][actor].op <= Write && (next.op == Barrier || next.late);
    }
  }
  return program;
}

RC_GTEST_PROP(Races, AgreeWithAHappensBeforeGraph, (const heddle::Schedule& schedule, bool packs, bool unsettled)) {
  packShadowAtEveryChance(packs);
  const int level = *rc::gen::element(0, 1, 2);
  const Program program = pickProgram(level);
  RC_LOG() << program;
  std::vector<int> tickets;
  const heddle::Report report = heddle::run(schedule, [&] {
    const heddle::Buffer<int> data(kWords, 0), flags(kWords, 0), drawn(1 + kMostRows * kActors, 0);
    // Work that waits in another stream keeps the memset's stamps alive while the kernel runs.
    cudaStream_t other = nullptr;
    cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking);
    const heddle::Buffer<int> unrelated(1);
    if (unsettled) cudaMemsetAsync(data.get(), 0, kWords * sizeof(int));
    (level == 0   ? interpret<0>
     : level == 1 ? interpret<1>
                  : interpret<2>)<<<2, 33>>>(program, data.get(), flags.get(), drawn.get());
    if (unsettled) cudaMemsetAsync(unrelated.get(), 0, sizeof(int), other);
    tickets = drawn.read();
  });
  const bool expected = Graph(program, tickets).hasRace();
  RC_TAG(level, expected);
  RC_ASSERT((report.find(heddle::Kind::DataRace) != nullptr) == expected);
}

}  // namespace
