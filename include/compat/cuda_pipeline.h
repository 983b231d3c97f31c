// The pipeline primitives: asynchronous copies to shared memory, in groups.
#pragma once
#include "cuda_awbarrier_primitives.h"

__HEDDLE_DEVICE void __pipeline_memcpy_async(void* to, const void* from, size_t size, size_t zeros = 0) {
  __heddle_sim_async_copy(__heddle_site(), to, from, size, size - zeros);
}
__HEDDLE_DEVICE void __pipeline_arrive_on(__mbarrier_t* barrier) {
  __heddle_sim_async_attach(__heddle_site(), barrier);
}
__HEDDLE_DEVICE void __pipeline_commit() { __heddle_sim_async_commit(); }
__HEDDLE_DEVICE void __pipeline_wait_prior(size_t groupsLeft) { __heddle_sim_async_wait(__heddle_site(), groupsLeft); }
