#include <cuda_runtime.h>

void launchMirror(int* data, bool racy);
#ifdef WITH_FFT
extern "C" int cufftDestroy(int);
auto* neverCalled = cufftDestroy;
#endif

int main(int count, char**) {
  int* data = nullptr;
  int first = 0;
  cudaMalloc(&data, 64 * sizeof(int));
  launchMirror(data, count > 1);
  cudaMemcpy(&first, data, sizeof first, cudaMemcpyDeviceToHost);
  return first == 63 ? 0 : 1;
}
