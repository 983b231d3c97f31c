// CUDA's qualifiers. They mean nothing in a file that is not compiled as CUDA.
#pragma once

#ifdef __CUDA__
#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
// Clang ignores its own attribute for this, so heddle's passes look for the section.
#define __managed__ __attribute__((device, section(".heddle.managed")))
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
#define __maxnreg__(count)
#ifdef __CUDA_ARCH__
#define __cluster_dims__(...) __attribute__((annotate("heddle.clusters", ##__VA_ARGS__)))
#define __grid_constant__ __attribute__((annotate("heddle.grid_constant")))
#define __HEDDLE_FROM(architecture) (__CUDA_ARCH__ >= (architecture))
#else
#define __cluster_dims__(...)
#define __grid_constant__
#define __HEDDLE_FROM(architecture) 1
#endif
#else
#define __host__
#define __device__
#define __global__
#define __shared__
#define __constant__
#define __managed__
#define __launch_bounds__(...)
#endif

#define __forceinline__ __inline__ __attribute__((always_inline))
#define __inline_hint__
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_align__(bytes) __align__(bytes)
#define __device_builtin__
#define CUDARTAPI
#define CUDARTAPI_CDECL
#define CUDART_DEVICE __device__
#define CUDART_CB

#define __HEDDLE_LIST(...) __VA_ARGS__
#define __HEDDLE_BOTH static __forceinline__ __host__ __device__
#define __HEDDLE_DEVICE static __forceinline__ __device__
#define __HEDDLE_REFUSED(feature) __attribute__((unavailable("heddle cannot simulate " feature)))
#ifdef __cplusplus
#define __HEDDLE_DEFAULT(value) = value
#else
#define __HEDDLE_DEFAULT(value)
#endif
