// The types of arrays and texture objects.
#pragma once
#include "driver_types.h"

typedef unsigned long long cudaTextureObject_t;
typedef unsigned long long cudaSurfaceObject_t;

__HEDDLE_ENUM(cudaChannelFormatKind, cudaChannelFormatKindSigned, cudaChannelFormatKindUnsigned,
              cudaChannelFormatKindFloat, cudaChannelFormatKindNone);
__HEDDLE_ENUM(cudaResourceType, cudaResourceTypeArray, cudaResourceTypeLinear = 2, cudaResourceTypePitch2D);
__HEDDLE_ENUM(cudaTextureAddressMode, cudaAddressModeWrap, cudaAddressModeClamp, cudaAddressModeMirror,
              cudaAddressModeBorder);
__HEDDLE_ENUM(cudaSurfaceBoundaryMode, cudaBoundaryModeZero, cudaBoundaryModeClamp, cudaBoundaryModeTrap);
__HEDDLE_ENUM(cudaTextureFilterMode, cudaFilterModePoint, cudaFilterModeLinear);
__HEDDLE_ENUM(cudaTextureReadMode, cudaReadModeElementType, cudaReadModeNormalizedFloat);

__HEDDLE_STRUCT(cudaChannelFormatDesc, int x, y, z, w; cudaChannelFormatKind f;);
typedef struct cudaResourceDesc {
  cudaResourceType resType;
  union {
    struct {
      cudaArray_t array;
    } array;
    struct {
      void* devPtr;
      cudaChannelFormatDesc desc;
      size_t sizeInBytes;
    } linear;
    struct {
      void* devPtr;
      cudaChannelFormatDesc desc;
      size_t width, height, pitchInBytes;
    } pitch2D;
  } res;
  unsigned flags;
} cudaResourceDesc;
__HEDDLE_STRUCT(cudaTextureDesc, cudaTextureAddressMode addressMode[3]; cudaTextureFilterMode filterMode;
                cudaTextureReadMode readMode; int sRGB; float borderColor[4]; int normalizedCoords;
                unsigned maxAnisotropy; cudaTextureFilterMode mipmapFilterMode;
                float mipmapLevelBias, minMipmapLevelClamp, maxMipmapLevelClamp;
                int disableTrilinearOptimization, seamlessCubemap;);
typedef struct cudaResourceViewDesc cudaResourceViewDesc;
