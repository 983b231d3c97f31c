// What device code may ask of heddle. The compiler resolves the __heddle_ functions; libheddle defines the others.
#pragma once
#include "operations.h"

#ifdef __CUDA__
#define __HEDDLE_BUILTIN __attribute__((device))
#else
#define __HEDDLE_BUILTIN
#endif

namespace __heddle {
typedef unsigned long long Bits;
}  // namespace __heddle

extern "C" {
// The static description of this call: its source line and its inlining chain.
__HEDDLE_BUILTIN const __heddle::Site* __heddle_site();
// Refuses the program, naming `feature`, which must be a string literal.
__HEDDLE_BUILTIN void __heddle_refuse(const char* feature);
// All but the address and the operands must be constants. Returns the old value.
__HEDDLE_BUILTIN __heddle::Bits __heddle_atomic(const volatile void* address, __heddle::AtomicOp, __heddle::Type,
                                                __heddle::Order, __heddle::Scope, __heddle::Bits, __heddle::Bits);
__HEDDLE_BUILTIN void __heddle_barrier();
__HEDDLE_BUILTIN unsigned __heddle_register(__heddle::Register);
__HEDDLE_BUILTIN void* __heddle_shared_pointer(unsigned address);

__HEDDLE_BUILTIN unsigned heddle_barrier_vote(const __heddle::Site*, __heddle::BarrierVote, int predicate);
// A block-wide barrier that threads may reach from different places, as PTX's barrier.sync is.
__HEDDLE_BUILTIN void heddle_barrier_anywhere(const __heddle::Site*);
__HEDDLE_BUILTIN void heddle_grid_barrier(const __heddle::Site*);
__HEDDLE_BUILTIN void heddle_fence(const __heddle::Site*, __heddle::Order, __heddle::Scope);
// For a shuffle, `argument` is PTX's operand b in its low half and operand c in its high half.
// For ActiveMask, an `argument` of 1 asks for all the converged lanes, under any schedule.
// For a named barrier, `value` is its number and `argument` its count of threads, with a vote in the high half. The
// result is the number of votes, with the number of voters in the high half.
__HEDDLE_BUILTIN __heddle::Bits heddle_warp(const __heddle::Site*, __heddle::WarpOp, unsigned mask,
                                            __heddle::Bits value, __heddle::Bits argument);
__HEDDLE_BUILTIN void heddle_tile_put(__heddle::Tile, unsigned row, unsigned column, double value);
__HEDDLE_BUILTIN double heddle_tile_get(unsigned row, unsigned column);
// A place for each warp to leave 64 bytes for the other warps of its block, in 8 words.
__HEDDLE_BUILTIN void heddle_mailbox_put(unsigned warp, unsigned word, __heddle::Bits value);
__HEDDLE_BUILTIN __heddle::Bits heddle_mailbox_get(unsigned warp, unsigned word);

// Copies `valid` bytes and fills the rest of `size` with zeros, when the copy is waited for.
__HEDDLE_BUILTIN void heddle_async_copy(const __heddle::Site*, void* to, const void* from, unsigned size,
                                        unsigned valid);
__HEDDLE_BUILTIN void heddle_async_commit();
__HEDDLE_BUILTIN void heddle_async_wait(const __heddle::Site*, unsigned groupsLeft);
// Hands this thread's copies to an mbarrier, so that they land when a wait on it succeeds.
__HEDDLE_BUILTIN void heddle_async_attach(const __heddle::Site*, const void* barrier);
__HEDDLE_BUILTIN void heddle_async_land(const __heddle::Site*, const void* barrier, unsigned parity);

// Fetches a texel or a blend of texels. Its four components then come from heddle_texel.
__HEDDLE_BUILTIN void heddle_texture(const __heddle::Site*, __heddle::Bits texture, __heddle::Fetch, double x, double y,
                                     double z);
__HEDDLE_BUILTIN unsigned heddle_texel(unsigned component);

__HEDDLE_BUILTIN __heddle::Bits heddle_clock();
__HEDDLE_BUILTIN void heddle_sleep(const __heddle::Site*, unsigned nanoseconds);
__HEDDLE_BUILTIN int heddle_in_space(const void* address, __heddle::Space);
__HEDDLE_BUILTIN void* heddle_malloc(const __heddle::Site*, __heddle::Bits size);
__HEDDLE_BUILTIN void heddle_free(const __heddle::Site*, void* address);
__HEDDLE_BUILTIN __attribute__((noreturn)) void heddle_trap(const __heddle::Site*);
__HEDDLE_BUILTIN __attribute__((noreturn)) void heddle_assert(const __heddle::Site*, const char* condition,
                                                              const char* file, unsigned line, const char* function);
__HEDDLE_BUILTIN __attribute__((noreturn)) void heddle_exit();
}
