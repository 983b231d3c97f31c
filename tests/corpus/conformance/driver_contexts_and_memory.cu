// build: -lcuda
// allow: invalid-argument
// The driver API's contexts, memory and virtual memory, with the errors that they give.
#include <cuda.h>

#include <cstring>

#include "case.h"

#define SAY(call) std::printf("%s: %d\n", #call, int(call))

__global__ void count(int* data) { data[threadIdx.x] += threadIdx.x; }

void print(const char* label, CUdeviceptr data, int words) {
  std::vector<unsigned> all(words);
  std::printf("%s %d:", label, cuMemcpyDtoH(all.data(), data, 4 * words));
  for (unsigned word : all) std::printf(" %x", word);
  std::puts("");
}

void contexts() {
  CUdevice device;
  CUcontext primary, own, current;
  CUdeviceptr data;
  unsigned flags;
  int number;
  SAY(cuDeviceGet(&device, 0));
  SAY(cuInit(1));
  SAY(cuInit(0));
  SAY(cuDeviceGet(&device, 99));
  SAY(cuDeviceGet(&device, 0));
  SAY(cuMemAlloc(&data, 4));
  SAY(cuCtxGetDevice(&device));
  SAY(cuCtxSynchronize());
  SAY(cuCtxPopCurrent(&current));
  SAY((cuCtxGetCurrent(&current), current == nullptr));
  SAY((cuDevicePrimaryCtxGetState(0, &flags, &number), number));
  SAY(cuDevicePrimaryCtxRelease(0));
  SAY(cuDevicePrimaryCtxRetain(&primary, 0));
  SAY((cuDevicePrimaryCtxGetState(0, &flags, &number), number));
  SAY((cuCtxGetCurrent(&current), current == nullptr));
  SAY(cuCtxSetCurrent(primary));
  SAY(cuCtxCreate(&own, nullptr, CU_CTX_SCHED_YIELD, 0));
  SAY((cuCtxGetCurrent(&current), current == own));
  SAY((cuCtxGetFlags(&flags), flags & CU_CTX_SCHED_MASK));
  SAY(cuMemAlloc(&data, 4));
  SAY((cuPointerGetAttribute(&current, CU_POINTER_ATTRIBUTE_CONTEXT, data), current == own));
  SAY((cuCtxPopCurrent(&current), current == own));
  SAY((cuCtxGetCurrent(&current), current == primary));
  SAY(cuCtxPushCurrent(own));
  SAY(cuCtxDestroy(own));
  SAY((cuCtxGetCurrent(&current), current == primary));
  SAY(cuPointerGetAttribute(&flags, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, data));
  SAY((cuDeviceGetAttribute(&number, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, 0), number));
  SAY((cuDeviceGetAttribute(&number, CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED, 0), number));
  const char* text;
  for (int error : {0, 1, 2, 3, 201, 218, 400, 500, 600, 700, 709, 719})
    std::puts((cuGetErrorName(CUresult(error), &text), text));
  SAY(cuGetErrorName(CUresult(12345), &text));
}

void memory() {
  CUdeviceptr data, base;
  size_t size, pitch;
  unsigned type;
  SAY(cuMemAlloc(&data, 0));
  SAY(cuMemAlloc(&data, size_t(1) << 50));
  SAY(cuMemAlloc(&data, 64));
  SAY(cuMemsetD32(data, 0x01020304, 16));
  SAY(cuMemsetD16(data + 4, 0xabcd, 3));
  SAY(cuMemsetD8(data + 13, 0xee, 2));
  SAY(cuMemsetD32(data + 2, 0, 1));
  SAY(cuMemsetD2D32(data + 16, 16, 0x55, 2, 3));
  print("set", data, 16);
  SAY((cuMemGetAddressRange(&base, &size, data + 9), base == data && size == 64));
  SAY((cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, data), type));
  SAY(cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CUdeviceptr(&type)));
  count<<<1, 4>>>(reinterpret_cast<int*>(data));
  SAY(cuMemcpyDtoD(data + 16, data, 16));
  print("with the runtime", data, 8);

  CUdeviceptr rows;
  SAY(cuMemAllocPitch(&rows, &pitch, 12, 3, 3));
  SAY((cuMemAllocPitch(&rows, &pitch, 12, 3, 4), pitch));
  cuMemsetD2D8(rows, pitch, 0, 12, 3);
  unsigned host[3][4] = {{1, 2, 3, 4}, {5, 6, 7, 8}, {9, 10, 11, 12}};
  CUDA_MEMCPY2D copy{};
  copy.srcMemoryType = CU_MEMORYTYPE_HOST, copy.srcHost = host, copy.srcPitch = 16, copy.srcXInBytes = 8, copy.srcY = 1;
  copy.dstMemoryType = CU_MEMORYTYPE_DEVICE, copy.dstDevice = rows, copy.dstPitch = pitch, copy.dstXInBytes = 4;
  copy.WidthInBytes = 8, copy.Height = 2;
  SAY(cuMemcpy2D(&copy));
  print("row", rows + pitch, 3);

  CUarray array;
  const CUDA_ARRAY_DESCRIPTOR shape{4, 3, CU_AD_FORMAT_UNSIGNED_INT16, 2};
  SAY(cuArrayCreate(&array, &shape));
  copy = {};
  copy.srcMemoryType = CU_MEMORYTYPE_HOST, copy.srcHost = host, copy.srcPitch = 16;
  copy.dstMemoryType = CU_MEMORYTYPE_ARRAY, copy.dstArray = array, copy.WidthInBytes = 16, copy.Height = 3;
  SAY(cuMemcpy2D(&copy));
  copy = {};
  copy.srcMemoryType = CU_MEMORYTYPE_ARRAY, copy.srcArray = array, copy.srcXInBytes = 4, copy.srcY = 1;
  copy.dstMemoryType = CU_MEMORYTYPE_DEVICE, copy.dstDevice = data, copy.dstPitch = 8, copy.WidthInBytes = 8,
  copy.Height = 2;
  SAY(cuMemcpy2DUnaligned(&copy));
  print("array", data, 4);
  SAY(cuArrayDestroy(array));

  int* pinned;
  SAY(cuMemHostAlloc(reinterpret_cast<void**>(&pinned), 16, CU_MEMHOSTALLOC_DEVICEMAP));
  SAY((cuMemHostGetDevicePointer(&base, pinned, 0), base == CUdeviceptr(pinned)));
  SAY((cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, base), type));
  SAY(cuMemFreeHost(pinned));
  SAY(cuMemFree(rows));
  SAY(cuMemFree(data));
}

// A buffer grows in place, and a block keeps its contents from one mapping to the next.
void virtualMemory() {
  CUmemAllocationProp properties{};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED, properties.location = {CU_MEM_LOCATION_TYPE_DEVICE, 0};
  const CUmemAccessDesc access{properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  CUmemGenericAllocationHandle first, second;
  CUdeviceptr range;
  size_t unit;
  unsigned long long flags;
  SAY((cuMemGetAllocationGranularity(&unit, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM), unit));
  SAY(cuMemCreate(&first, 100, &properties, 0));
  SAY(cuMemCreate(&first, unit, &properties, 0));
  SAY(cuMemCreate(&second, unit, &properties, 0));
  SAY(cuMemAddressReserve(&range, 3 * unit, 0, 0, 0));
  SAY(cuMemMap(range, unit, 0, first, 0));
  SAY(cuMemMap(range, unit, 0, second, 0));
  SAY(cuMemMap(range + unit, unit, 0, second, 0));
  SAY((cuMemGetAccess(&flags, &properties.location, range), flags));
  SAY(cuMemSetAccess(range, 2 * unit, &access, 1));
  SAY((cuMemGetAccess(&flags, &properties.location, range), flags));
  SAY(cuMemsetD32(range + unit - 8, 0x10, 4));
  count<<<1, 4>>>(reinterpret_cast<int*>(range + unit - 8));
  print("across", range + unit - 8, 4);
  SAY(cuMemUnmap(range + unit, unit));
  SAY(cuMemMap(range + 2 * unit, unit, 0, second, 0));
  SAY(cuMemRelease(second));
  SAY(cuMemSetAccess(range + 2 * unit, unit, &access, 1));
  print("moved", range + 2 * unit, 2);
  SAY(cuMemAddressFree(range, 3 * unit));
  SAY(cuMemUnmap(range, unit));
  SAY(cuMemUnmap(range + 2 * unit, unit));
  SAY(cuMemRelease(first));
  SAY(cuMemAddressFree(range, 3 * unit));
}

void lookUp() {
  void* function;
  CUdriverProcAddressQueryResult status;
  SAY(cuGetProcAddress("cuMemAlloc", &function, 12000, 0, &status));
  CUdeviceptr data;
  SAY(reinterpret_cast<decltype(&cuMemAlloc)>(function)(&data, 4));
  SAY(cuMemFree(data));
  SAY(cuGetProcAddress("cuNothing", &function, 12000, 0, &status));
  SAY(status);
}

int main() {
  contexts();
  memory();
  virtualMemory();
  lookUp();
}
