// The state that compiled kernels read and write directly.
#pragma once
#include "abi/cell.h"
#include "target/context.h"

namespace heddle {

enum class ThreadState : std::uint8_t {
  Fresh,
  Ready,
  AtBarrier,
  AtWarpOp,
  AtNamedBarrier,
  AtGridBarrier,
  Parked,
  Exited
};

// A thread's latest atomic whose result it used, and the value that this left in memory.
struct Observation {
  Address address;
  std::uint64_t value;
  Stamp stamp;
};

struct ThreadRegisters {
  Context context;
  Stamp stamp;       // its time and rank
  const Site* site;  // where it last stopped
  std::uint32_t index[3];
  ThreadState state;
  bool changedMemory;  // since the last pass of a polling loop
  Observation observation;
};

struct BlockRegisters {
  ThreadRegisters** next;  // the front of the ready queue, which ends with null
  const Site* barrier;     // where a thread may arrive without the executor's help
  Stamp sealedPairRole;    // Running::pairRole, where the later of the two is a sealed read
  std::uint32_t arrived;
  std::uint32_t exited;
  std::uint32_t index[3];
  bool quietExit;  // a thread may exit without the executor's help
};

// A call that was not inlined. It lives on the caller's stack.
struct CallFrame {
  const Site* site;
  const CallFrame* caller;
  std::uint64_t path;  // a digest of the sites from the kernel down to here
};

struct Running {
  std::int64_t budget;  // every step takes one; below zero, the step asks the executor first
  ThreadRegisters* thread;
  BlockRegisters* block;
  Stamp stamp;  // the running thread's time and rank
  Floor sharedFloor;
  Floor deviceFloor;
  Stamp launchStart;
  Stamp pairRole;  // what two witnesses from one epoch cover in this launch
  Address shared;
  const void* parameters;
  std::uint64_t unset[2];  // the uninitialised bits of what heddle_read last allowed
  std::uint32_t blockDim[3];
  std::uint32_t gridDim[3];
  std::uint32_t multiprocessors;
  std::uint32_t dynamicSharedSize;
  bool cooperative;
  bool plainAtomics;  // no atomic or volatile access of this launch carries order or ends a wait
};

}  // namespace heddle

extern "C" heddle::Running heddle_running;
