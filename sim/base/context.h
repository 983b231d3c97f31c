// The fiber switch: all that the simulator knows about the processor.
//
// Boost.Context does it on any target. On x86-64 it is a few inlined instructions instead, because the compiler then
// saves only the registers that are live; docs/performance.md has the measurement.
#pragma once
#include <cstddef>
#include <cstdint>

#if defined(__x86_64__) && !defined(HEDDLE_BOOST_SWITCH)

namespace heddle {

struct Context {
  void* stack;
  void (*resume)();
  void* frame;
};

inline void prepareContext(Context& context, char* stackTop, std::size_t /*size*/, void (*entry)()) {
  context = {stackTop - sizeof(void*), entry, nullptr};  // aligned as after a call
}

[[gnu::always_inline]] inline void switchContext(Context& from, Context& to) {
  Context* save = &from;
  Context* load = &to;
  asm volatile(
      "leaq 1f(%%rip), %%rax\n"
      "movq %%rsp, (%0)\n"
      "movq %%rax, 8(%0)\n"
      "movq %%rbp, 16(%0)\n"
      "movq (%1), %%rsp\n"
      "movq 16(%1), %%rbp\n"
      "jmpq *8(%1)\n"
      "1:"
      : "+D"(save), "+S"(load)
      :
      : "rax", "rbx", "rcx", "rdx", "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15", "xmm0", "xmm1", "xmm2",
        "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15",
        "memory", "cc");
}

[[noreturn, gnu::always_inline]] inline void abandonContext(Context& to) {
  asm volatile("movq (%0), %%rsp\nmovq 16(%0), %%rbp\njmpq *8(%0)" : : "S"(&to) : "memory");
  __builtin_unreachable();
}

}  // namespace heddle

#else

#define HEDDLE_USES_BOOST

namespace heddle {

struct Context {
  void* fiber;
  void (*entry)();
  Context* resumedBy;  // null if that fiber has ended
  const void* stack;   // for AddressSanitizer
  std::size_t stackSize;
};

// Kernels switch fibers themselves. They do it through libheddle, so that no program has to link Boost.
extern "C" void __heddle_resume(Context& to);

void prepareContext(Context& context, char* stackTop, std::size_t size, void (*entry)());

inline void switchContext(Context& from, Context& to) {
  to.resumedBy = &from;
  __heddle_resume(to);
}

[[noreturn]] inline void abandonContext(Context& to) {
  to.resumedBy = nullptr;
  __heddle_resume(to);
  __builtin_unreachable();
}

}  // namespace heddle

#endif
