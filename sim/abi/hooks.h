// The calls that only the compiler inserts. Those that CUDA headers make are in detail/builtins.h.
#pragma once
#include "abi/running.h"
#include "detail/builtins.h"

namespace heddle {

// Why a value may not be used.
enum Undefined : std::uint32_t { kUnsetMemory, kUnsetLocal, kStrayLane };

// A shuffle moves 32 bits and this mark. What comes from a lane that took no part has the mark set.
inline constexpr std::uint64_t kStrayMark = std::uint64_t{1} << 32;
// Set in a shuffle's result when the source lane was within the shuffle's range.
inline constexpr std::uint64_t kShuffleInRange = std::uint64_t{1} << 33;

enum HostAccessFlag : std::uint32_t { kHostWrites = 1, kHostSynchronises = 2 };

}  // namespace heddle

extern "C" {
void heddle_register_module(heddle::Module*);

// The caller has taken the step from the budget. These return where to carry out the access.
void* heddle_read(const heddle::Site*, heddle::Address);
void* heddle_write(const heddle::Site*, heddle::Address, std::uint64_t low, std::uint64_t high, std::uint64_t unsetLow,
                   std::uint64_t unsetHigh);
std::uint64_t heddle_atomic(const heddle::Site*, heddle::Address, std::uint64_t operand, std::uint64_t second);
void heddle_barrier(const heddle::Site*);
void heddle_loop(const heddle::Site*, std::uint64_t state);

void heddle_poll(const heddle::Site*, std::uint64_t state);
void heddle_call(const heddle::Site*, heddle::CallFrame*, const void* indirectTarget, std::uint32_t isIndirect);
void heddle_enter(const heddle::Site*);
void heddle_return(const heddle::CallFrame*);

// Local variables whose address escapes live in device memory, where every access to them is checked.
heddle::Address heddle_push_local(const heddle::Site*, std::uint64_t size, std::uint64_t alignment,
                                  std::uint32_t startsUnset);
void heddle_pop_locals(heddle::Address first);
void heddle_local_out_of_bounds(const heddle::Site*, std::int64_t offset, std::uint64_t size);

void heddle_undefined_use(const heddle::Site*, heddle::Undefined);

int heddle_printf(const heddle::Site*, heddle::Address format, const void* arguments, std::uint64_t size);
void heddle_division_by_zero(const heddle::Site*);
[[noreturn]] void heddle_unreachable(const heddle::Site*);
[[noreturn]] void heddle_refuse(const heddle::Site*, const char* feature);

// The start and the length of a range that holds all the host's registered memory.
extern heddle::Address heddle_registered_range[2];
// From host code, for addresses inside that range or the device's windows.
void heddle_host_access(heddle::Address, std::uint64_t size, std::uint32_t flags);
// While there are any, host code says when it blocks, or reads what may be a flag.
extern std::uint32_t heddle_host_functions_waiting;
void heddle_host_waits(std::uint32_t blocks);
// Around each call of the runtime API from an object whose default stream is per thread.
void heddle_use_per_thread_stream(std::uint32_t use);
void* heddle_managed_address(const void* hostShadow);
}
