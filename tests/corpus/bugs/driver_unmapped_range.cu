// build: -lcuda
// expect: out-of-bounds|use-after-free
// A growing buffer: the kernel runs past the part that is mapped, into addresses that are only reserved.
#include <cuda.h>

#include "case.h"

__global__ void clear(int* data) { data[threadIdx.x] = 0; }  // <- here

int main() {
  cudaFree(nullptr);
  CUmemAllocationProp properties{};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED, properties.location = {CU_MEM_LOCATION_TYPE_DEVICE, 0};
  const CUmemAccessDesc access{properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  CUmemGenericAllocationHandle block;
  CUdeviceptr range;
  size_t unit;
  cuMemGetAllocationGranularity(&unit, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM);
  cuMemAddressReserve(&range, 4 * unit, 0, 0, 0);
  const size_t mapped = BUG(unit) FIX(2 * unit);
  cuMemCreate(&block, mapped, &properties, 0);
  cuMemMap(range, mapped, 0, block, 0);
  cuMemSetAccess(range, mapped, &access, 1);
  int* data = reinterpret_cast<int*>(range + unit) - 16;
  clear<<<1, 32>>>(data);
  return verdict(each(data, 16, [](int) { return 0; }));
}
