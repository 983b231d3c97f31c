// The start of every CUDA file: it makes the compiler answer as nvcc.
#pragma once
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

// Under clang, a lambda is the same type on the host and on the device, so none needs nvcc's wrappers.
#define __nv_is_extended_device_lambda_closure_type(...) false
#define __nv_is_extended_host_device_lambda_closure_type(...) false
#define __nv_is_extended_device_lambda_with_preserved_return_type(...) false
