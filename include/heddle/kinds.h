// The kinds of finding: the enumerator, the name in reports and suppressions, what it means, and what to do.
// New rows go at the end, because tokens and compiled programs hold a kind by its number.
#pragma once

// clang-format off
#define HEDDLE_KINDS(X) \
  X(DataRace, "data-race", "Two accesses to the same bytes, one of them a write, that nothing orders.", "Put a barrier, a fence or a wait between the two, make both atomic, or give each thread its own element.") \
  X(BarrierDivergence, "barrier-divergence", "The threads of a block wait at different barriers.", "Make the conditions around each barrier the same for the whole block.") \
  X(WarpMask, "warp-mask", "A warp operation leaves out its caller, or its result from an absent lane is used.", "Give the operation the mask of exactly those lanes that call it.") \
  X(Deadlock, "deadlock", "Nothing can run.", "See who waits for whom, and give each wait its partner.") \
  X(Livelock, "livelock", "Threads run, and never end.", "See what the loop waits for, and who was to provide it.") \
  X(OutOfBounds, "out-of-bounds", "An access outside the object that it is meant for.", "Check the index against the object's size, and the size against the launch.") \
  X(Misaligned, "misaligned", "An address that is not aligned to its access.", "Align the address, or access the data in smaller pieces.") \
  X(UseAfterFree, "use-after-free", "An access to memory outside its lifetime.", "Order each use after the allocation, and before the free.") \
  X(InvalidPointer, "invalid-pointer", "A pointer that this code may not use in this way.", "Pass the data in memory that both sides may use.") \
  X(UninitializedRead, "uninitialized-read", "A value that nothing has set decides something.", "Give the memory or the variable a first value.") \
  X(StackOverflow, "stack-overflow", "A thread has run out of stack.", "Recurse less deeply, or raise cudaLimitStackSize.") \
  X(Assert, "assert", "A failed assertion, or a trap.", "Replay the run, with --gdb to see the thread's variables.") \
  X(InvalidLaunch, "invalid-launch", "A launch that the runtime rejects.", "Keep the launch's shape and shared memory within the device's limits.") \
  X(ExitStatus, "exit-status", "The program or the test failed under this schedule.", "Shrink its token, to see the simplest schedule that fails.") \
  X(DivisionByZero, "division-by-zero", "The result of an integer division by zero decides something.", "Test the divisor first.") \
  X(NeedlessBarrier, "needless-barrier", "A barrier that ordered nothing on this input.", "Remove it, if other inputs do not need it either.") \
  X(UnsharedMemory, "unshared-memory", "Shared memory of which each element was used by one thread.", "Keep the data in a local variable.") \
  X(ApiMisuse, "api-misuse", "A call whose result CUDA leaves undefined, or that it rejects without the program noticing.", "Meet the conditions that the call's manual gives.") \
  X(Leak, "leak", "Memory that was never freed.", "Free each allocation, on every way out.") \
  X(Nondeterminism, "nondeterminism", "The result depends on the order of atomic operations.", "Combine the threads' values in a fixed order, or as integers.") \
  X(NarrowOffset, "narrow-offset", "An offset of 32 bits that grows with a buffer, and will overflow.", "Compute the offset in 64 bits.")
// clang-format on
