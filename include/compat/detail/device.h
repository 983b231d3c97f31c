// What every CUDA file sees without asking. The order matters: the device's overloads must precede the host's <cmath>.
#pragma once
// clang-format off
#include <__clang_cuda_math_forward_declares.h>

#define __CUDACC__
#include <cmath>
#include <cstdlib>
#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "../driver_types.h"
#include "hooks.h"
#include <__clang_cuda_builtin_vars.h>

// At this version, clang's header calls a function for each SIMD intrinsic, where later ones use inline PTX.
#define CUDA_VERSION 9010
#include <__clang_cuda_libdevice_declares.h>
#include <__clang_cuda_device_functions.h>
// Clang's own scalbln is wrong for zeros, infinities and NaNs.
#define scalbln __heddle_unused_scalbln
#define scalblnf __heddle_unused_scalblnf
#include <__clang_cuda_math.h>
#undef scalbln
#undef scalblnf
#define __HEDDLE_SCALE(T, f) \
  static __forceinline__ __device__ T scalbln##f(T x, long n) { return scalbn##f(x, n > 9999 ? 9999 : n < -9999 ? -9999 : n); }
__HEDDLE_SCALE(float, f)
__HEDDLE_SCALE(double, )
#undef CUDA_VERSION
#define CUDA_VERSION 13000
#include <__clang_cuda_cmath.h>
#include <__clang_cuda_complex_builtins.h>
// clang-format on

#define __HEDDLE_INDEX(name)                                                                   \
  __device__ inline __cuda_builtin_##name##_t::operator dim3() const { return dim3(x, y, z); } \
  __device__ inline __cuda_builtin_##name##_t::operator uint3() const { return uint3{x, y, z}; }
__HEDDLE_INDEX(threadIdx)
__HEDDLE_INDEX(blockIdx)
__HEDDLE_INDEX(blockDim)
__HEDDLE_INDEX(gridDim)

extern "C" {
__device__ int vprintf(const char* format, const char* arguments);
__device__ int printf(const char* format, ...);
__device__ void* malloc(size_t size) __attribute__((nothrow, malloc));
__device__ void free(void* pointer) __attribute__((nothrow));
__device__ __attribute__((noreturn)) static __forceinline__ void __assert_fail(const char* condition, const char* file,
                                                                               unsigned line, const char* function) {
  __heddle_sim_assert(__heddle_site(), condition, file, line, function);
}
}

// Clang declares these for the device, and leaves them undefined.
static __forceinline__ __device__ double nan(const char*) { return __builtin_nan(""); }
static __forceinline__ __device__ float nanf(const char*) { return __builtin_nanf(""); }

#define __HEDDLE_OF_CLUSTER(name) __heddle_register(__heddle::Register::Cluster##name)
__HEDDLE_DEVICE unsigned __clusterDimIsSpecified() { return __HEDDLE_OF_CLUSTER(IsGiven); }
__HEDDLE_DEVICE dim3 __clusterDim() {
  return dim3(__HEDDLE_OF_CLUSTER(DimX), __HEDDLE_OF_CLUSTER(DimY), __HEDDLE_OF_CLUSTER(DimZ));
}
#define __HEDDLE_BY_CLUSTER(name, whole, op)                                                            \
  __HEDDLE_DEVICE dim3 name() {                                                                         \
    return dim3(whole.x op __clusterDim().x, whole.y op __clusterDim().y, whole.z op __clusterDim().z); \
  }
__HEDDLE_BY_CLUSTER(__clusterGridDimInClusters, gridDim, /)
__HEDDLE_BY_CLUSTER(__clusterIdx, blockIdx, /)
__HEDDLE_BY_CLUSTER(__clusterRelativeBlockIdx, blockIdx, %)
__HEDDLE_DEVICE unsigned __clusterRelativeBlockRank() { return __HEDDLE_OF_CLUSTER(Rank); }
__HEDDLE_DEVICE unsigned __clusterSizeInBlocks() { return __clusterDim().x * __clusterDim().y * __clusterDim().z; }
__HEDDLE_DEVICE void __cluster_barrier_arrive() { __heddle_sim_cluster_arrive(__heddle_site(), true); }
__HEDDLE_DEVICE void __cluster_barrier_arrive_relaxed() { __heddle_sim_cluster_arrive(__heddle_site(), false); }
__HEDDLE_DEVICE void __cluster_barrier_wait() { __heddle_sim_cluster_wait(__heddle_site()); }
__HEDDLE_DEVICE void __threadfence_cluster() {
  __heddle_sim_fence(__heddle_site(), __heddle::Order::Sequential, __heddle::Scope::Cluster);
}
__HEDDLE_DEVICE unsigned __cluster_query_shared_rank(const void* address) {
  return __heddle_shared_address(address) >> 24;
}
__HEDDLE_DEVICE void* __cluster_map_shared_rank(const void* address, unsigned rank) {
  return __heddle_cluster_pointer(rank << 24 | (__heddle_shared_address(address) & 0xffffff));
}
__HEDDLE_DEVICE uint2 __cluster_map_shared_multicast(const void* address, unsigned blocks) {
  return {__heddle_shared_address(address), blocks};
}

namespace std {
using ::clock;
using ::free;
using ::malloc;
using ::memcpy;
using ::memset;
using ::printf;
}  // namespace std

// Clang's wrapper of this header defines the device's new and delete, which need no #include under nvcc.
#include <new>

#include "atomics.h"
#include "builtin_atomics.h"
#include "dpx.h"
#include "intrinsics.h"
#include "warp.h"
