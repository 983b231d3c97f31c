// Every call by which compiled code reaches heddle, in one table that the headers, the compiler and the simulator read.
//
// A row is X(name, result, parameters, traits), and declares __heddle_name. sim/abi/hooks.h explains the traits.
// libheddle defines the names that begin with sim_. Those with fast_ are inlined from sim/device/fast_paths.cpp, and
// the compiler resolves the rest.
#pragma once
#include "operations.h"

#ifdef __CUDA__
#define __HEDDLE_BUILTIN __attribute__((device))
#define __HEDDLE_PURE __attribute__((host, device, const))
#else
#define __HEDDLE_BUILTIN
#define __HEDDLE_PURE __attribute__((const))
#endif

// clang-format off
#define __HEDDLE_DEVICE_HOOKS(X) \
  /* The static description of this call: its source line and its inlining chain. */ \
  X(site, const Site*, (), 0) \
  /* Refuses the program. The name of the feature must be a string literal. */ \
  X(refuse, void, (const char* __feature), 0) \
  /* All but the address and the last two operands must be constants. Returns the old value. */ \
  X(atomic, Bits, (const volatile void*, AtomicOp, Type, Order, Scope, Bits, Bits), 0) \
  X(barrier, void, (), kBlockBarrier) \
  X(register, unsigned, (Register), kInlined) \
  X(shared_pointer, void*, (unsigned __address), kInlined | kPure) \
  /* The same for an address that may lead into another block of the cluster, and the way back. */ \
  X(cluster_pointer, void*, (unsigned __address), kInlined | kPure) \
  X(shared_address, unsigned, (const void*), kInlined | kPure | kQuiet) \
  /* Stands for the first value of a local variable that has none. */ \
  X(unset, unsigned char, (unsigned __name), kQuiet) \
  /* Keeps a local variable from being promoted to a register. */ \
  X(pin, void, (void*), kQuiet) \
  /* Gives the index back. It keeps the array's count with it until calls have been inlined. */ \
  X(subscript, long, (long __index, Bits __count, bool __isRow), kPure) \
  /* A product that ptxas may fuse, with its factors. A sum a + b of the same kind then asks for x, y and z in x * y + z. */ \
  X(product, Bits, (Bits __result, Bits, Bits, unsigned __kind), kPure) \
  X(term, Bits, (unsigned __which, Bits __a, Bits __b, Bits __one, Bits __signOfB, unsigned __kind), kPure) \
  \
  X(fast_read, void*, (const Site*, Address, const Route*, Unset*), kInlined | kChecks) \
  X(fast_write, void*, (const Site*, Address, const Route*, Bits __low, Bits __high, Bits __unsetLow, Bits __unsetHigh, Origin), kInlined | kChecks) \
  X(fast_atomic, Bits, (const Site*, Address, const Route*, AtomicOp, Type, Bits, Bits), kInlined | kChecks) \
  /* Gives the address back, or kRefused if it has left the object that the base points into. */ \
  X(fast_derived, Address, (const Site*, Address __base, Address), kInlined) \
  X(fast_step, bool, (), kInlined) \
  X(fast_loop, void, (const Site*, Bits __state), kInlined) \
  X(fast_count, void, (Bits* __counters, Bits __index, bool __counts), kInlined) \
  /* The word is a ProbeWord. */ \
  X(fast_probe, void, (void* __peaks, unsigned __word, long, long), kInlined) \
  X(fast_changed, void, (), kInlined) \
  X(fast_barrier, void, (const Site*, bool __inKernelBody), kInlined) \
  X(fast_start, const void*, (), kInlined) \
  X(fast_imports, const void*, (), kInlined) \
  X(fast_exit, void, (), kInlined) \
  X(fast_shared_base, Address, (), kInlined) \
  X(fast_slot_size, Address, (), kInlined) \
  X(fast_carried, Unset*, (), kInlined) \
  X(fast_fill_origins, void, (Origin*, Bits __count, Origin), kInlined) \
  /* The origin of a kernel's parameter, which is 0 unless it has the host's poison. */ \
  X(fast_parameter_origin, Origin, (const Site* __declaration, bool __isPoison), kInlined | kQuiet) \
  X(fast_unset_decides, void, (const Site*, Origin, Decision), kInlined) \
  /* It is a finding unless the rule holds. The value is for its message. */ \
  X(fast_require, void, (const Site*, bool __holds, Rule, Bits __value), kInlined | kQuiet) \
  \
  /* The caller of these has taken the step from the budget. The first two return where to carry out the access. */ \
  X(sim_read, void*, (const Site*, Address), 0) \
  X(sim_write, void*, (const Site*, Address, Bits __low, Bits __high, Bits __unsetLow, Bits __unsetHigh, Origin), 0) \
  X(sim_atomic, Bits, (const Site*, Address, Bits, Bits), 0) \
  X(sim_barrier, void, (const Site*), 0) \
  X(sim_loop, void, (const Site*, Bits __state), 0) \
  \
  X(sim_poll, void, (const Site*, Bits __state), 0) \
  X(sim_call, void, (const Site*, CallFrame*, const void* __target, bool __isIndirect), 0) \
  X(sim_enter, void, (const Site*), 0) \
  X(sim_return, void, (const CallFrame*), 0) \
  /* For a local variable whose address escapes. Returns the pointer that the program sees. */ \
  X(sim_push_local, Address, (const Site* __declaration, void* __bytes, Origin* __origins, Bits __size), 0) \
  X(sim_set_local_alive, void, (Address, bool), 0) \
  /* Its scope is entered again. Returns the pointer that takes the place of the last. */ \
  X(sim_renew_local, Address, (Address), 0) \
  X(sim_alloca, void*, (const Site*, Bits __size), 0) \
  X(sim_pop_locals, void, (Address __first), 0) \
  X(sim_outside_local, void, (const Site*, bool __writes, Bits __length, long __offset, Bits __size), kQuiet) \
  X(sim_derived, Address, (const Site*, Address __base, Address), kQuiet) \
  X(sim_outside_array, void, (const Site*, long __index, Bits __count, bool __isRow), kQuiet) \
  /* This operation has overflowed. Returns a number, not 0, for the next hook, should an access use its result. */ \
  X(sim_overflow, unsigned, (const Site*, long __exact, long __wrapped), kQuiet) \
  X(sim_uses_overflow, void, (const Site*, unsigned __number), kQuiet) \
  X(sim_unset_parameter, void, (const Site*, unsigned __index, unsigned __offset, Decision), kQuiet) \
  X(sim_unset_decides, void, (const Site*, Origin, Decision), 0) \
  /* An unset value has chosen between two values. Returns the origin of the one chosen. */ \
  X(sim_unset_chooses, Origin, (const Site*, Origin), 0) \
  X(sim_division_by_zero, unsigned char, (const Site*), kReturnsUnset) \
  X(sim_printf, int, (const Site*, Address __format, const void* __arguments, Bits __size), kPrints) \
  \
  /* Exchanges 16 bytes, if they equal the last two operands or it need not compare. Their old halves come from the next. */ \
  X(sim_wide_atomic, void, (const Site*, Address, Scope, bool __compares, Bits, Bits, Bits, Bits), kOrdersAnything | kHasBlockAtomics) \
  X(sim_wide_result, Bits, (unsigned __half), 0) \
  X(sim_barrier_vote, unsigned, (const Site*, BarrierVote, int __predicate), kBlockBarrier) \
  /* A block-wide barrier that threads may reach from different places, as PTX's barrier.sync is. */ \
  X(sim_barrier_anywhere, void, (const Site*), kBarrier) \
  X(sim_grid_barrier, void, (const Site*), kBarrier | kOrdersAnything) \
  X(sim_cluster_arrive, void, (const Site*, bool __releases), kOrdersAnything | kUsesClusters) \
  X(sim_cluster_wait, void, (const Site*), kBarrier | kOrdersAnything | kUsesClusters) \
  X(sim_fence, void, (const Site*, Order, Scope), kOrdersAnything) \
  /* One of cluster scope, that orders only accesses to shared memory, or only the inits of mbarriers. */ \
  X(sim_restricted_fence, void, (const Site*, Order, bool __onlyInits), kOrdersAnything) \
  /* For a shuffle, the argument is PTX's operand b in its low half and operand c in its high half. For ActiveMask, an */ \
  /* argument of 1 asks for all the converged lanes, under any schedule. For a named barrier, the value is its number */ \
  /* and the argument its count of threads, with a vote in the high half. The result is then the number of votes, with */ \
  /* the number of voters in the high half. */ \
  X(sim_warp, Bits, (const Site*, WarpOp, unsigned __mask, Bits __value, Bits __argument), kUsesWarpOps | carrying(3) | kReturnsUnset) \
  X(sim_broken_rule, void, (const Site*, Rule, Bits __value), kQuiet) \
  /* The lanes at this one's next warp operation must all stand at one place, with one value. They may have to be all 32. */ \
  X(sim_converge, void, (bool __whole, Bits __value), kQuiet) \
  X(sim_tile_put, void, (Tile, unsigned __row, unsigned __column, unsigned __word), carrying(3)) \
  X(sim_tile_get, unsigned, (Tile, unsigned __row, unsigned __column), kReturnsUnset) \
  /* A place for each warp to leave 8 words for the other warps of its block. */ \
  X(sim_mailbox_put, void, (unsigned __warp, unsigned __word, Bits), carrying(2)) \
  X(sim_mailbox_get, Bits, (unsigned __warp, unsigned __word), kReturnsUnset) \
  \
  /* Copies the valid bytes and fills the rest with zeros, when the copy is waited for. */ \
  X(sim_async_copy, void, (const Site*, void* __to, const void* __from, unsigned __size, unsigned __valid), kUsesAsyncCopies) \
  X(sim_async_commit, void, (), kUsesAsyncCopies) \
  X(sim_async_wait, void, (const Site*, unsigned __groupsLeft), kUsesAsyncCopies) \
  /* Hands this thread's copies to an mbarrier, so that they land when a wait on it succeeds. */ \
  X(sim_async_attach, void, (const Site*, const void* __barrier), kUsesAsyncCopies | kOrdersAnything) \
  X(sim_barrier_tested, void, (const Site*, const void* __barrier, unsigned __parity, bool __isOver), kUsesAsyncCopies) \
  \
  /* The async proxy. abi/async_proxy.h has the forms. The blocks are a multicast's, a bit for each rank. */ \
  X(sim_bulk_copy, void, (const Site*, Bits __form, void* __to, const void* __from, unsigned __size, void* __barrier, unsigned __blocks), kUsesBulkCopies) \
  X(sim_tensor_copy, void, (const Site*, Bits __form, void* __tile, const void* __map, void* __barrier, unsigned __blocks, int, int, int, int, int, Bits __offsets), kUsesBulkCopies) \
  X(sim_async_store, void, (const Site*, Bits __form, void* __to, unsigned __size, void* __barrier, Bits __low, Bits __high), kUsesBulkCopies) \
  /* A bulk copy that a library may have chosen of its own accord. Its features are those of ir/hooks.cpp. */ \
  X(sim_library_copy, void, (const Site*, void* __to, const void* __from, unsigned __size, void* __barrier), 0) \
  X(sim_bulk_commit, void, (), kUsesBulkCopies) \
  X(sim_bulk_wait, void, (const Site*, unsigned __groupsLeft, bool __onlyReads), kUsesBulkCopies) \
  X(sim_release_maps, void, (), kQuiet) \
  X(sim_acquire_map, void, (const void* __map), kQuiet) \
  X(sim_proxy_fence, void, (bool __shared, bool __global), kQuiet) \
  /* A lane leaves its operands of a wgmma in numbered registers, and finds its sums there. */ \
  X(sim_operand_put, void, (unsigned __index, unsigned __value), carrying(1)) \
  X(sim_operand_get, unsigned, (unsigned __index), kReturnsUnset) \
  /* A variable, or these bytes of it, is an A operand of the next wgmma; it is given a value; its loop goes round. */ \
  X(sim_operand_held, void, (Bits __variable), kQuiet) \
  X(sim_operand_changed, void, (const Site*, Bits __variable), kQuiet) \
  X(sim_operand_round, void, (), kQuiet) \
  X(sim_wgmma, void, (const Site*, Bits __form, unsigned __options, Bits __a, Bits __b), kUsesWgmma) \
  X(sim_wgmma_fence, void, (), kUsesWgmma) \
  X(sim_wgmma_commit, void, (const Site*), kUsesWgmma) \
  X(sim_wgmma_wait, void, (unsigned __groupsLeft), kUsesWgmma) \
  \
  /* Fetches a texel or a blend of texels. Its four components then come from sim_texel. */ \
  X(sim_texture, void, (const Site*, Bits __texture, Fetch, double, double, double, double __level), kLoadsReadOnly) \
  /* The mipmap level at which a step of this size, in normalised coordinates, is one texel. */ \
  X(sim_texture_level, double, (Bits __texture, double, double, double), 0) \
  /* Where these bytes of a surface are. It is null if the boundary mode drops the access. */ \
  X(sim_surface, void*, (const Site*, Bits __surface, int, int, int, unsigned __size, unsigned __mode), 0) \
  X(sim_texel, unsigned, (unsigned __component), kReturnsUnset) \
  \
  /* Programmatic dependent launch: waits for the launch before this one, and lets the one after it begin. */ \
  X(sim_await_primary, void, (const Site*), kQuiet) \
  X(sim_admit_dependent, void, (), kQuiet) \
  X(sim_device, int, (), kQuiet) \
  X(sim_device_count, int, (), kQuiet) \
  X(sim_clock, Bits, (), 0) \
  /* The same, in a wait whose end does not depend on it. */ \
  X(sim_idle_clock, Bits, (), 0) \
  X(sim_sleep, void, (const Site*, unsigned __nanoseconds), kQuiet) \
  /* One of PTX's %envreg. */ \
  X(sim_driver_register, unsigned, (unsigned __number), kQuiet) \
  /* The pointer for a local or a constant address, which may have been cut to 32 bits. */ \
  X(sim_pointer_in, void*, (const Site*, Address, Space), kQuiet) \
  X(sim_in_space, int, (const void*, Space), kPure) \
  /* A launch from device code. The parameters are a local variable, with each at a multiple of 16 bytes. */ \
  X(sim_launch, void, (const Site*, const void* __kernel, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Bits __shared, Address __stream, const void* __parameters), kOrdersAnything) \
  X(sim_nested_copy, int, (const Site*, Address __to, Address __from, Bits __size, Address __stream), kOrdersAnything) \
  X(sim_nested_fill, int, (const Site*, Address __to, int __value, Bits __size, Address __stream), kOrdersAnything) \
  X(sim_nested_event, void, (Address __event, Address __stream, bool __records), kOrdersAnything) \
  /* A handle for a stream or an event. */ \
  X(sim_new_stream, Address, (), 0) \
  /* An attribute or a limit, or INT_MIN if there is no such one. */ \
  X(sim_device_fact, long, (int __which, bool __isLimit), 0) \
  X(sim_set_condition, void, (const Site*, Bits __handle, unsigned __value), 0) \
  X(sim_last_error, int, (bool __clears), 0) \
  X(sim_malloc, void*, (const Site*, Bits __size, Bits __alignment), kUsesHeap) \
  X(sim_free, void, (const Site*, void*), kUsesHeap)

// These do not return.
#define __HEDDLE_FINAL_HOOKS(X) \
  X(sim_exit, void, (), 0) \
  X(sim_trap, void, (const Site*), 0) \
  X(sim_assert, void, (const Site*, const char* __condition, const char* __file, unsigned __line, const char* __function), 0) \
  X(sim_unreachable, void, (const Site*), 0) \
  X(sim_refuse, void, (const Site*, const char* __feature), 0)

// Conversions between number formats with the GPU's rounding, for host and device alike.
#define __HEDDLE_NUMBER_HOOKS(X) \
  /* Exact, for every floating-point format. */ \
  X(sim_widen, double, (Bits, Type), kPure) \
  /* A floating-point number saturates when it becomes an integer. */ \
  X(sim_convert, Bits, (Bits, Type __from, Type __to, Rounding), kPure) \
  /* a * b + c with one rounding, for every floating-point format. */ \
  X(sim_fused, Bits, (double, double, double, Type, Rounding), kPure) \
  /* One of XORWOW's five words, after so many subsequences and so many steps. */ \
  X(sim_xorwow_skip, unsigned, (unsigned __word, unsigned, unsigned, unsigned, unsigned, unsigned, Bits __subsequences, Bits __steps), kPure)

#define __HEDDLE_HOST_HOOKS(X) \
  X(sim_register_module, void, (Module*), 0) \
  X(sim_managed_address, void*, (const void* __hostShadow), 0) \
  /* For an address in the device's windows or in registered memory, and for what may synchronise host threads. */ \
  X(sim_host_access, void, (Address, Bits __size, unsigned __flags), 0) \
  /* The host has loaded what looks like bytes that nothing has written. */ \
  X(sim_host_poison, void, (Address, Bits __size, unsigned __flags), 0) \
  /* It has stepped back from a pointer to device memory. */ \
  X(sim_host_steps_back, void, (Address __from, Address __to), 0) \
  /* A local variable's life begins, or ends if the size is 0. */ \
  X(sim_host_local, void, (Address, Bits __size), 0) \
  /* The same for an object's globals, as pairs of an address and a size. */ \
  X(sim_host_globals, void, (const void* __table, Bits __count), 0) \
  /* Nothing looks at this status. The function is null for a template of CUDA's headers. */ \
  X(sim_host_ignores, void, (int __status, const char* __name, const void* __function), 0) \
  /* It compares or divides these two. The kind is a ProbeKind. */ \
  X(sim_host_probe, void, (Bits __id, unsigned __kind, long, long), 0) \
  /* Around each call of the runtime API from an object whose default stream is per thread. */ \
  X(sim_use_per_thread_stream, void, (bool), 0) \
  /* The body of each function that heddle only names. */ \
  X(sim_refuse_call, void, (const char* __function), 0) \
  /* For heddle's own tests: a set of heddle::Stress bits. */ \
  X(sim_stress, void, (unsigned), 0)
// clang-format on

namespace __heddle {
extern "C" {
#define __HEDDLE_DECLARE(name, result, parameters, traits) __HEDDLE_WHERE result __heddle_##name parameters;
#define __HEDDLE_WHERE __HEDDLE_BUILTIN
__HEDDLE_DEVICE_HOOKS(__HEDDLE_DECLARE)
#undef __HEDDLE_WHERE
#define __HEDDLE_WHERE __HEDDLE_BUILTIN __attribute__((noreturn))
__HEDDLE_FINAL_HOOKS(__HEDDLE_DECLARE)
#undef __HEDDLE_WHERE
#define __HEDDLE_WHERE __HEDDLE_PURE
__HEDDLE_NUMBER_HOOKS(__HEDDLE_DECLARE)
#undef __HEDDLE_WHERE
#define __HEDDLE_WHERE
__HEDDLE_HOST_HOOKS(__HEDDLE_DECLARE)
#undef __HEDDLE_WHERE
#undef __HEDDLE_DECLARE
}
}  // namespace __heddle

#define __HEDDLE_HOOKS(X) \
  __HEDDLE_DEVICE_HOOKS(X) __HEDDLE_FINAL_HOOKS(X) __HEDDLE_NUMBER_HOOKS(X) __HEDDLE_HOST_HOOKS(X)
#define __HEDDLE_USE(name, result, parameters, traits) using __heddle::__heddle_##name;
__HEDDLE_HOOKS(__HEDDLE_USE)
#undef __HEDDLE_USE
