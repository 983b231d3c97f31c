// Many programs include this header and use nothing from it. The driver API itself is refused by name.
#pragma once
#include <stdint.h>
#include <stdlib.h>

#include "host_defines.h"

#undef CUDA_VERSION
#define CUDA_VERSION 13000

typedef uint32_t cuuint32_t;
typedef uint64_t cuuint64_t;
typedef struct CUstream_st* CUstream;
typedef struct CUevent_st* CUevent;

#define __HEDDLE_DRIVER __HEDDLE_REFUSED("the driver API")
typedef int CUresult __HEDDLE_DRIVER;
typedef int CUdevice __HEDDLE_DRIVER;
typedef unsigned long long CUdeviceptr __HEDDLE_DRIVER;
typedef struct CUctx_st* CUcontext __HEDDLE_DRIVER;
typedef struct CUmod_st* CUmodule __HEDDLE_DRIVER;
typedef struct CUfunc_st* CUfunction __HEDDLE_DRIVER;
typedef struct CUtensorMap_st {
  char opaque[128];
} CUtensorMap __HEDDLE_REFUSED("TMA");
int cuInit(unsigned flags) __HEDDLE_DRIVER;
int cuDriverGetVersion(int* version) __HEDDLE_DRIVER;
int cuDeviceGetCount(int* count) __HEDDLE_DRIVER;
