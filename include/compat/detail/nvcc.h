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

// heddle's plugin for clang fills these in.
template <class Closure>
struct __heddle_closure {
  enum { kDevice = 0, kBoth = 0, kKeepsResult = 0, kTrue = 1 };
};
#define __nv_is_extended_device_lambda_closure_type(...) bool(::__heddle_closure<__VA_ARGS__>::kDevice)
#define __nv_is_extended_host_device_lambda_closure_type(...) bool(::__heddle_closure<__VA_ARGS__>::kBoth)
#define __nv_is_extended_device_lambda_with_preserved_return_type(...) \
  bool(::__heddle_closure<__VA_ARGS__>::kKeepsResult)

// The plugin spells some things with these.
namespace __heddle {
template <class Pointer>
using Pointee = __remove_pointer(Pointer);

template <unsigned long Value>
constexpr unsigned long kFolded = Value;

// One goes after a pointer to void that a program adds to, as in `pointer + Bytes() + 4`.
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
