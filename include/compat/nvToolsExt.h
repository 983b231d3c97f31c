// NVTX marks ranges for a profiler. There is none here, so these do nothing, as they do without one on a GPU.
#pragma once
#include <stddef.h>
#include <stdint.h>

#define NVTX_VERSION 3
#define NVTX_EVENT_ATTRIB_STRUCT_SIZE ((uint16_t)sizeof(nvtxEventAttributes_t))

enum { NVTX_COLOR_UNKNOWN, NVTX_COLOR_ARGB };
enum { NVTX_MESSAGE_UNKNOWN, NVTX_MESSAGE_TYPE_ASCII, NVTX_MESSAGE_TYPE_UNICODE };
typedef uint64_t nvtxRangeId_t;
typedef struct nvtxDomainRegistration_st* nvtxDomainHandle_t;
typedef struct nvtxEventAttributes_v2 {
  uint16_t version, size;
  uint32_t category;
  int32_t colorType;
  uint32_t color;
  int32_t payloadType, reserved0;
  union {
    uint64_t ullValue;
    int64_t llValue;
    double dValue;
  } payload;
  int32_t messageType;
  union {
    const char* ascii;
    const wchar_t* unicode;
  } message;
} nvtxEventAttributes_t;

#define __HEDDLE_NVTX(Result, name, ...) \
  static inline Result name(__VA_ARGS__) { return (Result)0; }
__HEDDLE_NVTX(int, nvtxRangePushA, const char* text)
__HEDDLE_NVTX(int, nvtxRangePush, const char* text)
__HEDDLE_NVTX(int, nvtxRangePushEx, const nvtxEventAttributes_t* event)
__HEDDLE_NVTX(int, nvtxRangePop, void)
__HEDDLE_NVTX(nvtxRangeId_t, nvtxRangeStartA, const char* text)
__HEDDLE_NVTX(nvtxRangeId_t, nvtxRangeStart, const char* text)
__HEDDLE_NVTX(nvtxRangeId_t, nvtxRangeStartEx, const nvtxEventAttributes_t* event)
__HEDDLE_NVTX(int, nvtxRangeEnd, nvtxRangeId_t range)
__HEDDLE_NVTX(int, nvtxMarkA, const char* text)
__HEDDLE_NVTX(int, nvtxMark, const char* text)
__HEDDLE_NVTX(int, nvtxMarkEx, const nvtxEventAttributes_t* event)
__HEDDLE_NVTX(int, nvtxNameOsThreadA, uint32_t thread, const char* text)
__HEDDLE_NVTX(int, nvtxNameOsThread, uint32_t thread, const char* text)
__HEDDLE_NVTX(int, nvtxNameCudaStreamA, void* stream, const char* text)
__HEDDLE_NVTX(nvtxDomainHandle_t, nvtxDomainCreateA, const char* text)
__HEDDLE_NVTX(int, nvtxDomainDestroy, nvtxDomainHandle_t domain)
__HEDDLE_NVTX(int, nvtxDomainRangePushEx, nvtxDomainHandle_t domain, const nvtxEventAttributes_t* event)
__HEDDLE_NVTX(int, nvtxDomainRangePop, nvtxDomainHandle_t domain)
