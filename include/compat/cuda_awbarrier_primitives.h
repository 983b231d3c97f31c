// The primitives of a barrier in shared memory at which threads arrive, and later wait.
#pragma once
#include "cuda_runtime.h"

typedef unsigned long __mbarrier_t;
typedef unsigned long __mbarrier_token_t;

#ifdef __CUDA__
__HEDDLE_DEVICE unsigned __mbarrier_maximum_count() { return (1 << 20) - 1; }

__HEDDLE_DEVICE void __mbarrier_init(__mbarrier_t* barrier, unsigned count) {
  asm volatile("mbarrier.init.b64 [%0], %1;" : : "l"(barrier), "r"(count) : "memory");
}
__HEDDLE_DEVICE void __mbarrier_inval(__mbarrier_t* barrier) {
  asm volatile("mbarrier.inval.b64 [%0];" : : "l"(barrier) : "memory");
}
__HEDDLE_DEVICE __mbarrier_token_t __mbarrier_arrive(__mbarrier_t* barrier) {
  __mbarrier_token_t token;
  asm volatile("mbarrier.arrive.b64 %0, [%1];" : "=l"(token) : "l"(barrier) : "memory");
  return token;
}
__HEDDLE_DEVICE __mbarrier_token_t __mbarrier_arrive_and_drop(__mbarrier_t* barrier) {
  __mbarrier_token_t token;
  asm volatile("mbarrier.arrive_drop.b64 %0, [%1];" : "=l"(token) : "l"(barrier) : "memory");
  return token;
}
__HEDDLE_DEVICE bool __mbarrier_test_wait_parity(__mbarrier_t* barrier, bool parity) {
  unsigned over;
  asm volatile("{ .reg .pred p; mbarrier.test_wait.parity.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }"
               : "=r"(over)
               : "l"(barrier), "r"(unsigned(parity))
               : "memory");
  return over;
}
// A token's top bit is the parity of its phase.
__HEDDLE_DEVICE bool __mbarrier_test_wait(__mbarrier_t* barrier, __mbarrier_token_t token) {
  return __mbarrier_test_wait_parity(barrier, token >> 63);
}
__HEDDLE_DEVICE bool __mbarrier_try_wait(__mbarrier_t* barrier, __mbarrier_token_t token, unsigned /*nanoseconds*/) {
  return __mbarrier_test_wait(barrier, token);
}
__HEDDLE_DEVICE bool __mbarrier_try_wait_parity(__mbarrier_t* barrier, bool parity, unsigned /*nanoseconds*/) {
  return __mbarrier_test_wait_parity(barrier, parity);
}
#endif
