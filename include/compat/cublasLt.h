// cuBLASLt.
#pragma once
#include <stdio.h>

#include "cublas_v2.h"
#include "detail/blas_tuning.h"

// clang-format off
typedef struct cublasLtContext* cublasLtHandle_t;
// A descriptor holds each attribute, a number or a pointer, at the attribute's own index.
#define __HEDDLE_DESCRIPTOR_TYPE(name, count) \
  __HEDDLE_STRUCT(name##Opaque_t, int64_t data[count];); \
  typedef name##Opaque_t* name##_t;
__HEDDLE_DESCRIPTOR_TYPE(cublasLtMatrixLayout, 9)
__HEDDLE_DESCRIPTOR_TYPE(cublasLtMatmulDesc, 39)
__HEDDLE_DESCRIPTOR_TYPE(cublasLtMatmulPreference, 13)
__HEDDLE_DESCRIPTOR_TYPE(cublasLtMatrixTransformDesc, 4)
__HEDDLE_DESCRIPTOR_TYPE(cublasLtEmulationDesc, 8)
__HEDDLE_STRUCT(cublasLtMatmulAlgo_t, int32_t data[16];);
__HEDDLE_STRUCT(cublasLtMatmulHeuristicResult_t, cublasLtMatmulAlgo_t algo; size_t workspaceSize; cublasStatus_t state;
                float wavesCount; int reserved[4];);

__HEDDLE_ENUM(cublasLtOrder_t, CUBLASLT_ORDER_COL, CUBLASLT_ORDER_ROW, CUBLASLT_ORDER_COL32, CUBLASLT_ORDER_COL4_4R2_8C,
              CUBLASLT_ORDER_COL32_2R_4R4);
__HEDDLE_ENUM(cublasLtPointerMode_t, CUBLASLT_POINTER_MODE_HOST, CUBLASLT_POINTER_MODE_DEVICE, CUBLASLT_POINTER_MODE_DEVICE_VECTOR,
              CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_ZERO, CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST);
__HEDDLE_ENUM(cublasLtEpilogue_t, CUBLASLT_EPILOGUE_DEFAULT = 1, CUBLASLT_EPILOGUE_RELU, CUBLASLT_EPILOGUE_BIAS = 4,
              CUBLASLT_EPILOGUE_RELU_BIAS = 6, CUBLASLT_EPILOGUE_GELU = 32, CUBLASLT_EPILOGUE_GELU_BIAS = 36,
              CUBLASLT_EPILOGUE_RELU_AUX = 130, CUBLASLT_EPILOGUE_RELU_AUX_BIAS = 134, CUBLASLT_EPILOGUE_DRELU = 136,
              CUBLASLT_EPILOGUE_DRELU_BGRAD = 152, CUBLASLT_EPILOGUE_GELU_AUX = 160, CUBLASLT_EPILOGUE_GELU_AUX_BIAS = 164,
              CUBLASLT_EPILOGUE_DGELU = 192, CUBLASLT_EPILOGUE_DGELU_BGRAD = 208, CUBLASLT_EPILOGUE_BGRADA = 256,
              CUBLASLT_EPILOGUE_BGRADB = 512);
__HEDDLE_ENUM(cublasLtMatrixLayoutAttribute_t, CUBLASLT_MATRIX_LAYOUT_TYPE, CUBLASLT_MATRIX_LAYOUT_ORDER,
              CUBLASLT_MATRIX_LAYOUT_ROWS, CUBLASLT_MATRIX_LAYOUT_COLS, CUBLASLT_MATRIX_LAYOUT_LD,
              CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET,
              CUBLASLT_MATRIX_LAYOUT_PLANE_OFFSET, CUBLASLT_MATRIX_LAYOUT_BATCH_MODE);
__HEDDLE_ENUM(cublasLtMatmulDescAttributes_t, CUBLASLT_MATMUL_DESC_COMPUTE_TYPE, CUBLASLT_MATMUL_DESC_SCALE_TYPE, CUBLASLT_MATMUL_DESC_POINTER_MODE,
              CUBLASLT_MATMUL_DESC_TRANSA, CUBLASLT_MATMUL_DESC_TRANSB, CUBLASLT_MATMUL_DESC_TRANSC, CUBLASLT_MATMUL_DESC_FILL_MODE,
              CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_MATMUL_DESC_BIAS_POINTER, CUBLASLT_MATMUL_DESC_BIAS_BATCH_STRIDE = 10,
              CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_BATCH_STRIDE,
              CUBLASLT_MATMUL_DESC_ALPHA_VECTOR_BATCH_STRIDE, CUBLASLT_MATMUL_DESC_SM_COUNT_TARGET, CUBLASLT_MATMUL_DESC_A_SCALE_POINTER = 17,
              CUBLASLT_MATMUL_DESC_B_SCALE_POINTER, CUBLASLT_MATMUL_DESC_C_SCALE_POINTER, CUBLASLT_MATMUL_DESC_D_SCALE_POINTER,
              CUBLASLT_MATMUL_DESC_AMAX_D_POINTER, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_DATA_TYPE, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_SCALE_POINTER,
              CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_AMAX_POINTER, CUBLASLT_MATMUL_DESC_FAST_ACCUM, CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE,
              CUBLASLT_MATMUL_DESC_A_SCALE_MODE = 31, CUBLASLT_MATMUL_DESC_B_SCALE_MODE, CUBLASLT_MATMUL_DESC_C_SCALE_MODE,
              CUBLASLT_MATMUL_DESC_D_SCALE_MODE, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_SCALE_MODE, CUBLASLT_MATMUL_DESC_D_OUT_SCALE_POINTER,
              CUBLASLT_MATMUL_DESC_D_OUT_SCALE_MODE, CUBLASLT_MATMUL_DESC_EMULATION_DESCRIPTOR = 38);
__HEDDLE_ENUM(cublasLtMatmulPreferenceAttributes_t, CUBLASLT_MATMUL_PREF_SEARCH_MODE, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
              CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK = 3, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES = 5,
              CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES,
              CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, CUBLASLT_MATMUL_PREF_MAX_WAVES_COUNT, CUBLASLT_MATMUL_PREF_IMPL_MASK = 12);
__HEDDLE_ENUM(cublasLtMatrixTransformDescAttributes_t, CUBLASLT_MATRIX_TRANSFORM_DESC_SCALE_TYPE,
              CUBLASLT_MATRIX_TRANSFORM_DESC_POINTER_MODE, CUBLASLT_MATRIX_TRANSFORM_DESC_TRANSA,
              CUBLASLT_MATRIX_TRANSFORM_DESC_TRANSB);
__HEDDLE_ENUM(cublasLtBatchMode_t, CUBLASLT_BATCH_MODE_STRIDED, CUBLASLT_BATCH_MODE_POINTER_ARRAY);
__HEDDLE_ENUM(cublasLtMatmulMatrixScale_t, CUBLASLT_MATMUL_MATRIX_SCALE_SCALAR_32F, CUBLASLT_MATMUL_MATRIX_SCALE_VEC16_UE4M3,
              CUBLASLT_MATMUL_MATRIX_SCALE_VEC32_UE8M0, CUBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F,
              CUBLASLT_MATMUL_MATRIX_SCALE_VEC128_32F, CUBLASLT_MATMUL_MATRIX_SCALE_BLK128x128_32F,
              CUBLASLT_MATMUL_MATRIX_SCALE_END);
__HEDDLE_ENUM(cublasLtPointerModeMask_t, CUBLASLT_POINTER_MODE_MASK_HOST = 1, CUBLASLT_POINTER_MODE_MASK_DEVICE,
              CUBLASLT_POINTER_MODE_MASK_DEVICE_VECTOR = 4, CUBLASLT_POINTER_MODE_MASK_ALPHA_DEVICE_VECTOR_BETA_ZERO = 8,
              CUBLASLT_POINTER_MODE_MASK_ALPHA_DEVICE_VECTOR_BETA_HOST = 16);
__HEDDLE_ENUM(cublasLtEmulationDescAttributes_t, CUBLASLT_EMULATION_DESC_STRATEGY, CUBLASLT_EMULATION_DESC_SPECIAL_VALUES_SUPPORT,
              CUBLASLT_EMULATION_DESC_FIXEDPOINT_MANTISSA_CONTROL, CUBLASLT_EMULATION_DESC_FIXEDPOINT_MAX_MANTISSA_BIT_COUNT,
              CUBLASLT_EMULATION_DESC_FIXEDPOINT_MANTISSA_BIT_OFFSET, CUBLASLT_EMULATION_DESC_FIXEDPOINT_MANTISSA_BIT_COUNT_POINTER);
typedef void (*cublasLtLoggerCallback_t)(int, const char*, const char*);

#ifdef __cplusplus
extern "C" {
#endif
cublasStatus_t cublasLtCreate(cublasLtHandle_t*);
cublasStatus_t cublasLtDestroy(cublasLtHandle_t);
size_t cublasLtGetVersion(void);
const char* cublasLtGetStatusName(cublasStatus_t);
const char* cublasLtGetStatusString(cublasStatus_t);
size_t cublasLtGetCudartVersion(void);
cublasStatus_t cublasLtGetProperty(libraryPropertyType, int*);
cublasStatus_t cublasLtLoggerSetLevel(int);
cublasStatus_t cublasLtLoggerSetMask(int);
cublasStatus_t cublasLtLoggerSetFile(FILE*);
cublasStatus_t cublasLtLoggerOpenFile(const char*);
cublasStatus_t cublasLtLoggerSetCallback(cublasLtLoggerCallback_t);
cublasStatus_t cublasLtLoggerForceDisable(void);

// These are refused when they are called: X(result, name, parameters...).
#define __HEDDLE_LT_REFUSED(X) \
  X(cublasStatus_t, HeuristicsCacheGetCapacity, size_t*) X(cublasStatus_t, HeuristicsCacheSetCapacity, size_t) \
  X(unsigned, DisableCpuInstructionsSetMask, unsigned) X(cublasStatus_t, EmulationDescCreate, cublasLtEmulationDesc_t*) \
  X(cublasStatus_t, EmulationDescInit, cublasLtEmulationDesc_t) X(cublasStatus_t, EmulationDescDestroy, cublasLtEmulationDesc_t) \
  X(cublasStatus_t, EmulationDescSetAttribute, cublasLtEmulationDesc_t, cublasLtEmulationDescAttributes_t, const void*, size_t) \
  X(cublasStatus_t, EmulationDescGetAttribute, cublasLtEmulationDesc_t, cublasLtEmulationDescAttributes_t, void*, size_t, size_t*)
#define __HEDDLE_LT_DECLARE(Result, name, ...) Result cublasLt##name(__VA_ARGS__);
__HEDDLE_LT_REFUSED(__HEDDLE_LT_DECLARE)

#define __HEDDLE_DESCRIPTOR(name, Attribute, ...) \
  cublasStatus_t name##Create(name##_t*, ##__VA_ARGS__); \
  cublasStatus_t name##Init(name##_t, ##__VA_ARGS__); \
  cublasStatus_t name##Destroy(name##_t); \
  cublasStatus_t name##SetAttribute(name##_t, Attribute, const void*, size_t); \
  cublasStatus_t name##GetAttribute(name##_t, Attribute, void*, size_t, size_t*);
__HEDDLE_DESCRIPTOR(cublasLtMatrixLayout, cublasLtMatrixLayoutAttribute_t, cudaDataType, uint64_t, uint64_t, int64_t)
__HEDDLE_DESCRIPTOR(cublasLtMatmulDesc, cublasLtMatmulDescAttributes_t, cublasComputeType_t, cudaDataType)
__HEDDLE_DESCRIPTOR(cublasLtMatmulPreference, cublasLtMatmulPreferenceAttributes_t)
__HEDDLE_DESCRIPTOR(cublasLtMatrixTransformDesc, cublasLtMatrixTransformDescAttributes_t, cudaDataType)

#define __HEDDLE_LT_TYPES cublasComputeType_t, cudaDataType, cudaDataType, cudaDataType, cudaDataType, cudaDataType
cublasStatus_t cublasLtMatmulAlgoGetIds(cublasLtHandle_t, __HEDDLE_LT_TYPES, int, int*, int*);
cublasStatus_t cublasLtMatmulAlgoInit(cublasLtHandle_t, __HEDDLE_LT_TYPES, int, cublasLtMatmulAlgo_t*);
cublasStatus_t cublasLtMatmulAlgoCapGetAttribute(const cublasLtMatmulAlgo_t*, cublasLtMatmulAlgoCapAttributes_t, void*, size_t, size_t*);
cublasStatus_t cublasLtMatmulAlgoConfigSetAttribute(cublasLtMatmulAlgo_t*, cublasLtMatmulAlgoConfigAttributes_t, const void*, size_t);
cublasStatus_t cublasLtMatmulAlgoConfigGetAttribute(const cublasLtMatmulAlgo_t*, cublasLtMatmulAlgoConfigAttributes_t, void*, size_t,
                                                    size_t*);
cublasStatus_t cublasLtMatmulAlgoCheck(cublasLtHandle_t, cublasLtMatmulDesc_t, cublasLtMatrixLayout_t, cublasLtMatrixLayout_t,
                                       cublasLtMatrixLayout_t, cublasLtMatrixLayout_t, const cublasLtMatmulAlgo_t*,
                                       cublasLtMatmulHeuristicResult_t*);
cublasStatus_t cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t, cublasLtMatmulDesc_t, cublasLtMatrixLayout_t, cublasLtMatrixLayout_t,
                                              cublasLtMatrixLayout_t, cublasLtMatrixLayout_t, cublasLtMatmulPreference_t, int,
                                              cublasLtMatmulHeuristicResult_t*, int*);
cublasStatus_t cublasLtMatmul(cublasLtHandle_t, cublasLtMatmulDesc_t, const void*, const void*, cublasLtMatrixLayout_t, const void*,
                              cublasLtMatrixLayout_t, const void*, const void*, cublasLtMatrixLayout_t, void*, cublasLtMatrixLayout_t,
                              const cublasLtMatmulAlgo_t*, void*, size_t, cudaStream_t);
cublasStatus_t cublasLtMatrixTransform(cublasLtHandle_t, cublasLtMatrixTransformDesc_t, const void*, const void*, cublasLtMatrixLayout_t,
                                       const void*, const void*, cublasLtMatrixLayout_t, void*, cublasLtMatrixLayout_t, cudaStream_t);
#ifdef __cplusplus
}
#endif
// clang-format on
