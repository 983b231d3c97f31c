// What the tables' programs start with.
#pragma once
#include <cublasLt.h>
#include <cublasXt.h>
#include <cuda_profiler_api.h>
#include <dlfcn.h>
#include <mma.h>
#include <nvJitLink.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <functional>
#include <thread>
#include <tuple>
#include <vector>

#include "statuses.h"

constexpr size_t kBytes = 1 << 16;
constexpr cudaMemcpyKind H2D = cudaMemcpyHostToDevice, D2H = cudaMemcpyDeviceToHost, D2D = cudaMemcpyDeviceToDevice;

// A value that no enumeration has.
struct {
  template <class T>
  operator T() const {
    return T(99);
  }
} constexpr BAD;

// Zeroed room for a result.
struct {
  template <class T>
  operator T*() const {
    return static_cast<T*>(std::calloc(1, 4096));
  }
} constexpr OUT;

__device__ int variable[4];
__global__ void set(char* to) { *to = 1; }
__global__ void idle() {}
__global__ void __launch_bounds__(64) bounded() {}
__global__ void __cluster_dims__(2) paired() {}
__global__ void allocates() { free(malloc(4)); }
__global__ void prints(int count) {
  if (count != 0) printf("%d", count);
}
__global__ void linger(volatile int* flags) {
  for (int i = 0; i < 3000 && flags[0] == 0; ++i) __nanosleep(500000);
  flags[1] = flags[0] == 0;
}
template <class Body>
__global__ void apply(Body body) {
  body();
}
inline void nothing(void*) {}

template <class Body>
cudaError_t onDevice(int threads, Body body) {
  apply<<<1, threads>>>(body);
  return cudaDeviceSynchronize();
}

template <class T, class Make, class... Arguments>
T made(Make make, Arguments... arguments) {
  T result{};
  make(&result, arguments...);
  return result;
}

inline char* deviceBytes(size_t size = kBytes) {
  char* bytes = nullptr;
  cudaMalloc(&bytes, size);
  cudaMemset(bytes, 0, size);
  cudaDeviceSynchronize();
  return bytes;
}

inline char* sharedBytes(bool isManaged) {
  char* bytes = nullptr;
  isManaged ? cudaMallocManaged(&bytes, kBytes) : cudaMallocHost(&bytes, kBytes);
  return static_cast<char*>(std::memset(bytes, 0, kBytes));
}

inline cudaArray_t newArray(cudaChannelFormatDesc format, unsigned flags = 0) {
  return made<cudaArray_t>(cudaMalloc3DArray, &format, cudaExtent{16, 16, 0}, flags);
}

inline cudaGraph_t newGraph() { return made<cudaGraph_t>(cudaGraphCreate, 0); }
inline cudaGraphNode_t emptyNode(cudaGraph_t graph) {
  return made<cudaGraphNode_t>(cudaGraphAddEmptyNode, graph, nullptr, 0);
}
inline cudaGraphNode_t firstNode(cudaGraph_t graph) {
  cudaGraphNode_t node = nullptr;
  size_t count = 1;
  cudaGraphGetRootNodes(graph, &node, &count);
  return node;
}
inline cudaGraphExec_t instance(cudaGraph_t graph, unsigned long long flags = 0) {
  return made<cudaGraphExec_t>(cudaGraphInstantiateWithFlags, graph, flags);
}
inline cudaGraph_t captured(cudaStream_t stream, const std::function<void()>& body) {
  cudaGraph_t graph = nullptr;
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  body();
  cudaStreamEndCapture(stream, &graph);
  return graph;
}

// What a call returns while the stream captures, and then what the end of the capture does.
inline std::string duringCapture(cudaStream_t stream, const std::function<Answer()>& call,
                                 cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal) {
  cudaStreamBeginCapture(stream, mode);
  const Answer answer = call();
  return answer.text + "/" + Answer(cudaStreamEndCapture(stream, OUT)).text;
}

// Whether a call waits for a kernel in a stream that has nothing to do with it.
inline const char* waits(const std::function<void()>& call) {
  static auto* flags = reinterpret_cast<volatile int*>(sharedBytes(false));
  static const auto aside = made<cudaStream_t>(cudaStreamCreateWithFlags, cudaStreamNonBlocking);
  cudaDeviceSynchronize();
  flags[0] = flags[1] = 0;
  linger<<<1, 1, 0, aside>>>(flags);
  call();
  flags[0] = 1;
  cudaDeviceSynchronize();
  return flags[1] != 0 ? "waits" : "returns";
}

// Calls it with a zero or a null pointer for every argument.
template <class Result, class... Parameters>
Result zeros(Result (*function)(Parameters...)) {
  return function(Parameters{}...);
}

// The same for a function that C++ has overloaded.
template <class Result>
Result zeros(const char* name) {
  return reinterpret_cast<Result (*)(...)>(dlsym(RTLD_DEFAULT, name))(0L, 0L, 0L, 0L, 0L, 0L, 0L, 0L, 0L, 0L);
}

inline CUresult loadPtx(CUmodule* module, const std::string& rest, const char* head = ".version 8.7 .target sm_90a") {
  return cuModuleLoadData(module, (head + ("\n.address_size 64\n" + rest + "\n")).c_str());
}

inline CUfunction kernelOf(const std::string& signature = "()") {
  CUmodule module = nullptr;
  loadPtx(&module, ".visible .entry k" + signature + " { ret; }");
  return made<CUfunction>(cuModuleGetFunction, module, "k");
}

inline CUresult launch(CUfunction kernel, dim3 block = 1, CUstream stream = nullptr, dim3 grid = 1) {
  return cuLaunchKernel(kernel, grid.x, grid.y, grid.z, block.x, block.y, block.z, 0, stream, nullptr, nullptr);
}

inline CUcontext newContext() {
  CUcontext context = nullptr;
  cuCtxCreate(&context, nullptr, 0, 0);
  return context;
}

struct Shape {
  unsigned blocks;
  unsigned threads;
  unsigned cluster = 1;
  unsigned registers = 0;
};

// g is zeroed global memory and s zeroed shared memory, of which a is the thread's own 16 bytes, t its index, and w its
// warp's. The numbered registers hold 0. The answer is the status, or else the first word at g.
inline Answer runPtx(const std::string& text, Shape shape) {
  std::string kernel = ".const .b32 c[4]; .global .b32 v[4];\n.visible .entry k(.param .u64 P) .reqnctapercluster " +
                       std::to_string(shape.cluster) +
                       (shape.registers != 0 ? " .maxntid 256 .maxnreg " + std::to_string(shape.registers) : "") + R"( {
    .shared .align 1024 .b8 s[4096]; .shared .align 8 .b64 bar, other; .local .align 8 .b8 l[32];
    .reg .b16 h<8>; .reg .b32 r<8>, t, w, a, rank; .reg .f32 f<8>; .reg .b64 d<8>, g; .reg .pred p, q, first, low, lead;
    ld.param.u64 g, [P]; mov.u32 t, %tid.x; shr.u32 w, t, 5; mov.u32 rank, %cluster_ctarank; setp.ne.u32 p, t, t;
    setp.ne.u32 q, t, t; setp.eq.u32 first, t, 0; setp.eq.u32 low, w, 0; setp.eq.u32 lead, rank, 0;
    mov.u32 a, s; mad.lo.u32 a, t, 16, a; st.shared.v4.b32 [a], {0, 0, 0, 0}; fence.proxy.async; bar.sync 0;
  )";
  for (const char digit : std::string("01234567")) {
    for (const char* stem : {"mov.b16 h", "mov.b32 r", "mov.b32 f", "mov.b64 d"})
      kernel += stem + std::string(1, digit) + ", 0; ";
  }
  char* global = deviceBytes();
  void* arguments[] = {&global};
  CUmodule module = nullptr;
  CUresult result = loadPtx(&module, kernel + "\n" + text + "\nret; }");
  if (result == CUDA_SUCCESS)
    result = cuLaunchKernel(made<CUfunction>(cuModuleGetFunction, module, "k"), shape.blocks, 1, 1, shape.threads, 1, 1,
                            0, nullptr, arguments, nullptr);
  if (result == CUDA_SUCCESS) result = cuCtxSynchronize();
  if (result != CUDA_SUCCESS) return result;
  return made<unsigned>(cudaMemcpy, global, 4, D2H);
}

inline nvrtcProgram newProgram(const char* source = "__global__ void k() {}") {
  return made<nvrtcProgram>(nvrtcCreateProgram, source, "k.cu", 0, nullptr, nullptr);
}
inline nvrtcResult compile(const char* source, std::vector<const char*> options = {}) {
  return nvrtcCompileProgram(newProgram(source), static_cast<int>(options.size()), options.data());
}

inline cublasHandle_t blas() {
  static const auto handle = made<cublasHandle_t>(cublasCreate);
  return handle;
}
inline cublasLtHandle_t lt() {
  static const auto handle = made<cublasLtHandle_t>(cublasLtCreate);
  return handle;
}
inline curandGenerator_t generator(curandRngType_t type = CURAND_RNG_PSEUDO_DEFAULT) {
  return made<curandGenerator_t>(curandCreateGenerator, type);
}

// An argument that any routine of cuBLAS takes: a size, a first enumerator, or the middle of managed memory. A number
// after a pointer is a pitch or a step.
template <class T>
T usualArgument(bool followsPointer = false) {
  constexpr size_t kRoom = 1 << 15;
  if constexpr (std::is_same_v<T, cublasHandle_t>) {
    return blas();
  } else if constexpr (std::is_same_v<T, cublasComputeType_t>) {
    return CUBLAS_COMPUTE_32F;
  } else if constexpr (std::is_pointer_v<T>) {
    char* room = nullptr;
    cudaMallocManaged(&room, kRoom);
    auto** middle = reinterpret_cast<void**>(static_cast<char*>(std::memset(room, 0x3c, kRoom)) + kRoom / 2);
    for (int i = 0; i < 9 && std::is_pointer_v<std::remove_pointer_t<T>>; ++i) middle[i] = usualArgument<char*>();
    if (std::is_same_v<T, const int*>) std::fill_n(reinterpret_cast<int*>(middle), 64, 1);
    return reinterpret_cast<T>(middle);
  } else {
    return std::is_same_v<T, long long> ? T(64) : std::is_integral_v<T> ? T(followsPointer ? 9 : 4) : T(0);
  }
}

// Calls a routine of cuBLAS as it is, and then with one argument changed at a time: each size to `lowest`, 0 and 3, and
// each enumerator to a bad one. Each status is one digit.
template <class... Parameters>
std::string eachArgument(cublasStatus_t (*routine)(Parameters...), int lowest = -1) {
  bool followsPointer = false;
  std::tuple<Parameters...> arguments{usualArgument<Parameters>(
      std::exchange(followsPointer, std::is_pointer_v<Parameters> && !std::is_same_v<Parameters, cublasHandle_t>))...};
  std::string digits;
  const auto vary = [&](auto& argument) {
    using T = std::decay_t<decltype(argument)>;
    const auto call = [&](T value) {
      const T usual = std::exchange(argument, value);
      digits += "0123456789abcdefg"[std::apply(routine, arguments)];
      cudaDeviceSynchronize();
      argument = usual;
    };
    if constexpr (std::is_same_v<T, cublasHandle_t>) {
      call(argument);
    } else if constexpr (std::is_enum_v<T> && !std::is_same_v<T, cublasGemmAlgo_t>) {
      digits += ',', call(BAD);
    } else if constexpr (std::is_same_v<T, int> || std::is_same_v<T, int64_t>) {
      digits += ',', call(lowest), call(0), call(3);
    }
  };
  // The library complains on the standard output.
  const int output = dup(STDOUT_FILENO);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  std::apply([&](auto&... each) { (vary(each), ...); }, arguments);
  std::fflush(stdout);
  dup2(output, STDOUT_FILENO);
  close(output);
  return digits;
}

// D = A * B + C by cuBLASLt, all of 32 by 32.
struct Product {
  explicit Product(cudaDataType in = CUDA_R_32F, cudaDataType out = CUDA_R_32F,
                   cublasComputeType_t compute = CUBLAS_COMPUTE_32F, cudaDataType scale = CUDA_R_32F)
      : described(made<cublasLtMatmulDesc_t>(cublasLtMatmulDescCreate, compute, scale)),
        ofA(layout(in)),
        ofB(layout(in)),
        ofC(layout(out)),
        ofD(layout(out)) {
    choose(CUBLASLT_MATMUL_DESC_TRANSA, CUBLAS_OP_T);
  }

  static cublasLtMatrixLayout_t layout(cudaDataType type, int rows = 32, int columns = 32, int pitch = 32) {
    return made<cublasLtMatrixLayout_t>(cublasLtMatrixLayoutCreate, type, rows, columns, pitch);
  }
  template <class T>
  cublasStatus_t choose(cublasLtMatmulDescAttributes_t attribute, T value) const {
    return cublasLtMatmulDescSetAttribute(described, attribute, &value, sizeof value);
  }
  template <class T>
  static cublasStatus_t choose(cublasLtMatrixLayout_t own, cublasLtMatrixLayoutAttribute_t attribute, T value) {
    return cublasLtMatrixLayoutSetAttribute(own, attribute, &value, sizeof value);
  }
  cublasStatus_t heuristic(int wanted = 1) const {
    const auto preference = made<cublasLtMatmulPreference_t>(cublasLtMatmulPreferenceCreate);
    cublasLtMatmulPreferenceSetAttribute(preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, &size, sizeof size);
    return cublasLtMatmulAlgoGetHeuristic(lt(), described, ofA, ofB, ofC, ofD, preference, wanted, OUT, OUT);
  }
  cublasStatus_t run(cudaStream_t stream = nullptr) const {
    return cublasLtMatmul(lt(), described, scalar.data(), a, ofA, b, ofB, scalar.data(), c, ofC, d, ofD, nullptr,
                          workspace, size, stream);
  }

  cublasLtMatmulDesc_t described;
  cublasLtMatrixLayout_t ofA, ofB, ofC, ofD;
  size_t size = 32 << 20;
  char *a = deviceBytes(), *b = deviceBytes(), *c = deviceBytes(), *d = deviceBytes(), *workspace = deviceBytes(size);
  alignas(16) std::array<float, 4> scalar{1};
};

// Two streams that do not block, two events, two buffers on the device, pageable, pinned and managed memory, a graph.
#define FIXTURE                                                                                                        \
  cudaStream_t s = made<cudaStream_t>(cudaStreamCreateWithFlags, cudaStreamNonBlocking),                               \
               s2 = made<cudaStream_t>(cudaStreamCreateWithFlags, cudaStreamNonBlocking);                              \
  cudaEvent_t e = made<cudaEvent_t>(cudaEventCreateWithFlags, 0), e2 = made<cudaEvent_t>(cudaEventCreateWithFlags, 0); \
  char *d = deviceBytes(), *d2 = deviceBytes(), *h = static_cast<char*>(std::calloc(1, 1 << 20)),                      \
       *pin = sharedBytes(false), *man = sharedBytes(true);                                                            \
  cudaGraph_t g = newGraph();                                                                                          \
  cudaChannelFormatDesc f = cudaCreateChannelDesc<float>();                                                            \
  float *x = reinterpret_cast<float*>(d), *y = reinterpret_cast<float*>(d2), one = 1;                                  \
  void* p = nullptr;                                                                                                   \
  int n = 0;
