// The sizes and offsets of the runtime's structures, and the last enumerator of each run of them.
#include <cstddef>

#include "case.h"

#define SIZE(type) std::printf("%s: %zu bytes\n", #type, sizeof(type));
#define AT(type, field) std::printf("%s.%s: at %zu\n", #type, #field, offsetof(type, field));
#define VALUE(name) std::printf("%s = %d\n", #name, int(name));

int main() {
  SIZE(cudaDeviceProp) AT(cudaDeviceProp, totalGlobalMem) AT(cudaDeviceProp, major) AT(cudaDeviceProp, multiProcessorCount)
  AT(cudaDeviceProp, surfaceAlignment) AT(cudaDeviceProp, sharedMemPerBlockOptin) AT(cudaDeviceProp, hostNumaMultinodeIpcSupported)
  SIZE(cudaFuncAttributes) AT(cudaFuncAttributes, nonPortableClusterSizeAllowed) SIZE(cudaPointerAttributes)
  SIZE(cudaResourceDesc) AT(cudaResourceDesc, flags) SIZE(cudaTextureDesc) SIZE(cudaResourceViewDesc) SIZE(cudaArraySparseProperties)
  SIZE(cudaLaunchAttribute) AT(cudaLaunchAttribute, val) SIZE(cudaLaunchConfig_t) SIZE(cudaMemPoolProps) SIZE(cudaMemcpy3DParms)
  SIZE(cudaMemcpy3DPeerParms) SIZE(cudaMemcpy3DBatchOp) SIZE(cudaMemcpyAttributes) SIZE(cudaGraphNodeParams) AT(cudaGraphNodeParams, conditional)
  SIZE(cudaKernelNodeParams) SIZE(cudaMemAllocNodeParams) SIZE(cudaGraphKernelNodeUpdate) SIZE(cudaGraphInstantiateParams)
  SIZE(cudaExternalMemoryHandleDesc) SIZE(cudaExternalMemoryMipmappedArrayDesc) SIZE(cudaExternalSemaphoreHandleDesc)
  SIZE(cudaExternalSemaphoreSignalParams) SIZE(cudaExternalSemaphoreWaitParams) SIZE(cudaAsyncNotificationInfo_t)
  VALUE(cudaChannelFormatKindUnsignedNormalized1010102) VALUE(cudaResViewFormatUnsignedBlockCompressed7) VALUE(cudaFuncAttributeMax)
  VALUE(cudaLaunchAttributePreferredSharedMemoryCarveout) VALUE(cudaMemRangeAttributeLastPrefetchLocationId) VALUE(cudaJitCacheMode)
  VALUE(cudaAtomicOperationFloatMax) VALUE(cudaExternalSemaphoreHandleTypeTimelineSemaphoreWin32) VALUE(cudaMemLocationTypeHostNumaCurrent)

  // The limits of shapes are those of every sm_90.
  for (int attribute = 1; attribute <= cudaDevAttrMaxTexture1DMipmappedWidth; ++attribute) {
    int value = 0;
    const bool varies = attribute == 13 || (attribute >= 15 && attribute <= 20) || (attribute >= 32 && attribute <= 40) || attribute == 50;
    if (!varies && cudaDeviceGetAttribute(&value, cudaDeviceAttr(attribute), 0) == cudaSuccess) std::printf("attribute %d = %d\n", attribute, value);
  }
}
