// The start of every CUDA file: it makes the compiler answer as nvcc.
#pragma once
#ifdef __HEDDLE_FIRST
#include __HEDDLE_FIRST
#endif
#include "../cuda_runtime.h"

// CCCL asks these two headers, once, which compiler it has. It must hear of clang, whose builtins it can use.
#if __has_include(<cuda/std/__cccl/compiler.h>) && __has_include(<nv/target>)
#include <cuda/std/__cccl/compiler.h>

#include <nv/target>
#endif

#define __NVCC__ 1
#define __NVCC_DIAG_PRAGMA_SUPPORT__ 1
#define __CUDA_API_VER_MAJOR__ 13
#define __CUDA_API_VER_MINOR__ 0
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
#define __CUDA_ARCH_SPECIFIC__ 900
#define __CUDA_ARCH_FAMILY_SPECIFIC__ 900
#endif

// Under clang, a lambda is the same type on the host and on the device, so none needs nvcc's wrappers.
#define __nv_is_extended_device_lambda_closure_type(...) false
#define __nv_is_extended_host_device_lambda_closure_type(...) false
#define __nv_is_extended_device_lambda_with_preserved_return_type(...) false

// heddle cc puts one of these after a pointer to void that a program adds to, as in `pointer + Bytes() + 4`.
namespace __heddle {
template <class Void>
struct Cursor {
  Void* pointer;
  __host__ __device__ Void* operator+(long count) const { return (char*)pointer + count; }
  __host__ __device__ Void* operator-(long count) const { return (char*)pointer - count; }
};
struct Bytes {
  long count;
  __host__ __device__ Bytes operator+(long more) const { return {count + more}; }
  __host__ __device__ Bytes operator-(long less) const { return {count - less}; }
};
template <class Void>
__HEDDLE_BOTH Cursor<Void> operator+(Void* pointer, Bytes) {
  return {pointer};
}
template <class Void>
__HEDDLE_BOTH Void*& operator+=(Void*& pointer, Bytes bytes) {
  return pointer = (char*)pointer + bytes.count;
}
template <class Void>
__HEDDLE_BOTH Void*& operator-=(Void*& pointer, Bytes bytes) {
  return pointer = (char*)pointer - bytes.count;
}
}  // namespace __heddle
