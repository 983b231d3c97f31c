// build: -lcuda
// expect: data-race
// A PTX kernel in two streams of the driver API. The finding takes its line from .loc.
#include <cuda.h>

#include "case.h"

const char* kModule = ".version 8.0\n.target sm_90\n.address_size 64\n.file 1 \"" __FILE__ R"("
.visible .entry bump(.param .u64 data) {
  .reg .b32 %r;
  .reg .b64 %rd;
  ld.param.u64 %rd, [data];
  .loc 1 13 0  // <- here
  ld.global.u32 %r, [%rd];
  add.u32 %r, %r, 1;
  st.global.u32 [%rd], %r;
  ret;
})";

int main() {
  int* data = filled(1);
  void* arguments[] = {&data};
  CUmodule module;
  CUfunction bump;
  cuModuleLoadData(&module, kModule);
  cuModuleGetFunction(&bump, module, "bump");
  for (int i = 0; i < 2; ++i) {
    CUstream stream;
    cuStreamCreate(&stream, 0);
    cuLaunchKernel(bump, 1, 1, 1, 1, 1, 1, 0, stream, arguments, nullptr);
    FIX(cuStreamSynchronize(stream);)
  }
  return verdict(first(data) == 2);
}
