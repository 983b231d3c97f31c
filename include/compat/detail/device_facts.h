// The simulated device. What depends on --gpu or --sms is 0 here, and sim/api/device.cpp fills it in.
#pragma once

// clang-format off
// X(field of cudaDeviceProp, attribute, its number, value)
#define __HEDDLE_DEVICE_FIELDS(X) \
  X(maxThreadsPerBlock, MaxThreadsPerBlock, 1, 1024) X(maxThreadsDim[0], MaxBlockDimX, 2, 1024) \
  X(maxThreadsDim[1], MaxBlockDimY, 3, 1024) X(maxThreadsDim[2], MaxBlockDimZ, 4, 64) X(maxGridSize[0], MaxGridDimX, 5, 2147483647) \
  X(maxGridSize[1], MaxGridDimY, 6, 65535) X(maxGridSize[2], MaxGridDimZ, 7, 65535) \
  X(sharedMemPerBlock, MaxSharedMemoryPerBlock, 8, 49152) X(totalConstMem, TotalConstantMemory, 9, 65536) \
  X(warpSize, WarpSize, 10, 32) X(memPitch, MaxPitch, 11, 2147483647) X(regsPerBlock, MaxRegistersPerBlock, 12, 65536) \
  X(clockRate, ClockRate, 13, 1000000) X(textureAlignment, TextureAlignment, 14, 512) X(deviceOverlap, GpuOverlap, 15, 1) \
  X(multiProcessorCount, MultiProcessorCount, 16, 0) X(kernelExecTimeoutEnabled, KernelExecTimeout, 17, 0) \
  X(integrated, Integrated, 18, 0) X(canMapHostMemory, CanMapHostMemory, 19, 1) X(computeMode, ComputeMode, 20, 0) \
  X(maxTexture1D, MaxTexture1DWidth, 21, 131072) X(maxTexture2D[0], MaxTexture2DWidth, 22, 131072) \
  X(maxTexture2D[1], MaxTexture2DHeight, 23, 65536) X(maxTexture3D[0], MaxTexture3DWidth, 24, 16384) \
  X(maxTexture3D[1], MaxTexture3DHeight, 25, 16384) X(maxTexture3D[2], MaxTexture3DDepth, 26, 16384) \
  X(maxTexture2DLayered[0], MaxTexture2DLayeredWidth, 27, 32768) X(maxTexture2DLayered[1], MaxTexture2DLayeredHeight, 28, 32768) \
  X(maxTexture2DLayered[2], MaxTexture2DLayeredLayers, 29, 2048) X(surfaceAlignment, SurfaceAlignment, 30, 512) \
  X(concurrentKernels, ConcurrentKernels, 31, 1) X(ECCEnabled, EccEnabled, 32, 0) X(pciBusID, PciBusId, 33, 0) \
  X(pciDeviceID, PciDeviceId, 34, 0) X(tccDriver, TccDriver, 35, 0) X(memoryClockRate, MemoryClockRate, 36, 0) \
  X(memoryBusWidth, GlobalMemoryBusWidth, 37, 0) X(l2CacheSize, L2CacheSize, 38, 0) \
  X(maxThreadsPerMultiProcessor, MaxThreadsPerMultiProcessor, 39, 0) X(asyncEngineCount, AsyncEngineCount, 40, 3) \
  X(unifiedAddressing, UnifiedAddressing, 41, 1) X(maxTexture1DLayered[0], MaxTexture1DLayeredWidth, 42, 32768) \
  X(maxTexture1DLayered[1], MaxTexture1DLayeredLayers, 43, 2048) X(maxTexture2DGather[0], MaxTexture2DGatherWidth, 45, 32768) \
  X(maxTexture2DGather[1], MaxTexture2DGatherHeight, 46, 32768) X(maxTexture3DAlt[0], MaxTexture3DWidthAlt, 47, 8192) \
  X(maxTexture3DAlt[1], MaxTexture3DHeightAlt, 48, 8192) X(maxTexture3DAlt[2], MaxTexture3DDepthAlt, 49, 32768) \
  X(pciDomainID, PciDomainId, 50, 0) X(texturePitchAlignment, TexturePitchAlignment, 51, 32) \
  X(maxTextureCubemap, MaxTextureCubemapWidth, 52, 32768) X(maxTextureCubemapLayered[0], MaxTextureCubemapLayeredWidth, 53, 32768) \
  X(maxTextureCubemapLayered[1], MaxTextureCubemapLayeredLayers, 54, 2046) X(maxSurface1D, MaxSurface1DWidth, 55, 32768) \
  X(maxSurface2D[0], MaxSurface2DWidth, 56, 131072) X(maxSurface2D[1], MaxSurface2DHeight, 57, 65536) \
  X(maxSurface3D[0], MaxSurface3DWidth, 58, 16384) X(maxSurface3D[1], MaxSurface3DHeight, 59, 16384) \
  X(maxSurface3D[2], MaxSurface3DDepth, 60, 16384) X(maxSurface1DLayered[0], MaxSurface1DLayeredWidth, 61, 32768) \
  X(maxSurface1DLayered[1], MaxSurface1DLayeredLayers, 62, 2048) X(maxSurface2DLayered[0], MaxSurface2DLayeredWidth, 63, 32768) \
  X(maxSurface2DLayered[1], MaxSurface2DLayeredHeight, 64, 32768) X(maxSurface2DLayered[2], MaxSurface2DLayeredLayers, 65, 2048) \
  X(maxSurfaceCubemap, MaxSurfaceCubemapWidth, 66, 32768) X(maxSurfaceCubemapLayered[0], MaxSurfaceCubemapLayeredWidth, 67, 32768) \
  X(maxSurfaceCubemapLayered[1], MaxSurfaceCubemapLayeredLayers, 68, 2046) \
  X(maxTexture1DLinear, MaxTexture1DLinearWidth, 69, 268435456) X(maxTexture2DLinear[0], MaxTexture2DLinearWidth, 70, 131072) \
  X(maxTexture2DLinear[1], MaxTexture2DLinearHeight, 71, 65000) X(maxTexture2DLinear[2], MaxTexture2DLinearPitch, 72, 2097120) \
  X(maxTexture2DMipmap[0], MaxTexture2DMipmappedWidth, 73, 32768) X(maxTexture2DMipmap[1], MaxTexture2DMipmappedHeight, 74, 32768) \
  X(major, ComputeCapabilityMajor, 75, 0) X(minor, ComputeCapabilityMinor, 76, 0) \
  X(maxTexture1DMipmap, MaxTexture1DMipmappedWidth, 77, 32768) X(streamPrioritiesSupported, StreamPrioritiesSupported, 78, 1) \
  X(globalL1CacheSupported, GlobalL1CacheSupported, 79, 1) X(localL1CacheSupported, LocalL1CacheSupported, 80, 1) \
  X(sharedMemPerMultiprocessor, MaxSharedMemoryPerMultiprocessor, 81, 0) \
  X(regsPerMultiprocessor, MaxRegistersPerMultiprocessor, 82, 65536) X(managedMemory, ManagedMemory, 83, 1) \
  X(isMultiGpuBoard, IsMultiGpuBoard, 84, 0) X(multiGpuBoardGroupID, MultiGpuBoardGroupID, 85, 0) \
  X(hostNativeAtomicSupported, HostNativeAtomicSupported, 86, 0) \
  X(singleToDoublePrecisionPerfRatio, SingleToDoublePrecisionPerfRatio, 87, 0) X(pageableMemoryAccess, PageableMemoryAccess, 88, 0) \
  X(concurrentManagedAccess, ConcurrentManagedAccess, 89, 1) X(computePreemptionSupported, ComputePreemptionSupported, 90, 1) \
  X(canUseHostPointerForRegisteredMem, CanUseHostPointerForRegisteredMem, 91, 1) X(cooperativeLaunch, CooperativeLaunch, 95, 1) \
  X(cooperativeMultiDeviceLaunch, CooperativeMultiDeviceLaunch, 96, 0) \
  X(sharedMemPerBlockOptin, MaxSharedMemoryPerBlockOptin, 97, 0) X(hostRegisterSupported, HostRegisterSupported, 99, 1) \
  X(pageableMemoryAccessUsesHostPageTables, PageableMemoryAccessUsesHostPageTables, 100, 0) \
  X(directManagedMemAccessFromHost, DirectManagedMemAccessFromHost, 101, 0) \
  X(maxBlocksPerMultiProcessor, MaxBlocksPerMultiprocessor, 106, 0) X(persistingL2CacheMaxSize, MaxPersistingL2CacheSize, 108, 0) \
  X(accessPolicyMaxWindowSize, MaxAccessPolicyWindowSize, 109, 0) \
  X(reservedSharedMemPerBlock, ReservedSharedMemoryPerBlock, 111, 0) X(sparseCudaArraySupported, SparseCudaArraySupported, 112, 0) \
  X(hostRegisterReadOnlySupported, HostRegisterReadOnlySupported, 113, 1) \
  X(timelineSemaphoreInteropSupported, TimelineSemaphoreInteropSupported, 114, 0) \
  X(memoryPoolsSupported, MemoryPoolsSupported, 115, 1) X(gpuDirectRDMASupported, GPUDirectRDMASupported, 116, 0) \
  X(gpuDirectRDMAFlushWritesOptions, GPUDirectRDMAFlushWritesOptions, 117, 0) \
  X(gpuDirectRDMAWritesOrdering, GPUDirectRDMAWritesOrdering, 118, 0) \
  X(memoryPoolSupportedHandleTypes, MemoryPoolSupportedHandleTypes, 119, 0) X(clusterLaunch, ClusterLaunch, 120, 0) \
  X(deferredMappingCudaArraySupported, DeferredMappingCudaArraySupported, 121, 0) X(ipcEventSupported, IpcEventSupport, 125, 0) \
  X(unifiedFunctionPointers, Reserved129, 129, 0) X(deviceNumaConfig, NumaConfig, 130, 0) X(deviceNumaId, NumaId, 131, -1) \
  X(mpsEnabled, MpsEnabled, 133, 0) X(hostNumaId, HostNumaId, 134, 0) X(gpuPciDeviceID, GpuPciDeviceId, 139, 0) \
  X(gpuPciSubsystemID, GpuPciSubsystemId, 140, 0) X(hostNumaMultinodeIpcSupported, HostNumaMultinodeIpcSupported, 143, 0)

// X(attribute that has no field, its number, value)
#define __HEDDLE_DEVICE_ATTRIBUTES(X) \
  X(Reserved44, 44, 1) X(Reserved92, 92, 0) X(Reserved93, 93, 0) X(Reserved94, 94, 0) X(CanFlushRemoteWrites, 98, 0) X(Reserved122, 122, 0) \
  X(Reserved123, 123, 0) X(Reserved124, 124, 0) X(MemSyncDomainCount, 126, 4) X(Reserved127, 127, 0) X(Reserved128, 128, 0) \
  X(Reserved132, 132, 0) X(D3D12CigSupported, 135, 0) X(VulkanCigSupported, 138, 0) X(Reserved141, 141, 0) \
  X(HostNumaMemoryPoolsSupported, 142, 1) X(HostMemoryPoolsSupported, 144, 1) X(Reserved145, 145, 0) \
  X(OnlyPartialHostNativeAtomicSupported, 147, 0)
// clang-format on
