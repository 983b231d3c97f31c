// cuBLASLt.
#pragma once
#include <stdio.h>

#include "cublas_v2.h"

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
__HEDDLE_ENUM(cublasLtMatmulDescAttributes_t, CUBLASLT_MATMUL_DESC_COMPUTE_TYPE, CUBLASLT_MATMUL_DESC_SCALE_TYPE,
              CUBLASLT_MATMUL_DESC_POINTER_MODE, CUBLASLT_MATMUL_DESC_TRANSA, CUBLASLT_MATMUL_DESC_TRANSB,
              CUBLASLT_MATMUL_DESC_TRANSC, CUBLASLT_MATMUL_DESC_FILL_MODE, CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_MATMUL_DESC_BIAS_POINTER,
              CUBLASLT_MATMUL_DESC_BIAS_BATCH_STRIDE = 10, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER,
              CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_BATCH_STRIDE,
              CUBLASLT_MATMUL_DESC_ALPHA_VECTOR_BATCH_STRIDE, CUBLASLT_MATMUL_DESC_SM_COUNT_TARGET, CUBLASLT_MATMUL_DESC_A_SCALE_POINTER = 17,
              CUBLASLT_MATMUL_DESC_B_SCALE_POINTER, CUBLASLT_MATMUL_DESC_C_SCALE_POINTER, CUBLASLT_MATMUL_DESC_D_SCALE_POINTER,
              CUBLASLT_MATMUL_DESC_AMAX_D_POINTER, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_DATA_TYPE,
              CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_SCALE_POINTER, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_AMAX_POINTER,
              CUBLASLT_MATMUL_DESC_FAST_ACCUM, CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE, CUBLASLT_MATMUL_DESC_A_SCALE_MODE = 31,
              CUBLASLT_MATMUL_DESC_B_SCALE_MODE, CUBLASLT_MATMUL_DESC_C_SCALE_MODE, CUBLASLT_MATMUL_DESC_D_SCALE_MODE,
              CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_SCALE_MODE, CUBLASLT_MATMUL_DESC_D_OUT_SCALE_POINTER,
              CUBLASLT_MATMUL_DESC_D_OUT_SCALE_MODE);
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

// The ways to tune an algorithm. None changes a result here.
__HEDDLE_ENUM(cublasLtMatmulSearch_t, CUBLASLT_SEARCH_BEST_FIT, CUBLASLT_SEARCH_LIMITED_BY_ALGO_ID);
__HEDDLE_ENUM(cublasLtReductionScheme_t, CUBLASLT_REDUCTION_SCHEME_NONE, CUBLASLT_REDUCTION_SCHEME_INPLACE,
              CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE, CUBLASLT_REDUCTION_SCHEME_OUTPUT_TYPE = 4,
              CUBLASLT_REDUCTION_SCHEME_MASK = 7);
__HEDDLE_ENUM(cublasLtMatmulTile_t, CUBLASLT_MATMUL_TILE_UNDEFINED, CUBLASLT_MATMUL_TILE_8x8, CUBLASLT_MATMUL_TILE_8x16,
              CUBLASLT_MATMUL_TILE_16x8, CUBLASLT_MATMUL_TILE_8x32, CUBLASLT_MATMUL_TILE_16x16, CUBLASLT_MATMUL_TILE_32x8,
              CUBLASLT_MATMUL_TILE_8x64, CUBLASLT_MATMUL_TILE_16x32, CUBLASLT_MATMUL_TILE_32x16, CUBLASLT_MATMUL_TILE_64x8,
              CUBLASLT_MATMUL_TILE_32x32, CUBLASLT_MATMUL_TILE_32x64, CUBLASLT_MATMUL_TILE_64x32, CUBLASLT_MATMUL_TILE_32x128,
              CUBLASLT_MATMUL_TILE_64x64, CUBLASLT_MATMUL_TILE_128x32, CUBLASLT_MATMUL_TILE_64x128, CUBLASLT_MATMUL_TILE_128x64,
              CUBLASLT_MATMUL_TILE_64x256, CUBLASLT_MATMUL_TILE_128x128, CUBLASLT_MATMUL_TILE_256x64, CUBLASLT_MATMUL_TILE_64x512,
              CUBLASLT_MATMUL_TILE_128x256, CUBLASLT_MATMUL_TILE_256x128, CUBLASLT_MATMUL_TILE_512x64, CUBLASLT_MATMUL_TILE_64x96,
              CUBLASLT_MATMUL_TILE_96x64, CUBLASLT_MATMUL_TILE_96x128, CUBLASLT_MATMUL_TILE_128x160, CUBLASLT_MATMUL_TILE_160x128,
              CUBLASLT_MATMUL_TILE_192x128, CUBLASLT_MATMUL_TILE_128x192, CUBLASLT_MATMUL_TILE_128x96,
              CUBLASLT_MATMUL_TILE_32x256, CUBLASLT_MATMUL_TILE_256x32, CUBLASLT_MATMUL_TILE_END);
__HEDDLE_ENUM(cublasLtMatmulStages_t, CUBLASLT_MATMUL_STAGES_UNDEFINED, CUBLASLT_MATMUL_STAGES_16x1, CUBLASLT_MATMUL_STAGES_16x2,
              CUBLASLT_MATMUL_STAGES_16x3, CUBLASLT_MATMUL_STAGES_16x4, CUBLASLT_MATMUL_STAGES_16x5, CUBLASLT_MATMUL_STAGES_16x6,
              CUBLASLT_MATMUL_STAGES_32x1, CUBLASLT_MATMUL_STAGES_32x2, CUBLASLT_MATMUL_STAGES_32x3, CUBLASLT_MATMUL_STAGES_32x4,
              CUBLASLT_MATMUL_STAGES_32x5, CUBLASLT_MATMUL_STAGES_32x6, CUBLASLT_MATMUL_STAGES_64x1, CUBLASLT_MATMUL_STAGES_64x2,
              CUBLASLT_MATMUL_STAGES_64x3, CUBLASLT_MATMUL_STAGES_64x4, CUBLASLT_MATMUL_STAGES_64x5, CUBLASLT_MATMUL_STAGES_64x6,
              CUBLASLT_MATMUL_STAGES_128x1, CUBLASLT_MATMUL_STAGES_128x2, CUBLASLT_MATMUL_STAGES_128x3,
              CUBLASLT_MATMUL_STAGES_128x4, CUBLASLT_MATMUL_STAGES_128x5, CUBLASLT_MATMUL_STAGES_128x6,
              CUBLASLT_MATMUL_STAGES_32x10, CUBLASLT_MATMUL_STAGES_8x4, CUBLASLT_MATMUL_STAGES_16x10, CUBLASLT_MATMUL_STAGES_8x5,
              CUBLASLT_MATMUL_STAGES_8x3 = 31, CUBLASLT_MATMUL_STAGES_8xAUTO, CUBLASLT_MATMUL_STAGES_16xAUTO,
              CUBLASLT_MATMUL_STAGES_32xAUTO, CUBLASLT_MATMUL_STAGES_64xAUTO, CUBLASLT_MATMUL_STAGES_128xAUTO,
              CUBLASLT_MATMUL_STAGES_256xAUTO, CUBLASLT_MATMUL_STAGES_768xAUTO, CUBLASLT_MATMUL_STAGES_END);
__HEDDLE_ENUM(cublasLtMatmulAlgoCapAttributes_t, CUBLASLT_ALGO_CAP_SPLITK_SUPPORT, CUBLASLT_ALGO_CAP_REDUCTION_SCHEME_MASK,
              CUBLASLT_ALGO_CAP_CTA_SWIZZLING_SUPPORT, CUBLASLT_ALGO_CAP_STRIDED_BATCH_SUPPORT,
              CUBLASLT_ALGO_CAP_OUT_OF_PLACE_RESULT_SUPPORT, CUBLASLT_ALGO_CAP_UPLO_SUPPORT, CUBLASLT_ALGO_CAP_TILE_IDS,
              CUBLASLT_ALGO_CAP_CUSTOM_OPTION_MAX, CUBLASLT_ALGO_CAP_CUSTOM_MEMORY_ORDER = 10,
              CUBLASLT_ALGO_CAP_POINTER_MODE_MASK, CUBLASLT_ALGO_CAP_EPILOGUE_MASK, CUBLASLT_ALGO_CAP_STAGES_IDS,
              CUBLASLT_ALGO_CAP_LD_NEGATIVE, CUBLASLT_ALGO_CAP_NUMERICAL_IMPL_FLAGS, CUBLASLT_ALGO_CAP_MIN_ALIGNMENT_A_BYTES,
              CUBLASLT_ALGO_CAP_MIN_ALIGNMENT_B_BYTES, CUBLASLT_ALGO_CAP_MIN_ALIGNMENT_C_BYTES,
              CUBLASLT_ALGO_CAP_MIN_ALIGNMENT_D_BYTES, CUBLASLT_ALGO_CAP_POINTER_ARRAY_BATCH_SUPPORT = 21);
__HEDDLE_ENUM(cublasLtMatmulAlgoConfigAttributes_t, CUBLASLT_ALGO_CONFIG_ID, CUBLASLT_ALGO_CONFIG_TILE_ID,
              CUBLASLT_ALGO_CONFIG_SPLITK_NUM, CUBLASLT_ALGO_CONFIG_REDUCTION_SCHEME, CUBLASLT_ALGO_CONFIG_CTA_SWIZZLING,
              CUBLASLT_ALGO_CONFIG_CUSTOM_OPTION, CUBLASLT_ALGO_CONFIG_STAGES_ID, CUBLASLT_ALGO_CONFIG_INNER_SHAPE_ID,
              CUBLASLT_ALGO_CONFIG_CLUSTER_SHAPE_ID);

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
