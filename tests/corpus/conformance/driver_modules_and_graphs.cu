// build: -lcuda -lnvrtc
// allow: invalid-launch
// Whole PTX modules, NVRTC and linking, launched in streams and graphs of the driver API.
#include <cuda.h>
#include <nvrtc.h>

#include <cstring>
#include <string>

#include "case.h"

#define SAY(call) std::printf("%s: %d\n", #call, int(call))

const char* kModule = R"(
.version 8.0
.target sm_90
.address_size 64
.extern .func (.param .b32 result) vprintf(.param .b64 format, .param .b64 arguments);
.global .align 1 .b8 text[] = {37, 100, 33, 10, 0};
.visible .global .align 4 .u32 total = 100;
.visible .const .align 4 .f32 weights[4] = {0f3F800000, 2.0, -0.5};
.global .align 8 .u64 second = generic(weights) + 4;
.extern .shared .align 4 .b8 dynamic[];

.func (.param .b32 result) factorial(.param .b32 n) {
  .reg .b32 %r<4>;
  .reg .pred %p;
  ld.param.b32 %r0, [n];
  mov.b32 %r2, 1;
  setp.le.s32 %p, %r0, 1;
  @%p bra done;
  sub.s32 %r1, %r0, 1;
  { .param .b32 in; .param .b32 out;
    st.param.b32 [in], %r1;
    call (out), factorial, (in);
    ld.param.b32 %r2, [out]; }
  mul.lo.s32 %r2, %r2, %r0;
done:
  st.param.b32 [result], %r2;
  ret;
}

.visible .entry mix(.param .align 8 .b8 both[16], .param .u16 small) .maxntid 64 {
  .local .align 8 .b8 frame[8];
  .reg .b16 %h;
  .reg .b32 %r<8>;
  .reg .f32 %f<2>;
  .reg .b64 %rd<8>;
  .reg .pred %p;
  mov.u32 %r0, %tid.x;
  mov.u64 %rd0, factorial;
  { .param .b32 in; .param .b32 out;
    st.param.b32 [in], %r0;
    shape: .callprototype (.param .b32 _) _ (.param .b32 _);
    call (out), %rd0, (in), shape;
    ld.param.b32 %r1, [out]; }
  mov.u32 %r2, dynamic;
  mad.lo.u32 %r3, %r0, 4, %r2;
  st.shared.u32 [%r3], %r1;
  bar.sync 0;
  xor.b32 %r4, %r0, 7;
  mad.lo.u32 %r3, %r4, 4, %r2;
  ld.shared.u32 %r1, [%r3];
  ld.global.u64 %rd1, [second];
  ld.f32 %f0, [%rd1];
  ld.const.f32 %f1, [weights + 8];
  mul.f32 %f0, %f0, %f1;
  cvt.rzi.s32.f32 %r5, %f0;
  ld.param.u32 %r6, [both + 8];
  mad.lo.s32 %r1, %r5, %r6, %r1;
  ld.param.u16 %h, [small];
  cvt.u32.u16 %r6, %h;
  and.b32 %r4, %r0, 1;
  ways: .branchtargets even, odd;
  brx.idx %r4, ways;
odd:
  add.s32 %r1, %r1, %r6;
even:
  ld.param.u64 %rd2, [both];
  mad.wide.u32 %rd2, %r0, 4, %rd2;
  st.u32 [%rd2], %r1;
  red.global.add.u32 [total], %r0;
  setp.ne.u32 %p, %r0, 3;
  @%p ret;
  st.local.u32 [frame], %r1;
  cvta.local.u64 %rd3, frame;
  cvta.global.u64 %rd4, text;
  { .param .b64 format; .param .b64 arguments; .param .b32 out;
    st.param.b64 [format], %rd4;
    st.param.b64 [arguments], %rd3;
    call.uni (out), vprintf, (format, arguments); }
  ret;
})";

void module() {
  CUmodule module;
  CUfunction mix;
  CUdeviceptr total;
  size_t size;
  int number;
  SAY(cuModuleLoadData(&module, "no module"));
  SAY(cuModuleLoadData(&module, ".version 8.0\n.target sm_90\n.address_size 64\n.entry k() { add.s32 %a, %b, 1; }"));
  SAY(cuModuleLoad(&module, "absent.ptx"));
  SAY(cuModuleLoadData(&module, kModule));
  SAY(cuModuleGetFunction(&mix, module, "factorial"));
  SAY(cuModuleGetFunction(&mix, module, "mix"));
  SAY((cuFuncGetAttribute(&number, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, mix), number));
  SAY(cuModuleGetGlobal(&total, &size, module, "absent"));
  SAY((cuModuleGetGlobal(nullptr, &size, module, "weights"), size));
  SAY(cuModuleGetGlobal(&total, nullptr, module, "total"));
  struct {
    struct {
      int* data;
      int factor;
    } both;
    unsigned short small;
  } packed{{filled(8), 3}, 1000};
  size = 18;
  void* each[] = {&packed.both, &packed.small};
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &size, CU_LAUNCH_PARAM_END};
  for (int form : {0, 1}) {
    number = cuLaunchKernel(mix, 1, 1, 1, 8, 1, 1, 32, nullptr, form ? nullptr : each, form ? extra : nullptr);
    cuCtxSynchronize();
    SAY(number);
    show("mixed", packed.both.data, 8);
    packed.both.factor = -2;
  }
  SAY(cuLaunchKernel(mix, 1, 1, 1, 128, 1, 1, 32, nullptr, each, nullptr));
  SAY(cuLaunchKernel(mix, 0, 1, 1, 8, 1, 1, 32, nullptr, each, nullptr));
  SAY(cuLaunchKernel(mix, 1, 1, 1, 8, 1, 1, 32, nullptr, each, extra));
  SAY((cuMemcpyDtoH(&number, total, 4), number));
  SAY(cuModuleUnload(module));
  cuModuleLoadData(&module, kModule);
  cuModuleGetGlobal(&total, nullptr, module, "total");
  SAY((cuMemcpyDtoH(&number, total, 4), number));
  cudaFree(packed.both.data);
}

const char* kSource = R"(
#include "step.h"
extern __device__ int twice(int);
static __device__ int offset = 5;
namespace space {
__constant__ int unused[2];
template <class T, int Add> __global__ void advance(T* data) { data[threadIdx.x] = twice(data[threadIdx.x]) + Add * STEP + offset++ * 0; }
})";

const char* kTwice = R"(
.version 8.0
.target sm_90
.address_size 64
.visible .func (.param .b32 result) _Z5twicei(.param .b32 n) {
  .reg .b32 %r;
  ld.param.b32 %r, [n];
  shl.b32 %r, %r, 1;
  st.param.b32 [result], %r;
  ret;
})";

CUfunction compileAndLink() {
  nvrtcProgram program;
  const char *header = "#define STEP (UNIT * 2)", *name = "step.h", *lowered;
  const char *options[] = {"-DUNIT=5", "--relocatable-device-code=true", "-arch=compute_90"}, *bad = "--frobnicate";
  size_t size;
  nvrtcCreateProgram(&program, "__global__ void k() { oops; }", "bad.cu", 0, nullptr, nullptr);
  SAY(nvrtcCompileProgram(program, 1, &bad));
  SAY(nvrtcCompileProgram(program, 0, nullptr));
  std::string text((nvrtcGetProgramLogSize(program, &size), size), 0);
  nvrtcGetProgramLog(program, text.data());
  SAY(text.find("bad.cu") != text.npos && text.find("oops") != text.npos);
  SAY(nvrtcDestroyProgram(&program));

  SAY(nvrtcCreateProgram(&program, kSource, "advance.cu", 1, &header, &name));
  for (const char* expression : {"space::advance<int, 3>", "&space::unused"})
    SAY(nvrtcAddNameExpression(program, expression));
  SAY(nvrtcGetLoweredName(program, "&space::unused", &lowered));
  SAY(nvrtcCompileProgram(program, 3, options));
  SAY(nvrtcAddNameExpression(program, "late"));
  SAY(nvrtcGetLoweredName(program, "other", &lowered));
  for (const char* expression : {"&space::unused", "space::advance<int, 3>"})
    std::puts((nvrtcGetLoweredName(program, expression, &lowered), lowered));
  text.assign((nvrtcGetPTXSize(program, &size), size), 0);
  nvrtcGetPTX(program, text.data());

  CUlinkState link;
  CUlibrary library;
  CUkernel kernel;
  CUfunction function;
  void* image;
  SAY(cuLinkCreate(0, nullptr, nullptr, &link));
  SAY(cuLinkAddData(link, CU_JIT_INPUT_PTX, text.data(), size, "advance", 0, nullptr, nullptr));
  SAY(cuLinkAddData(link, CU_JIT_INPUT_PTX, const_cast<char*>(kTwice), std::strlen(kTwice) + 1, "twice", 0, nullptr,
                    nullptr));
  SAY(cuLinkComplete(link, &image, &size));
  SAY(cuLibraryLoadData(&library, image, nullptr, nullptr, 0, nullptr, nullptr, 0));
  SAY(cuLibraryGetKernel(&kernel, library, lowered));
  SAY(cuKernelGetFunction(&function, kernel));
  SAY(cuLinkDestroy(link));
  return function;
}

void graphs(CUfunction advance) {
  CUstream stream, other;
  CUevent event;
  CUgraph graph;
  CUgraphExec executable;
  CUgraphNode fill, launch;
  CUcontext context;
  size_t count;
  int* data = ramp(1);
  void* arguments[] = {&data};
  cuCtxGetCurrent(&context);
  SAY(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
  SAY(cuStreamCreate(&other, 0));
  SAY(cuEventCreate(&event, CU_EVENT_DISABLE_TIMING));
  cuCtxSynchronize();
  SAY(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  for (int i = 0; i < 2; ++i) cuLaunchKernel(advance, 1, 1, 1, 1, 1, 1, 0, stream, arguments, nullptr);
  SAY(cuStreamEndCapture(stream, &graph));
  SAY((cuGraphGetNodes(graph, nullptr, &count), count));
  SAY(cuGraphInstantiate(&executable, graph, 0));
  SAY(cuGraphLaunch(executable, stream));
  SAY(cuEventRecord(event, stream));
  SAY(cuStreamWaitEvent(other, event, 0));
  SAY(cuGraphLaunch(executable, other));
  SAY(cuStreamSynchronize(other));
  SAY(cuEventQuery(event));
  float time;
  SAY(cuEventElapsedTime(&time, event, event));
  show("captured", data, 1);

  const CUDA_MEMSET_NODE_PARAMS filling{CUdeviceptr(data), 0, 7, 4, 1, 1};
  CUDA_KERNEL_NODE_PARAMS launching{advance, 1, 1, 1, 1, 1, 1, 0, arguments};
  SAY(cuGraphCreate(&graph, 0));
  SAY(cuGraphAddMemsetNode(&fill, graph, nullptr, 0, &filling, context));
  SAY(cuGraphAddKernelNode(&launch, graph, &fill, 1, &launching));
  launching = {};
  SAY((cuGraphKernelNodeGetParams(launch, &launching), launching.func == advance && launching.blockDimX == 1));
  SAY(cuGraphInstantiate(&executable, graph, 0));
  SAY(cuGraphLaunch(executable, other));
  show("built", data, 1);
  cudaFree(data);
}

int main() {
  cudaFree(nullptr);
  module();
  graphs(compileAndLink());
}
