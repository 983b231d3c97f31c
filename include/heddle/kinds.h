// The kinds of finding: the enumerator, the name in reports and suppressions, and what it means.
// New rows go at the end, because tokens and compiled programs hold a kind by its number.
#pragma once

// clang-format off
#define HEDDLE_KINDS(X) \
  X(DataRace, "data-race", "Two accesses to the same bytes, one of them a write, that nothing orders.") \
  X(BarrierDivergence, "barrier-divergence", "The threads of a block wait at different barriers.") \
  X(WarpMask, "warp-mask", "A warp operation leaves out its caller, or its result from an absent lane is used.") \
  X(Deadlock, "deadlock", "Nothing can run.") \
  X(Livelock, "livelock", "Threads run, and never end.") \
  X(OutOfBounds, "out-of-bounds", "An access outside the object that it is meant for.") \
  X(Misaligned, "misaligned", "An address that is not aligned to its access.") \
  X(UseAfterFree, "use-after-free", "An access to memory outside its lifetime.") \
  X(InvalidPointer, "invalid-pointer", "A pointer that this code may not use in this way.") \
  X(UninitializedRead, "uninitialized-read", "A value that nothing has set decides something.") \
  X(StackOverflow, "stack-overflow", "A thread has run out of stack.") \
  X(Assert, "assert", "A failed assertion, or a trap.") \
  X(InvalidLaunch, "invalid-launch", "A launch that the runtime rejects.") \
  X(ExitStatus, "exit-status", "The program or the test failed under this schedule.") \
  X(DivisionByZero, "division-by-zero", "An integer division by zero, whose result is unspecified.") \
  X(NeedlessBarrier, "needless-barrier", "A barrier that ordered nothing on this input.") \
  X(UnsharedMemory, "unshared-memory", "Shared memory of which each element was used by one thread.") \
  X(ApiMisuse, "api-misuse", "A call whose result CUDA leaves undefined, and for which it promises no error code.")
// clang-format on
