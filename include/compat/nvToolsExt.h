// NVTX marks ranges for a profiler. There is none here, so these do nothing, as they do without one on a GPU.
#pragma once
#include <stddef.h>
#include <stdint.h>

#define NVTX_VERSION 3
#define NVTX_SUCCESS 0
#define NVTX_NO_PUSH_POP_TRACKING ((int)-2)
#define NVTX_EVENT_ATTRIB_STRUCT_SIZE ((uint16_t)sizeof(nvtxEventAttributes_t))
#define NVTX_RESOURCE_ATTRIB_STRUCT_SIZE ((uint16_t)sizeof(nvtxResourceAttributes_t))
#define NVTX_RESOURCE_CLASS_GENERIC 1
#define NVTX_RESOURCE_CLASS_CUDART 5
#define NVTX_RESOURCE_MAKE_TYPE(family, index) ((uint32_t)NVTX_RESOURCE_CLASS_##family << 16 | (uint32_t)(index))

// clang-format off
typedef enum nvtxColorType_t { NVTX_COLOR_UNKNOWN, NVTX_COLOR_ARGB } nvtxColorType_t;
typedef enum nvtxMessageType_t { NVTX_MESSAGE_UNKNOWN, NVTX_MESSAGE_TYPE_ASCII, NVTX_MESSAGE_TYPE_UNICODE, NVTX_MESSAGE_TYPE_REGISTERED } nvtxMessageType_t;
typedef enum nvtxPayloadType_t { NVTX_PAYLOAD_UNKNOWN, NVTX_PAYLOAD_TYPE_UNSIGNED_INT64, NVTX_PAYLOAD_TYPE_INT64, NVTX_PAYLOAD_TYPE_DOUBLE,
  NVTX_PAYLOAD_TYPE_UNSIGNED_INT32, NVTX_PAYLOAD_TYPE_INT32, NVTX_PAYLOAD_TYPE_FLOAT } nvtxPayloadType_t;
typedef enum nvtxResourceGenericType_t { NVTX_RESOURCE_TYPE_UNKNOWN, NVTX_RESOURCE_TYPE_GENERIC_POINTER = NVTX_RESOURCE_MAKE_TYPE(GENERIC, 1),
  NVTX_RESOURCE_TYPE_GENERIC_HANDLE, NVTX_RESOURCE_TYPE_GENERIC_THREAD_NATIVE, NVTX_RESOURCE_TYPE_GENERIC_THREAD_POSIX } nvtxResourceGenericType_t;
typedef enum nvtxResourceCUDARTType_t { NVTX_RESOURCE_TYPE_CUDART_DEVICE = NVTX_RESOURCE_MAKE_TYPE(CUDART, 0), NVTX_RESOURCE_TYPE_CUDART_STREAM,
  NVTX_RESOURCE_TYPE_CUDART_EVENT } nvtxResourceCUDARTType_t;

typedef uint64_t nvtxRangeId_t;
typedef struct nvtxDomainRegistration_st nvtxDomainRegistration, *nvtxDomainHandle_t;
typedef struct nvtxStringRegistration_st nvtxStringRegistration, *nvtxStringHandle_t;
typedef struct nvtxResourceHandle* nvtxResourceHandle_t;
typedef union nvtxMessageValue_t { const char* ascii; const wchar_t* unicode; nvtxStringHandle_t registered; } nvtxMessageValue_t;
typedef struct nvtxEventAttributes_v2 {
  uint16_t version, size; uint32_t category; int32_t colorType; uint32_t color; int32_t payloadType, reserved0;
  union payload_t { uint64_t ullValue; int64_t llValue; double dValue; uint32_t uiValue; int32_t iValue; float fValue; } payload;
  int32_t messageType; nvtxMessageValue_t message;
} nvtxEventAttributes_v2, nvtxEventAttributes_t;
typedef struct nvtxResourceAttributes_v0 {
  uint16_t version, size; int32_t identifierType; union identifier_t { const void* pValue; uint64_t ullValue; } identifier;
  int32_t messageType; nvtxMessageValue_t message;
} nvtxResourceAttributes_v0, nvtxResourceAttributes_t;

#define __HEDDLE_NVTX(Result, name, ...) static inline Result nvtx##name(__VA_ARGS__) { return (Result)0; }
// The last parameter is a text, of either width.
#define __HEDDLE_NVTX_TEXT(Result, name, ...) __HEDDLE_NVTX(Result, name, __VA_ARGS__ const char* text) \
  __HEDDLE_NVTX(Result, name##A, __VA_ARGS__ const char* text) __HEDDLE_NVTX(Result, name##W, __VA_ARGS__ const wchar_t* text)
#define __HEDDLE_NVTX_EVENT(Result, name) __HEDDLE_NVTX_TEXT(Result, name, ) __HEDDLE_NVTX(Result, name##Ex, const nvtxEventAttributes_t* event) \
  __HEDDLE_NVTX(Result, Domain##name##Ex, nvtxDomainHandle_t domain, const nvtxEventAttributes_t* event)
__HEDDLE_NVTX_EVENT(int, Mark) __HEDDLE_NVTX_EVENT(int, RangePush) __HEDDLE_NVTX_EVENT(nvtxRangeId_t, RangeStart)
__HEDDLE_NVTX(int, RangePop, void) __HEDDLE_NVTX(int, DomainRangePop, nvtxDomainHandle_t domain)
__HEDDLE_NVTX(int, RangeEnd, nvtxRangeId_t range) __HEDDLE_NVTX(int, DomainRangeEnd, nvtxDomainHandle_t domain, nvtxRangeId_t range)
__HEDDLE_NVTX(int, Initialize, const void* reserved)
__HEDDLE_NVTX_TEXT(nvtxDomainHandle_t, DomainCreate, ) __HEDDLE_NVTX(int, DomainDestroy, nvtxDomainHandle_t domain)
__HEDDLE_NVTX_TEXT(nvtxStringHandle_t, DomainRegisterString, nvtxDomainHandle_t domain, )
__HEDDLE_NVTX(nvtxResourceHandle_t, DomainResourceCreate, nvtxDomainHandle_t domain, nvtxResourceAttributes_t* resource)
__HEDDLE_NVTX(int, DomainResourceDestroy, nvtxResourceHandle_t resource)
__HEDDLE_NVTX_TEXT(int, NameCategory, uint32_t category, ) __HEDDLE_NVTX_TEXT(int, DomainNameCategory, nvtxDomainHandle_t domain, uint32_t category, )
__HEDDLE_NVTX_TEXT(int, NameOsThread, uint32_t thread, )
__HEDDLE_NVTX_TEXT(int, NameCudaDevice, int device, ) __HEDDLE_NVTX_TEXT(int, NameCudaStream, void* stream, ) __HEDDLE_NVTX_TEXT(int, NameCudaEvent, void* event, )
__HEDDLE_NVTX_TEXT(int, NameCuDevice, int device, ) __HEDDLE_NVTX_TEXT(int, NameCuContext, void* context, )
__HEDDLE_NVTX_TEXT(int, NameCuStream, void* stream, ) __HEDDLE_NVTX_TEXT(int, NameCuEvent, void* event, )
    // clang-format on
