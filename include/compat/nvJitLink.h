// Linking modules while the program runs. What it gives as PTX or as a cubin is a module that only heddle can load.
#pragma once
#include <stddef.h>
#include <stdint.h>

// clang-format off
typedef enum {
  NVJITLINK_SUCCESS, NVJITLINK_ERROR_UNRECOGNIZED_OPTION, NVJITLINK_ERROR_MISSING_ARCH, NVJITLINK_ERROR_INVALID_INPUT, NVJITLINK_ERROR_PTX_COMPILE,
  NVJITLINK_ERROR_NVVM_COMPILE, NVJITLINK_ERROR_INTERNAL, NVJITLINK_ERROR_THREADPOOL, NVJITLINK_ERROR_UNRECOGNIZED_INPUT, NVJITLINK_ERROR_FINALIZE,
  NVJITLINK_ERROR_NULL_INPUT, NVJITLINK_ERROR_INCOMPATIBLE_OPTIONS, NVJITLINK_ERROR_INCORRECT_INPUT_TYPE, NVJITLINK_ERROR_ARCH_MISMATCH,
  NVJITLINK_ERROR_OUTDATED_LIBRARY, NVJITLINK_ERROR_MISSING_FATBIN, NVJITLINK_ERROR_UNRECOGNIZED_ARCH, NVJITLINK_ERROR_UNSUPPORTED_ARCH,
  NVJITLINK_ERROR_LTO_NOT_ENABLED
} nvJitLinkResult;
typedef enum {
  NVJITLINK_INPUT_NONE, NVJITLINK_INPUT_CUBIN, NVJITLINK_INPUT_PTX, NVJITLINK_INPUT_LTOIR, NVJITLINK_INPUT_FATBIN, NVJITLINK_INPUT_OBJECT,
  NVJITLINK_INPUT_LIBRARY, NVJITLINK_INPUT_INDEX, NVJITLINK_INPUT_ANY = 10
} nvJitLinkInputType;
// clang-format on
typedef struct nvJitLink* nvJitLinkHandle;

#ifdef __cplusplus
extern "C" {
#endif
nvJitLinkResult nvJitLinkVersion(unsigned* major, unsigned* minor);
nvJitLinkResult nvJitLinkCreate(nvJitLinkHandle* link, uint32_t optionCount, const char** options);
nvJitLinkResult nvJitLinkDestroy(nvJitLinkHandle* link);
nvJitLinkResult nvJitLinkAddData(nvJitLinkHandle link, nvJitLinkInputType type, const void* bytes, size_t size,
                                 const char* name);
nvJitLinkResult nvJitLinkAddFile(nvJitLinkHandle link, nvJitLinkInputType type, const char* path);
nvJitLinkResult nvJitLinkComplete(nvJitLinkHandle link);
#define __HEDDLE_LINKER_OUTPUT(kind, type)                                      \
  nvJitLinkResult nvJitLinkGet##kind##Size(nvJitLinkHandle link, size_t* size); \
  nvJitLinkResult nvJitLinkGet##kind(nvJitLinkHandle link, type* bytes)
__HEDDLE_LINKER_OUTPUT(LinkedCubin, void);
__HEDDLE_LINKER_OUTPUT(LinkedPtx, char);
__HEDDLE_LINKER_OUTPUT(ErrorLog, char);
__HEDDLE_LINKER_OUTPUT(InfoLog, char);
#ifdef __cplusplus
}
#endif
