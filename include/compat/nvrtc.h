// Compiling while the program runs. What it gives as PTX or as a cubin is a module that only heddle can load.
#pragma once
#include <stddef.h>

// clang-format off
#define __HEDDLE_NVRTC_ERRORS(X) \
  X(OUT_OF_MEMORY) X(PROGRAM_CREATION_FAILURE) X(INVALID_INPUT) X(INVALID_PROGRAM) X(INVALID_OPTION) X(COMPILATION) X(BUILTIN_OPERATION_FAILURE) \
  X(NO_NAME_EXPRESSIONS_AFTER_COMPILATION) X(NO_LOWERED_NAMES_BEFORE_COMPILATION) X(NAME_EXPRESSION_NOT_VALID) X(INTERNAL_ERROR) \
  X(TIME_FILE_WRITE_FAILED) X(NO_PCH_CREATE_ATTEMPTED) X(PCH_CREATE_HEAP_EXHAUSTED) X(PCH_CREATE) X(CANCELLED) X(TIME_TRACE_FILE_WRITE_FAILED)
// These are refused when they are called.
#define __HEDDLE_NVRTC_REFUSED(X) \
  X(GetOptiXIRSize, nvrtcProgram, size_t*) X(GetOptiXIR, nvrtcProgram, char*) X(GetPCHHeapSize, size_t*) X(SetPCHHeapSize, size_t) \
  X(GetPCHCreateStatus, nvrtcProgram) X(GetPCHHeapSizeRequired, nvrtcProgram, size_t*) X(SetFlowCallback, nvrtcProgram, int (*)(void*, void*), void*)
// clang-format on
#define __HEDDLE_NVRTC_ERROR(name) , NVRTC_ERROR_##name
typedef enum { NVRTC_SUCCESS __HEDDLE_NVRTC_ERRORS(__HEDDLE_NVRTC_ERROR) } nvrtcResult;
typedef struct _nvrtcProgram* nvrtcProgram;

#ifdef __cplusplus
extern "C" {
#endif
const char* nvrtcGetErrorString(nvrtcResult result);
nvrtcResult nvrtcVersion(int* major, int* minor);
nvrtcResult nvrtcGetNumSupportedArchs(int* count);
nvrtcResult nvrtcGetSupportedArchs(int* architectures);
nvrtcResult nvrtcCreateProgram(nvrtcProgram* program, const char* source, const char* name, int headerCount,
                               const char* const* headers, const char* const* headerNames);
nvrtcResult nvrtcDestroyProgram(nvrtcProgram* program);
nvrtcResult nvrtcAddNameExpression(nvrtcProgram program, const char* expression);
nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int optionCount, const char* const* options);
nvrtcResult nvrtcGetLoweredName(nvrtcProgram program, const char* expression, const char** symbol);
#define __HEDDLE_NVRTC_OUTPUT(kind)                                     \
  nvrtcResult nvrtcGet##kind##Size(nvrtcProgram program, size_t* size); \
  nvrtcResult nvrtcGet##kind(nvrtcProgram program, char* bytes)
__HEDDLE_NVRTC_OUTPUT(ProgramLog);
__HEDDLE_NVRTC_OUTPUT(PTX);
__HEDDLE_NVRTC_OUTPUT(CUBIN);
__HEDDLE_NVRTC_OUTPUT(LTOIR);
#define __HEDDLE_NVRTC_DECLARE(name, ...) nvrtcResult nvrtc##name(__VA_ARGS__);
__HEDDLE_NVRTC_REFUSED(__HEDDLE_NVRTC_DECLARE)
#ifdef __cplusplus
}

#if NVRTC_GET_TYPE_NAME
#include <cxxabi.h>

#include <cstdlib>
#include <string>
#include <typeinfo>

inline nvrtcResult nvrtcGetTypeName(const std::type_info& type, std::string* name) {
  char* plain = abi::__cxa_demangle(type.name(), nullptr, nullptr, nullptr);
  if (plain == nullptr || name == nullptr) return std::free(plain), NVRTC_ERROR_INTERNAL_ERROR;
  *name = plain;
  return std::free(plain), NVRTC_SUCCESS;
}
template <class Type>
nvrtcResult nvrtcGetTypeName(std::string* name) {
  return nvrtcGetTypeName(typeid(Type), name);
}
#endif
#endif
