// Programs of accesses and of all that orders them, and the kernel that carries one out.
#pragma once
#include <cooperative_groups.h>
#include <cuda_pipeline.h>

#include <bit>
#include <cstring>
#include <ostream>

namespace generated {

enum Action {
  kRead,
  kWrite,
  kAdd,
  kLoadAtomically,
  kAddInBlock,
  kReadVolatile,
  kWriteVolatile,
  kMove,  // copies a word, which may be unset, and does not look at it
  kBarrier,
  kSyncWarp,
  kSyncGroups,
  kLeave,  // does what only the scalar engine can
  // Only in a kernel that Copies.
  kReadOnly,
  kCopy,
  kWait,
  // Only in one that has Clusters, or whose Grid meets.
  kMeetCluster,
  kArriveInCluster,  // not in the grid
  kWaitInCluster,
  // Only in one that Orders, or has Bulk copies.
  kFence,
  kSignal,
  kAwait,
  kTicket,
  kMeetAll,
  kMeetPair,
  kHandOver,
  kMbarrier,
  // Only in the last two.
  kBulkLoad,
  kBulkAwait,
  kBulkStore,
  kBulkWait,
  kProxyFence,
  // Only in the last, whose blocks are Peers in a cluster. Each of these goes to the next block.
  kTellPeer,
  kStoreInPeer,
};
// What a kernel may do changes how it is checked, even if it does not do it.
enum Kind { kPlain, kCopies, kClusters, kGrid, kOrders, kBulk, kPeers };

constexpr unsigned kShared = 4096;
constexpr unsigned kGlobal = 3 * 4096 + 48;
constexpr unsigned kSteps = 9;
constexpr unsigned kThreads = 80;
constexpr unsigned kBlocks = 3;
constexpr unsigned kFlags = kSteps * (kBlocks + 1);

// The threads whose numbers have `wanted` among the bits of `mask` access element start + (thread ^ flip) * stride.
// `form` has a bit for each of the choices below. For a wait, `start` is the step that signals and `stride` its count.
struct Step {
  int action, shared, size, start, blockStart, flip, stride, mask, wanted, blocks, form;
};
enum Form {
  kIsOrdered = 1,
  kIsOfBlock = 2,
  kIsStore = 4,
  kIsVolatile = 8,
  kIsConstant = 16,
  kOfEarlierBlock = 32,
  kOfPeer = 64
};
using Fields = std::array<int, sizeof(Step) / sizeof(int)>;

struct Program {
  Step steps[kSteps];
  int clearsShared;
  Kind kind;
  unsigned awaitsAt;
  Step heeds;  // a wait for the flag `start` of the launch before, which is in another stream
};

inline std::ostream& operator<<(std::ostream& out, const Program& program) {
  for (const Step& step : program.steps) {
    for (const int field : std::bit_cast<Fields>(step)) out << field << ' ';
    out << '\n';
  }
  for (const int field : std::bit_cast<Fields>(program.heeds)) out << field << ' ';
  return out << "clears " << program.clearsShared << ", kind " << program.kind << ", awaits at " << program.awaitsAt
             << '\n';
}

template <class T>
__device__ unsigned access(int action, char* at, unsigned value) {
  T held{};
  if (action == kWrite) {
    memset(&held, value, sizeof held);
    *reinterpret_cast<T*>(at) = held;
    return 0;
  }
  held = *reinterpret_cast<T*>(at);
  unsigned char last = 0;
  memcpy(&last, reinterpret_cast<char*>(&held) + sizeof held - 1, 1);
  return last;
}

#define GENERATED_BY_FORM(form, ordered, operation, ...)                         \
  switch ((form) & (kIsOrdered | kIsOfBlock)) {                                  \
    case 0: asm volatile(operation("relaxed.gpu") __VA_ARGS__); break;           \
    case kIsOfBlock: asm volatile(operation("relaxed.cta") __VA_ARGS__); break;  \
    case kIsOrdered: asm volatile(operation(ordered ".gpu") __VA_ARGS__); break; \
    default: asm volatile(operation(ordered ".cta") __VA_ARGS__);                \
  }
#define GENERATED_STORE(how) "st." how ".u32 [%0], 1;"
#define GENERATED_ADD(how) "red." how ".add.u32 [%0], 1;"
#define GENERATED_BULK_LOAD "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"
#define GENERATED_LOAD(how) "ld." how ".u32 %0, [%1];"

inline __device__ void signal(int form, unsigned* flag) {
  if ((form & kIsStore) == 0) {
    GENERATED_BY_FORM(form, "release", GENERATED_ADD, ::"l"(flag) : "memory")
  } else if ((form & kIsVolatile) == 0) {
    GENERATED_BY_FORM(form, "release", GENERATED_STORE, ::"l"(flag) : "memory")
  } else {
    *static_cast<volatile unsigned*>(flag) = 1;
  }
}

inline __device__ void await(int form, unsigned* flag, unsigned count) {
  for (unsigned seen = 0; seen != count;) {
    if ((form & kIsVolatile) != 0) {
      seen = *static_cast<volatile unsigned*>(flag);
    } else {
      GENERATED_BY_FORM(form, "acquire", GENERATED_LOAD, : "=r"(seen) : "l"(flag) : "memory")
    }
  }
}

// A string that is no literal.
__device__ char gNothing[1];

inline __device__ unsigned inShared(const void* pointer) {
  return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

inline __device__ unsigned inNextBlock(const void* pointer) {
  unsigned address = 0;
  asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(address) : "r"(inShared(pointer)), "r"((blockIdx.x + 1) % kBlocks));
  return address;
}

inline __device__ void arriveInCluster(bool releases) {
  if (releases) {
    asm volatile("barrier.cluster.arrive;" ::: "memory");
  } else {
    asm volatile("barrier.cluster.arrive.relaxed;" ::: "memory");
  }
}
inline __device__ void waitInCluster() { asm volatile("barrier.cluster.wait;" ::: "memory"); }

inline __device__ bool hasEnded(unsigned mbarrier) {
  unsigned isOver = 0;
  asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], 0; selp.u32 %0, 1, 0, p; }"
               : "=r"(isOver)
               : "r"(mbarrier)
               : "memory");
  return isOver != 0;
}

inline __device__ void meetAtMbarrier(unsigned long* barrier, bool arrives, bool waits) {
  const unsigned address = inShared(barrier);
  if (arrives) asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(address) : "memory");
  while (waits && !hasEnded(address)) continue;
}

struct Signals {
  unsigned flags[kSteps];
  unsigned long barriers[kSteps];
};

inline __device__ void fence(int form) {
  (form & kIsOfBlock) != 0 ? __threadfence_block() : (form & 96) == 96 ? __threadfence_system() : __threadfence();
}

inline __device__ unsigned drawTicket(int form, unsigned* counter) {
  unsigned ticket = 0;
  if ((form & kIsOrdered) == 0) return atomicAdd(counter, 1);
  if ((form & kIsVolatile) != 0) {
    asm volatile("atom.release.gpu.add.u32 %0, [%1], 1;" : "=r"(ticket) : "l"(counter) : "memory");
  } else {
    asm volatile("atom.acq_rel.gpu.add.u32 %0, [%1], 1;" : "=r"(ticket) : "l"(counter) : "memory");
  }
  return ticket;
}

inline __device__ void order(const Step& step, unsigned number, bool acts, Signals& own, unsigned* flags) {
  const unsigned warp = threadIdx.x / 32;
  const unsigned id = 1 + step.start % 3;
  if (step.action == kFence && acts) fence(step.form);
  if (step.action == kSignal && acts)
    signal(step.form, step.shared != 0 ? &own.flags[number] : &flags[blockIdx.x * kSteps + number]);
  if (const unsigned back = (step.form & kOfEarlierBlock) != 0 ? 1 : 0;
      step.action == kAwait && acts && blockIdx.x >= back)
    await(step.form, step.shared != 0 ? &own.flags[step.start] : &flags[(blockIdx.x - back) * kSteps + step.start],
          step.stride);
  if (unsigned* ticket = &flags[kBlocks * kSteps + number]; step.action == kTicket && threadIdx.x == 0) {
    if (drawTicket(step.form, ticket) == kBlocks - 1 && (step.form & kIsStore) != 0) *ticket = 0;
  }
  if (step.action == kMeetAll) asm volatile("bar.sync %0, 96;" ::"r"(id + 3) : "memory");
  if ((step.action == kMeetPair && warp < 2) || (step.action == kHandOver && warp == (step.flip & 1)))
    asm volatile("bar.sync %0, 64;" ::"r"(id) : "memory");
  if (step.action == kHandOver && warp == (~step.flip & 1)) asm volatile("bar.arrive %0, 64;" ::"r"(id) : "memory");
  if (step.action == kMbarrier)
    meetAtMbarrier(&own.barriers[number], (threadIdx.x & step.mask) == step.wanted, (threadIdx.x & step.flip) == 0);
}

// The thread `wanted` issues a copy of `stride` pieces, and `start` is the first of them on both sides. Among peers it
// goes to the next block, or else the first block's goes to all.
template <Kind kKind>
__device__ void copyInBulk(const Step& step, unsigned number, bool acts, Signals& own, char* shared, char* global) {
  const unsigned near = inShared(shared + step.start * 16);
  char* far = global + (step.start + blockIdx.x * step.blockStart / 4) * 16;
  const unsigned size = step.stride * 16;
  const bool issues = static_cast<int>(threadIdx.x) == step.wanted;
  if (const unsigned barrier = inShared(&own.barriers[number]); step.action == kBulkLoad && issues) {
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(barrier), "r"(size) : "memory");
    const bool toPeer = kKind == kPeers && (step.form & kOfPeer) != 0;
    if (!toPeer || (step.form & kIsStore) != 0) {
      asm volatile(GENERATED_BULK_LOAD
                   " [%0], [%1], %2, [%3];" ::"r"(toPeer ? inNextBlock(shared + step.start * 16) : near),
                   "l"(far), "r"(size), "r"(toPeer ? inNextBlock(&own.barriers[number]) : barrier)
                   : "memory");
    } else if (blockIdx.x == 0) {
      asm volatile(GENERATED_BULK_LOAD ".multicast::cluster [%0], [%1], %2, [%3], %4;" ::"r"(near), "l"(far), "r"(size),
                   "r"(barrier), "h"(static_cast<short>((1 << kBlocks) - 1))
                   : "memory");
    }
  }
  if (step.action == kBulkAwait) meetAtMbarrier(&own.barriers[step.start], false, acts);
  if (step.action == kBulkStore && issues) {
    if ((step.form & kIsVolatile) == 0) {
      asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;" ::"l"(far), "r"(near), "r"(size)
                   : "memory");
    } else {
      asm volatile("cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32 [%0], [%1], %2;" ::"l"(far), "r"(near),
                   "r"(size)
                   : "memory");
    }
    asm volatile("cp.async.bulk.commit_group;");
  }
  if (step.action == kBulkWait && acts) asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
  if (step.action == kProxyFence && acts) asm volatile("fence.proxy.async;" ::: "memory");
}

// For an arrival, `stride` is the number of the threads that make it, and for a store that of the words.
inline __device__ void reachPeer(const Step& step, unsigned number, Signals& own, char* shared) {
  unsigned long* barrier = &own.barriers[number];
  const bool acts = (threadIdx.x & step.mask) == step.wanted;
  if (step.action == kTellPeer) {
    if (acts) asm volatile("mbarrier.arrive.shared::cluster.b64 _, [%0];" ::"r"(inNextBlock(barrier)) : "memory");
    meetAtMbarrier(barrier, false, (threadIdx.x & step.flip) == 0 && (step.form & 7) != 7);
  }
  if (step.action != kStoreInPeer) return;
  if (threadIdx.x == 0)
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(inShared(barrier)), "r"(4 * step.stride)
                 : "memory");
  if (acts)
    asm volatile("st.async.shared::cluster.mbarrier::complete_tx::bytes.u32 [%0], %1, [%2];" ::"r"(
                     inNextBlock(shared + 4 * (step.start + threadIdx.x))),
                 "r"(number), "r"(inNextBlock(barrier))
                 : "memory");
}

__host__ __device__ constexpr bool endsAtMbarrier(int action) { return action == kBulkLoad || action == kStoreInPeer; }

// The first step's `form` chooses how the blocks show each other their mbarriers, and may choose too little.
template <Kind kKind>
__device__ void begin(const Program& program, Signals& own) {
  const int form = program.steps[0].form;
  if (const unsigned number = threadIdx.x; kKind >= kOrders && number < kSteps) {
    own.flags[number] = 0;
    const Step step = program.steps[number];
    if (const bool counts = step.action == kMbarrier || step.action == kTellPeer; counts || endsAtMbarrier(step.action))
      asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(inShared(&own.barriers[number])),
                   "r"(counts ? step.stride : 1)
                   : "memory");
  }
  if constexpr (kKind >= kBulk) {
    if ((form & 7) != 7) asm volatile("fence.proxy.async;" ::: "memory");
  }
  if constexpr (kKind == kPeers) {
    if (form % 11 != 10) asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
    arriveInCluster((form & kIsOrdered) != 0);
    if ((form & kIsConstant) != 0) __syncthreads();
    return waitInCluster();
  }
  __syncthreads();
}

// What a block leaves to its end, unless the first step says not to.
template <Kind kKind>
__device__ void finish(const Program& program, Signals& own) {
  if constexpr (kKind == kCopies) __pipeline_wait_prior(0);
  if ((program.steps[0].form & 15) == 15) return;
  if constexpr (kKind == kClusters) cooperative_groups::this_cluster().sync();
  if constexpr (kKind >= kBulk) {
    asm volatile("cp.async.bulk.wait_group 0;" ::: "memory");
    for (unsigned number = 0; number < kSteps; ++number)
      meetAtMbarrier(&own.barriers[number], false, endsAtMbarrier(program.steps[number].action));
  }
  if constexpr (kKind == kPeers) {
    if ((program.steps[0].form & kOfEarlierBlock) != 0) arriveInCluster(false), waitInCluster();
  }
}

// As a programmatic dependent launch, it waits for its primary before the step that `awaitsAt` gives.
template <Kind kKind>
__global__ void interpret(Program program, char* global, unsigned* seen, unsigned* flags) {
  __shared__ __align__(16) char shared[kShared];
  __shared__ Signals own;
  for (unsigned i = threadIdx.x; i < kShared / 16 * program.clearsShared; i += kThreads)
    reinterpret_cast<int4*>(shared)[i] = {};
  begin<kKind>(program, own);
  if constexpr (kKind == kOrders) {
    if (const Step step = program.heeds; step.action == kAwait && threadIdx.x == 0) {
      await(step.form, flags - kFlags + step.start, step.stride);
      if ((step.form & kIsConstant) == 0) fence(step.form);
    }
    __syncthreads();
  }
  unsigned total = threadIdx.x;
  for (unsigned number = 0; number < kSteps; ++number) {
    const Step step = program.steps[number];
    if (number == program.awaitsAt && (threadIdx.x & program.steps[0].flip) == 0) cudaGridDependencySynchronize();
    if (step.action == kBarrier) __syncthreads();
    if (step.action == kSyncWarp) __syncwarp();
    if (const unsigned width = step.size; step.action == kSyncGroups)
      __syncwarp(((1U << width) - 1) << threadIdx.x % 32 / width * width);
    const bool acts = (threadIdx.x & step.mask) == step.wanted && (step.blocks >> blockIdx.x & 1) != 0;
    const unsigned element = step.start + (threadIdx.x ^ step.flip) * step.stride;
    char* near = shared + (element + (step.blockStart == 79 ? blockIdx.x : 0)) * step.size;
    char* far = global + (element + blockIdx.x * step.blockStart) * step.size;
    if constexpr (kKind == kCopies) {
      if (step.action == kWait) __pipeline_wait_prior(0);
      if (step.action == kCopy && acts) __pipeline_memcpy_async(near, far, 4);
      if (step.action == kCopy) __pipeline_commit();
      if (step.action == kReadOnly && acts) total += __ldg(reinterpret_cast<unsigned*>(far));
    }
    if constexpr (kKind == kClusters || kKind == kPeers) {
      if (step.action == kMeetCluster) cooperative_groups::this_cluster().sync();
      if (step.action == kArriveInCluster) arriveInCluster((step.form & kIsOfBlock) == 0);
      if (step.action == kWaitInCluster) waitInCluster();
    }
    if constexpr (kKind == kClusters) {
      const auto cluster = cooperative_groups::this_cluster();
      if ((step.form & kOfPeer) != 0)
        near = cluster.map_shared_rank(near, (step.form & kIsStore) != 0 ? 0 : (blockIdx.x + 1) % kBlocks);
    }
    if constexpr (kKind == kGrid) {
      if (step.action == kMeetCluster) cooperative_groups::this_grid().sync();
    }
    if constexpr (kKind == kOrders) {
      if (step.action == kMbarrier && (step.form & kIsConstant) != 0 && (threadIdx.x & step.mask) == step.wanted) {
        __pipeline_memcpy_async(shared + (step.start + threadIdx.x) * 4, global + 8192 + threadIdx.x * 4, 4,
                                step.form % 3);
        asm volatile("cp.async.mbarrier.arrive.shared.b64 [%0];" ::"r"(inShared(&own.barriers[number])) : "memory");
      }
    }
    if constexpr (kKind >= kOrders) order(step, number, acts, own, flags);
    if constexpr (kKind >= kBulk) copyInBulk<kKind>(step, number, acts, own, shared, global);
    if constexpr (kKind == kPeers) reachPeer(step, number, own, shared);
    char* at = step.shared ? near : far;
    auto* word = reinterpret_cast<unsigned*>(at);
    const unsigned value = (step.form & kIsConstant) != 0 ? 7 : total;
    if (!acts) continue;
    if (step.action == kLeave) printf("%s", gNothing);
    if (step.action == kAdd) atomicAdd(word, number + 1);
    if (step.action == kAddInBlock) atomicAdd_block(word, number + 1);
    if (unsigned unused = 0; step.action == kLoadAtomically)
      asm volatile(GENERATED_LOAD("relaxed.gpu") : "=r"(unused) : "l"(word) : "memory");
    if (step.action == kReadVolatile) total += *static_cast<volatile unsigned*>(word);
    if (step.action == kWriteVolatile) *static_cast<volatile unsigned*>(word) = value;
    if (step.action == kMove) *word = reinterpret_cast<unsigned*>(step.blocks == 7 ? near : far)[step.flip + 90];
    if (step.action > kWrite) continue;
    total += step.size == 1   ? access<char>(step.action, at, value)
             : step.size == 2 ? access<short>(step.action, at, value)
             : step.size == 4 ? access<int>(step.action, at, value)
             : step.size == 8 ? access<long>(step.action, at, value)
                              : access<__int128>(step.action, at, value);
  }
  finish<kKind>(program, own);
  seen[blockIdx.x * kThreads + threadIdx.x] = total;
}

}  // namespace generated
