// kernels FILE.ptx NAME...: runs these kernels of a module, and prints the 8 bytes that each of their threads leaves.
#include <cuda.h>

#include <array>
#include <cstdio>

int main(int count, char** words) {
  std::array<unsigned long long, 64> results{};
  CUcontext context = nullptr;
  CUmodule module = nullptr;
  CUdeviceptr out = 0;
  if (cuInit(0) || cuCtxCreate(&context, nullptr, 0, 0) || cuModuleLoad(&module, words[1]) ||
      cuMemAlloc(&out, sizeof results))
    return 1;
  for (int i = 2; i < count; ++i) {
    CUfunction kernel = nullptr;
    void* argument = &out;
    if (cuModuleGetFunction(&kernel, module, words[i]) || cuMemsetD8(out, 0, sizeof results) ||
        cuLaunchKernel(kernel, 1, 1, 1, results.size(), 1, 1, 0, nullptr, &argument, nullptr) ||
        cuMemcpyDtoH(results.data(), out, sizeof results))
      return 1;
    for (const unsigned long long result : results) std::printf("%llx ", result);
    std::puts("");
  }
}
