// The simulated device, an sm_90: X(field of cudaDeviceProp, attribute, its number, value).
#pragma once

// clang-format off
#define __HEDDLE_DEVICE_FACTS(X) \
  X(maxThreadsPerBlock, MaxThreadsPerBlock, 1, 1024) \
  X(warpSize, WarpSize, 10, 32) \
  X(regsPerBlock, MaxRegistersPerBlock, 12, 65536) \
  X(clockRate, ClockRate, 13, 1000000) \
  X(deviceOverlap, GpuOverlap, 15, 1) \
  X(multiProcessorCount, MultiProcessorCount, 16, 0) \
  X(kernelExecTimeoutEnabled, KernelExecTimeout, 17, 0) \
  X(integrated, Integrated, 18, 0) \
  X(canMapHostMemory, CanMapHostMemory, 19, 1) \
  X(computeMode, ComputeMode, 20, 0) \
  X(maxTexture1D, MaxTexture1DWidth, 21, 131072) \
  X(concurrentKernels, ConcurrentKernels, 31, 1) \
  X(ECCEnabled, EccEnabled, 32, 0) \
  X(pciBusID, PciBusId, 33, 0) \
  X(pciDeviceID, PciDeviceId, 34, 0) \
  X(tccDriver, TccDriver, 35, 0) \
  X(memoryClockRate, MemoryClockRate, 36, 2619000) \
  X(memoryBusWidth, GlobalMemoryBusWidth, 37, 5120) \
  X(l2CacheSize, L2CacheSize, 38, 52428800) \
  X(maxThreadsPerMultiProcessor, MaxThreadsPerMultiProcessor, 39, 2048) \
  X(asyncEngineCount, AsyncEngineCount, 40, 3) \
  X(unifiedAddressing, UnifiedAddressing, 41, 1) \
  X(pciDomainID, PciDomainId, 50, 0) \
  X(major, ComputeCapabilityMajor, 75, 9) \
  X(minor, ComputeCapabilityMinor, 76, 0) \
  X(streamPrioritiesSupported, StreamPrioritiesSupported, 78, 1) \
  X(globalL1CacheSupported, GlobalL1CacheSupported, 79, 1) \
  X(localL1CacheSupported, LocalL1CacheSupported, 80, 1) \
  X(regsPerMultiprocessor, MaxRegistersPerMultiprocessor, 82, 65536) \
  X(managedMemory, ManagedMemory, 83, 1) \
  X(isMultiGpuBoard, IsMultiGpuBoard, 84, 0) \
  X(hostNativeAtomicSupported, HostNativeAtomicSupported, 86, 0) \
  X(singleToDoublePrecisionPerfRatio, SingleToDoublePrecisionPerfRatio, 87, 2) \
  X(pageableMemoryAccess, PageableMemoryAccess, 88, 0) \
  X(concurrentManagedAccess, ConcurrentManagedAccess, 89, 1) \
  X(computePreemptionSupported, ComputePreemptionSupported, 90, 1) \
  X(canUseHostPointerForRegisteredMem, CanUseHostPointerForRegisteredMem, 91, 1) \
  X(cooperativeLaunch, CooperativeLaunch, 95, 1) \
  X(cooperativeMultiDeviceLaunch, CooperativeMultiDeviceLaunch, 96, 0) \
  X(hostRegisterSupported, HostRegisterSupported, 99, 1) \
  X(pageableMemoryAccessUsesHostPageTables, PageableMemoryAccessUsesHostPageTables, 100, 0) \
  X(directManagedMemAccessFromHost, DirectManagedMemAccessFromHost, 101, 0) \
  X(maxBlocksPerMultiProcessor, MaxBlocksPerMultiprocessor, 106, 32) \
  X(persistingL2CacheMaxSize, MaxPersistingL2CacheSize, 108, 0) \
  X(accessPolicyMaxWindowSize, MaxAccessPolicyWindowSize, 109, 0) \
  X(memoryPoolsSupported, MemoryPoolsSupported, 115, 1) \
  X(memoryPoolSupportedHandleTypes, MemoryPoolSupportedHandleTypes, 119, 0) \
  X(clusterLaunch, ClusterLaunch, 120, 0)

#define __HEDDLE_DEVICE_SIZES(X) \
  X(sharedMemPerBlock, MaxSharedMemoryPerBlock, 8, 49152) \
  X(totalConstMem, TotalConstantMemory, 9, 65536) \
  X(memPitch, MaxPitch, 11, 2147483647) \
  X(textureAlignment, TextureAlignment, 14, 512) \
  X(surfaceAlignment, SurfaceAlignment, 30, 512) \
  X(texturePitchAlignment, TexturePitchAlignment, 51, 32) \
  X(sharedMemPerMultiprocessor, MaxSharedMemoryPerMultiprocessor, 81, 233472) \
  X(sharedMemPerBlockOptin, MaxSharedMemoryPerBlockOptin, 97, 232448) \
  X(reservedSharedMemPerBlock, ReservedSharedMemoryPerBlock, 111, 1024)
// clang-format on
