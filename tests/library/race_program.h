// Small generated programs for a few threads, and the kernel that interprets them.
#pragma once
#include <rapidcheck.h>

#include <array>
#include <ostream>

namespace generated {

enum Op : int {
  Nothing,
  // On the data.
  Read,
  ReadByte,
  VolatileRead,
  Write,
  WriteByte,
  VolatileWrite,
  Add,
  AddInBlock,
  // These take a whole row of a block.
  Barrier,
  SyncWarp,
  SyncPair,
  Fence,
  FenceInBlock,
  // Drawing a ticket from one counter.
  Draw,
  DrawInBlock,
  DrawBothWays,
  // Writing the actor's own note, and reading another's.
  Post,
  PostInBlock,
  PostVolatile,
  Look,
  LookInBlock,
  LookVolatile,
  kOps
};

// Lanes 0, 1 and 2 of the first warp and lane 0 of the second, in each of two blocks.
constexpr int kPerBlock = 4;
constexpr int kActors = 2 * kPerBlock;
constexpr int kMostRows = 12;
constexpr int kEvents = kMostRows * kActors;
constexpr int kWords = 2;

// The checker takes other paths for each of these.
enum Level : int { Barriers, WarpSyncs, Fences, Polling, kLevels };

// Each actor takes one step of each row.
struct Step {
  int op;
  int word;           // for a look, whose note
  bool late = false;  // only plain accesses lie between it and a barrier, so it is made just before that barrier
};

struct Program {
  int rows;
  Step steps[kMostRows][kActors];
};

inline std::ostream& operator<<(std::ostream& out, const Program& program) {
  for (int row = 0; row < program.rows; ++row) {
    out << '\n';
    for (const Step& step : program.steps[row]) out << step.op << ':' << step.word << ' ';
  }
  return out;
}

struct Memory {
  int data[kWords];
  int counter;
  int notes[kActors];
  int seen[kEvents];  // what each step read; a note is one more than the event that posted it
  int lines[kOps][kActors];
};

#define GENERATED_PTX(text, address, value) asm volatile(text : "+r"(value) : "l"(address) : "memory")
#define GENERATED_STEP(which, ...)          \
  if (step.op == (which)) {                 \
    memory->lines[which][actor] = __LINE__; \
    __VA_ARGS__;                            \
  }

template <int kLevel, bool kShared>
__device__ void interpret(const Program& program, Memory* memory) {
  __shared__ int tile[kWords];
  if (threadIdx.x > 2 && threadIdx.x != 32) return;
  if (kShared && threadIdx.x < kWords) tile[threadIdx.x] = 0;
  if (kShared) __syncthreads();
  int* const data = kShared ? tile : memory->data;
  const int actor = blockIdx.x * kPerBlock + (threadIdx.x == 32 ? 3 : threadIdx.x);
  for (int row = 0, done = 0; row < program.rows; ++row) {
    const auto accessPlainly = [&](int at) {
      const Step step = program.steps[at][actor];
      const int event = at * kActors + actor;
      GENERATED_STEP(Read, memory->seen[event] = data[step.word])
      GENERATED_STEP(ReadByte, memory->seen[event] = reinterpret_cast<unsigned char*>(&data[step.word])[actor % 2])
      GENERATED_STEP(VolatileRead, memory->seen[event] = static_cast<volatile int*>(data)[step.word])
      GENERATED_STEP(Write, data[step.word] = -event * 1023 - 2047)
    };
    const Step step = program.steps[row][actor];
    const int event = row * kActors + actor;
    if (step.late) continue;
    // The compiler sees that nothing orders between this copy of the accesses and the barrier.
    if (step.op == Barrier) {
      for (int at = done; at < row; ++at) accessPlainly(at);
      __syncthreads();
    }
    done = row + 1;
    accessPlainly(row);
    GENERATED_STEP(WriteByte, reinterpret_cast<char*>(&data[step.word])[actor % 2] = static_cast<char>(event + 129))
    GENERATED_STEP(VolatileWrite, static_cast<volatile int*>(data)[step.word] = -event * 1023 - 2047)
    GENERATED_STEP(Add, atomicAdd(&data[step.word], 1 << 20))
    GENERATED_STEP(AddInBlock, atomicAdd_block(&data[step.word], 1 << 20))
    if (kLevel >= WarpSyncs && step.op == SyncWarp) __syncwarp(threadIdx.x == 32 ? 1 : 7);
    if (kLevel >= WarpSyncs && step.op == SyncPair && actor % kPerBlock - step.word < 2U) __syncwarp(3 << step.word);
    int value = event + 1;
    if constexpr (kLevel >= Fences) {
      if (step.op == Fence) __threadfence();
      if (step.op == FenceInBlock) __threadfence_block();
      GENERATED_STEP(Draw, value = atomicAdd(&memory->counter, 1))
      GENERATED_STEP(DrawInBlock, value = atomicAdd_block(&memory->counter, 1))
      GENERATED_STEP(DrawBothWays, GENERATED_PTX("atom.acq_rel.gpu.add.u32 %0, [%1], 1;", &memory->counter, value))
      GENERATED_STEP(Post, GENERATED_PTX("st.release.gpu.u32 [%1], %0;", &memory->notes[actor], value))
      GENERATED_STEP(PostInBlock, GENERATED_PTX("st.release.cta.u32 [%1], %0;", &memory->notes[actor], value))
      GENERATED_STEP(Look, GENERATED_PTX("ld.acquire.gpu.u32 %0, [%1];", &memory->notes[step.word], value))
      GENERATED_STEP(LookInBlock, GENERATED_PTX("ld.acquire.cta.u32 %0, [%1];", &memory->notes[step.word], value))
    }
    if constexpr (kLevel == Polling) {
      volatile int* const notes = memory->notes;
      GENERATED_STEP(PostVolatile, notes[actor] = value)
      GENERATED_STEP(LookVolatile,
                     for (int tries = value = 0; tries < 2 && value == 0; ++tries) value = notes[step.word])
    }
    if (step.op >= Draw) memory->seen[event] = value;
  }
}

inline int below(int bound) { return *rc::gen::resize(100, rc::gen::inRange(0, bound)); }

template <std::size_t kCount>
int oneOf(const Op (&ops)[kCount]) {
  return ops[below(kCount)];
}

// The accesses are mostly reads, with few writes among much synchronisation, so that both verdicts are common.
inline Program pickProgram(int level) {
  Program program{2 + below(kMostRows - 1), {}};
  const int actors = below(2) == 0 ? kPerBlock : kActors;
  const int style = below(3);
  const int poster = below(actors);
  const auto pickAlone = [&](int actor) -> Step {
    if (level < Fences || below(4) == 0) return {Nothing, 0};
    const bool narrow = actor < actors && (actors == kPerBlock || below(16) == 0) && below(2) == 0;
    if (level == Polling) return {oneOf({Fence, Fence, FenceInBlock, PostVolatile, LookVolatile}), poster};
    if (style == 0)
      return {narrow           ? oneOf({FenceInBlock, DrawInBlock})
              : actor < actors ? oneOf({Fence, Draw, DrawBothWays})
                               : Fence,
              0};
    if (style == 1) return {oneOf({Draw, Draw, Fence, Fence, Fence, FenceInBlock}), 0};
    return {actor >= actors ? Nothing
            : narrow        ? oneOf({PostInBlock, LookInBlock})
                            : oneOf({Post, Look, Look, Fence}),
            below(2) == 0 ? poster : below(actors)};
  };
  for (int row = 0; row < program.rows; ++row) {
    for (int block = 0; block < 2; ++block) {
      const Step together{below(3) == 0 ? Barrier + below(level == Barriers ? 1 : 3) : Nothing, below(kWords)};
      for (int actor = block * kPerBlock; actor < (block + 1) * kPerBlock; ++actor)
        program.steps[row][actor] = together.op != Nothing ? together : pickAlone(actor);
    }
  }
  // A volatile read needs no acquire, and where loops poll, any volatile access may be one more flag.
  const int read = level >= Fences ? oneOf({Read, Read, ReadByte}) : oneOf({Read, Read, ReadByte, VolatileRead});
  for (int accesses = 2 + below(below(2) == 0 ? 12 : 2), first = accesses; accesses > 0; --accesses) {
    const bool writes = accesses == first || below(12) == 0;
    Step& step = program.steps[below(program.rows)][accesses == first ? poster : below(actors)];
    if (step.op >= Barrier && step.op < Fence) continue;
    step = {writes ? oneOf({Write, WriteByte, level == Polling ? Write : VolatileWrite, Add, AddInBlock}) : read,
            below(4) / 3};
  }
  for (int row = program.rows - 2; row >= 0; --row) {
    for (int actor = 0; actor < kActors; ++actor) {
      const Step& next = program.steps[row + 1][actor];
      program.steps[row][actor].late = program.steps[row][actor].op <= Write && (next.op == Barrier || next.late);
    }
  }
  return program;
}

}  // namespace generated
