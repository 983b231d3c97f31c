// The reduced search against brute force, on small generated programs.
#include <heddle/gtest.h>
#include <rapidcheck/gtest.h>

#include <set>

namespace {

enum Op : int { Load, Store, Exchange, AddAndForget, AddAndKeep, MaxAndForget, CompareAndSwap, Barrier };

constexpr int kMostThreads = 4;
constexpr int kMostSteps = 3;
constexpr int kWords = 2;

struct Step {
  int op, word, value;
};
struct Program {
  int threads, steps;
  Step at[kMostThreads][kMostSteps];
};

// The words of memory, and then a digest of what each thread saw.
using State = std::vector<int>;

__global__ void interpret(Program program, int* state) {
  const int me = blockIdx.x * blockDim.x + threadIdx.x;
  int seen = 0;
  for (int i = 0; i < program.steps; ++i) {
    const auto [op, word, value] = program.at[me][i];
    if (op == Load) seen = seen * 16 + state[word];
    if (op == Store) state[word] = value;
    if (op == Exchange) seen = seen * 16 + atomicExch(&state[word], value);
    if (op == AddAndForget) atomicAdd(&state[word], value);
    if (op == AddAndKeep) seen = seen * 16 + atomicAdd(&state[word], value);
    if (op == MaxAndForget) atomicMax(&state[word], value);
    if (op == CompareAndSwap) seen = seen * 16 + atomicCAS(&state[word], 0, value);
    if (op == Barrier) __syncthreads();
  }
  state[kWords + me] = seen;
}

void everyInterleaving(const Program& program, const State& state, const std::vector<int>& next,
                       std::set<State>& outcomes, std::set<std::pair<State, std::vector<int>>>& visited) {
  if (!visited.emplace(state, next).second) return;
  const int slowest = *std::min_element(next.begin(), next.end());
  if (slowest == program.steps) outcomes.insert(state);
  for (int thread = 0; thread < program.threads; ++thread) {
    if (next[thread] == program.steps) continue;
    const auto [op, word, value] = program.at[thread][next[thread]];
    if (op == Barrier && slowest < next[thread]) continue;
    State after = state;
    const int old = state[word];
    if (op == Load || op == Exchange || op == AddAndKeep || op == CompareAndSwap)
      after[kWords + thread] = state[kWords + thread] * 16 + old;
    if (op == Store || op == Exchange || (op == CompareAndSwap && old == 0)) after[word] = value;
    if (op == AddAndForget || op == AddAndKeep) after[word] += value;
    if (op == MaxAndForget) after[word] = std::max(old, value);
    std::vector<int> moved = next;
    ++moved[thread];
    everyInterleaving(program, after, moved, outcomes, visited);
  }
}

RC_GTEST_PROP(Exhaustive, FindsTheOutcomesOfBruteForce, ()) {
  const auto below = [](int bound) { return *rc::gen::resize(100, rc::gen::inRange(0, bound)); };
  Program program{2 + below(3), 2, {}};
  if (program.threads < kMostThreads) program.steps += below(2);
  const bool oneBlock = below(2) == 0;
  const bool withBarrier = oneBlock && program.steps == 3 && below(2) == 0;
  for (int thread = 0; thread < program.threads; ++thread) {
    for (int i = 0; i < program.steps; ++i) {
      const Step step =
          program.at[thread][i] = {withBarrier && i == 1 ? Barrier : below(Barrier), below(kWords), below(3)};
      RC_LOG() << step.op << ':' << step.word << ':' << step.value << (i + 1 == program.steps ? '\n' : ' ');
    }
  }
  const State start(kWords + program.threads, 0);
  std::set<State> expected, found;
  std::set<std::pair<State, std::vector<int>>> visited;
  everyInterleaving(program, start, std::vector<int>(program.threads), expected, visited);
  const heddle::Report report = heddle::explore({.strategy = heddle::Strategy::Exhaustive}, [&] {
    const heddle::Buffer<int> state(start);
    interpret<<<oneBlock ? 1 : program.threads, oneBlock ? program.threads : 1>>>(program, state.get());
    found.insert(state.read());
  });
  RC_ASSERT(report.complete());
  RC_ASSERT(found == expected);
}

}  // namespace
