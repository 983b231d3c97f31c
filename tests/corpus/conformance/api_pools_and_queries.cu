// Pools' accounts, what can be asked of kernels and streams, the rarer copies, and the answers to bad arguments.
#include "case.h"

#define ANSWER(call) std::printf("%s: %s\n", #call, cudaGetErrorName(call)), cudaGetLastError();

struct alignas(16) Wide { int words[4]; };
__global__ void takes(char, Wide, short, double) {}

void account(const char* when, cudaMemPool_t pool) {
  std::printf("%s:", when);
  for (int attribute = cudaMemPoolAttrReleaseThreshold; attribute <= cudaMemPoolAttrUsedMemHigh; ++attribute) {
    unsigned long long value = 1;
    cudaMemPoolGetAttribute(pool, cudaMemPoolAttr(attribute), &value);
    std::printf(" %llu", value);
  }
  std::puts("");
}

void pools(cudaStream_t stream) {
  cudaMemPoolProps properties = {cudaMemAllocationTypePinned, cudaMemHandleTypeNone, {cudaMemLocationTypeDevice, 0}};
  cudaMemPool_t pool, usual, current;
  cudaMemPoolCreate(&pool, &properties);
  cudaDeviceGetDefaultMemPool(&usual, 0);
  cudaDeviceSetMemPool(0, pool);
  cudaDeviceGetMemPool(&current, 0);
  std::printf("current: %d %d\n", current == pool, current == usual);
  void *small, *large;
  cudaMallocAsync(&small, 1024, stream);
  cudaMallocAsync(&large, 1 << 20, stream);
  account("two", pool);
  cudaFreeAsync(large, stream);
  cudaStreamSynchronize(stream);
  account("one", pool);
  cudaFreeAsync(small, stream);
  cudaStreamSynchronize(stream);
  account("none", pool);
  unsigned long long zero = 0, one = 1;
  ANSWER(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrUsedMemHigh, &one))
  ANSWER(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrUsedMemHigh, &zero))
  ANSWER(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &zero))
  account("reset", pool);
  ANSWER(cudaMemPoolDestroy(usual))
  ANSWER(cudaMemPoolDestroy(pool))
  cudaDeviceGetMemPool(&current, 0);
  std::printf("current: %d\n", current == usual);
  properties.location = {cudaMemLocationTypeHostNuma, 0};
  ANSWER(cudaMemPoolCreate(&pool, &properties))
  int* words;
  ANSWER(cudaMallocFromPoolAsync(&words, 64, pool, stream))
  cudaStreamSynchronize(stream);
  words[3] = 7;
  ANSWER(cudaFreeAsync(words, stream))
}

void copies(cudaStream_t stream) {
  int *from = ramp(64), *to = filled(64);
  int *targets[] = {to, to + 4}, *sources[] = {from + 10, from + 20};
  size_t sizes[] = {8, 12}, first = 0;
  cudaMemcpyAttributes attributes = {cudaMemcpySrcAccessOrderStream};
  ANSWER(cudaMemcpyBatchAsync((void**)targets, (void**)sources, sizes, 2, &attributes, &first, 1, stream))
  show("batch", to, 8);
  cudaMemcpy3DBatchOp box = {{cudaMemcpyOperandTypePointer}, {cudaMemcpyOperandTypePointer}, {8, 2, 2}, cudaMemcpySrcAccessOrderStream};
  box.src.op.ptr = {from, 16, 4}, box.dst.op.ptr = {to};
  ANSWER(cudaMemcpy3DBatchAsync(1, &box, 0, stream))
  show("box", to, 8);
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<int>();
  cudaArray_t one, other;
  cudaMallocArray(&one, &format, 4, 4);
  cudaMallocArray(&other, &format, 4, 4);
  cudaMemcpy2DToArray(one, 0, 0, from, 16, 16, 4, cudaMemcpyDefault);
  ANSWER(cudaMemcpy2DArrayToArray(other, 0, 0, one, 4, 1, 8, 3))
  cudaMemcpy2DFromArray(to, 8, other, 0, 0, 8, 3, cudaMemcpyDefault);
  show("arrays", to, 6);
}

int main() {
  cudaStream_t stream, twin;
  cudaStreamCreateWithPriority(&stream, 0, -2);
  cudaStreamCreate(&twin);
  pools(stream);
  copies(stream);

  const char* name = "";
  cudaFuncGetName(&name, takes);
  std::puts(name);
  size_t offset = 0, size = 0;
  for (int i = 0; cudaFuncGetParamInfo((void*)takes, i, &offset, &size) == cudaSuccess; ++i) std::printf("%zu bytes at %zu\n", size, offset);
  cudaGetLastError();
  cudaStreamAttrValue value = {};
  ANSWER(cudaStreamCopyAttributes(twin, stream))
  ANSWER(cudaStreamGetAttribute(twin, cudaStreamAttributePriority, &value))
  std::printf("priority %d\n", value.priority);
  ANSWER(cudaStreamGetAttribute(twin, cudaLaunchAttributeCooperative, &value))

  void* pointer;
  cudaEvent_t event;
  int number = 0;
  ANSWER(cudaMallocManaged(&pointer, 4, 0))
  ANSWER(cudaMallocManaged(&pointer, 4, cudaMemAttachSingle))
  ANSWER(cudaHostAlloc(&pointer, 4, 64))
  ANSWER(cudaEventCreateWithFlags(&event, 16))
  ANSWER(cudaEventCreateWithFlags(&event, cudaEventInterprocess))
  ANSWER(cudaFuncSetAttribute(takes, cudaFuncAttribute(3), 0))
  ANSWER(cudaDeviceGetAttribute(&number, cudaDeviceAttr(9999), 0))
  ANSWER(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(&number, takes, 32, 0, 8))
  ANSWER(cudaSetValidDevices(&number, 1))
}
