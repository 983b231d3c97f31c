// Mistakes of the host's. `host_side NAME 1` makes one, and `host_side NAME 0` runs the same code without it.
#include <cublas_v2.h>
#include <cuda.h>
#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <map>
#include <string>
#include <vector>

namespace {

struct Bits {
  unsigned low : 3, high : 5;
};
struct Options {
  int* out;
  const int* bias;
  int count;
  bool hasBias;
};

__global__ void fill(int* out, int count) {
  if (static_cast<int>(threadIdx.x) < count) out[threadIdx.x] = 1;
}
__global__ void bump(int* words) { words[threadIdx.x] += 1; }
__global__ void configured(Options options) {
  for (int i = 0; i < options.count; ++i) options.out[i] = options.hasBias ? options.bias[i] : 0;
}

int table[16];
volatile int sink;

int* device(int written = 64) {
  int* words = nullptr;
  cudaMalloc(&words, 256);
  fill<<<1, 64>>>(words, written);
  return words;
}
[[gnu::noinline]] void download(void* to, const int* from, size_t size) {
  cudaMemcpy(to, from, size, cudaMemcpyDefault);
}
// These loops also have a form with no guards, for the host's own memory.
[[gnu::noinline]] int sumOf(const int* words, int count) {
  int sum = 0;
  for (int i = 0; i < count; ++i) sum += words[i] > 5 ? 1 : words[i];
  return sum;
}
[[gnu::noinline]] int* numbered(int* words, int count) {
  for (int i = 0; i < count; ++i) words[i] = i;
  return words;
}
template <class T = int>
T* managed() {
  T* words = nullptr;
  cudaMallocManaged(&words, 256);
  return words;
}

// Pinned memory with a string in it, to which a copy is still to write if `isPending`.
char* copiedTo(bool isPending) {
  char* text = nullptr;
  cudaMallocHost(&text, 256);
  std::memset(text, 0, 256);
  cudaMemcpyAsync(text, device(), 256, cudaMemcpyDefault);
  if (!isPending) cudaDeviceSynchronize();
  return text;
}

[[gnu::noinline]] cudaGraphExec_t graphThatUploads(const int* from) {
  int* to = device();
  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t ready = nullptr;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  cudaMemcpyAsync(to, from, 64, cudaMemcpyDefault, stream);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiate(&ready, graph);
  return ready;
}
[[gnu::noinline]] cudaGraphExec_t graphOfLocal() {
  const int own[16]{sink};
  return graphThatUploads(own);
}
void runGraph(cudaGraphExec_t graph) {
  cudaGraphLaunch(graph, nullptr);
  cudaDeviceSynchronize();
}
[[gnu::noinline]] void throwsPastAnArray() {
  int small[4];
  download(small, device(), sizeof small);
  throw sink + small[0];
}

CUdeviceptr mapped(CUmemAccess_flags access) {
  constexpr size_t kSize = 2 << 20;
  const CUmemAllocationProp properties{CU_MEM_ALLOCATION_TYPE_PINNED, {}, {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
  const CUmemAccessDesc wanted{properties.location, access};
  CUmemGenericAllocationHandle handle{};
  CUdeviceptr address{};
  cudaFree(nullptr);
  cuMemCreate(&handle, kSize, &properties, 0);
  cuMemAddressReserve(&address, kSize, 0, 0, 0);
  cuMemMap(address, kSize, 0, handle, 0);
  cuMemSetAccess(address, kSize, &wanted, 1);
  return address;
}

#define CASE(name, ...) {#name, [](int wrong) { __VA_ARGS__; }}
// clang-format off
const std::map<std::string, void (*)(int)> kCases{
    CASE(past_vector, std::vector<int> own(5); download(own.data() + 1, device(), 16 + wrong)),
    CASE(past_large_block, auto* own = new char[1 << 20]; download(own + (1 << 20) - 8, device(), 8 + wrong); delete[] own),
    CASE(past_reallocated, void* own = std::realloc(std::malloc(256), 32); download(own, device(), 32 + wrong); std::free(own)),
    CASE(past_array, int own[16]; download(own, device(), 64 + wrong)),
    CASE(past_std_array, std::array<int, 16> own{}; download(&own[8], device(), 32 + wrong)),
    CASE(past_scalar, int own = 0; cudaMemcpy(&own, device(), 4 + 4 * wrong, cudaMemcpyDefault)),
    CASE(past_global, download(table, device(), 64 + wrong)),
    CASE(past_rows, int own[4][4]{}; cudaMemcpy2D(device(), 32, own, 16, 16, 4 + wrong, cudaMemcpyDefault)),
    CASE(past_after_exception, try { throwsPastAnArray(); } catch (int) { int own[64]; download(own + wrong, device(), 256); }),
    CASE(gone_at_call, int* from = device(); std::vector<int> own(500); int* old = own.data(); if (wrong) own = std::vector<int>(); download(old, from, 64)),
    CASE(gone_block, std::vector<int> own(500); auto graph = graphThatUploads(own.data()); if (wrong) own = std::vector<int>(); runGraph(graph)),
    CASE(gone_local, const int own[16]{}; runGraph(wrong ? graphOfLocal() : graphThatUploads(own))),

    CASE(race_memcmp, sink = std::memcmp(copiedTo(wrong), table, 64)),
    CASE(race_strlen, sink = static_cast<int>(std::strlen(copiedTo(wrong)))),
    CASE(race_printf, std::printf("%d %s|", 1, copiedTo(wrong))),
    CASE(race_snprintf, std::snprintf(copiedTo(wrong), 100, "%d", sink)),
    CASE(race_fwrite, std::fwrite(copiedTo(wrong), 4, 8, std::fopen("/dev/null", "w"))),
    CASE(race_read, sink = static_cast<int>(read(open("/dev/zero", O_RDONLY), copiedTo(wrong), 8))),
    CASE(race_registered, int own = 0; cudaHostRegister(&own, 4, 0); fill<<<1, 1>>>(&own, 1); if (!wrong) cudaDeviceSynchronize(); sink = own; cudaHostUnregister(&own)),
    CASE(race_loop, sink = sumOf(table, 16) + sumOf(reinterpret_cast<int*>(copiedTo(wrong)), 64)),
    CASE(race_loop_over_registered, static int own[64]; cudaHostRegister(own, 256, 0); fill<<<1, 64>>>(own, 64); if (!wrong) cudaDeviceSynchronize(); sink = sumOf(own, 64)),
    CASE(race_loop_after_idle_loop, int* own = numbered(managed(), 64); sink = sumOf(own, 64); bump<<<1, 64>>>(own); if (!wrong) cudaDeviceSynchronize(); sink = sumOf(own, 64)),
    CASE(past_loop, sink = sumOf(numbered(managed(), 64 + wrong), 64)),
    CASE(gone_loop, int* own = numbered(managed(), 64); sink = sumOf(own, 64); if (wrong) cudaFree(own); sink = sumOf(own, 64)),
    CASE(unset_loop, int own[64]; download(own, device(64 - wrong), 256); sink = sumOf(own, 64)),
    CASE(unset_after_loop, int* own = numbered(managed(), 64 - wrong); bump<<<1, 64>>>(own); cudaDeviceSynchronize(); sink = sumOf(own, 64)),
    CASE(race_stream, std::ifstream("/dev/zero").read(copiedTo(wrong), 8)),

    CASE(unset_sum, std::vector<int> own(64); download(own.data(), device(64 - wrong), 256); int sum = 0; for (const int one : own) sum += one; sink = sum),
    CASE(unset_copy, std::vector<int> own(64); download(own.data(), device(60), 256); const std::vector<int> copy = own; std::printf("%d\n", copy[59 + wrong])),
    CASE(unset_flag, bool own = false; cudaMemcpy(&own, device(1 - wrong), 1, cudaMemcpyDefault); if (own) std::puts("set")),
    CASE(unset_guarded, int own[64]; download(own, device(60), 256); int sum = 0; for (int i = 0; i < 64; ++i) sum += i < 60 + wrong ? own[i] : 0; sink = sum),
    CASE(unset_written_out, int own[64]; download(own, device(64 - wrong), 256); std::fwrite(own, 4, 64, std::fopen("/dev/null", "w"))),
    CASE(unset_overwritten, int own[64]; download(own, device(0), 256); std::fread(own, 4, 64 - wrong, std::fopen("/dev/zero", "r")); std::printf("%d\n", own[63])),
    CASE(unset_round_trip, int own[64]; int* back = device(); download(own, device(60), 256); cudaMemcpy(back, own, 256, cudaMemcpyDefault); bump<<<1, 60 + wrong>>>(back)),
    CASE(unset_managed, int* own = managed(); fill<<<1, 64>>>(own, 64 - wrong); cudaDeviceSynchronize(); std::printf("%d\n", own[63])),
    CASE(unset_bit_fields, auto* own = managed<Bits>(); own[0].low = 1; std::printf("%d\n", own[wrong].low + 1)),
    CASE(unset_pinned, int* own = nullptr; int* to = device(); cudaMallocHost(&own, 256); std::memset(own, 0, 256 - 4 * wrong); cudaMemcpy(to, own, 256, cudaMemcpyDefault); bump<<<1, 64>>>(to)),
    // Heddle does not see this function write.
    CASE(unset_but_for_unseen_writes, int* own = managed(); void* (*volatile clear)(void*, int, size_t) = std::memset; clear(own, 0, 256 - 4 * wrong); bump<<<1, 64>>>(own)),
    CASE(unset_parameter, int count; if (!wrong) count = 4; int* out = device(); fill<<<1, 4>>>(out, count)),
    CASE(unset_element, int counts[2]; counts[0] = 4; int* out = device(); fill<<<1, 4>>>(out, counts[wrong])),
    CASE(unset_in_large_allocation, int* own = nullptr; cudaMallocManaged(&own, 3L << 30); own += 1 << 29; fill<<<1, 64>>>(own, 64 - wrong); bump<<<1, 64>>>(own); cudaDeviceSynchronize(); cudaFree(own - (1 << 29))),
    CASE(unset_field, Options own; own.out = device(); own.count = 4; own.hasBias = wrong != 0; configured<<<1, 1>>>(own)),

    CASE(dropped_status, cudaMemset2D(device(), 16, 0, 16 + wrong, 2)),
    CASE(dropped_into_variable, [[maybe_unused]] const cudaError_t status = cudaSetDevice(wrong)),
    CASE(dropped_by_template, cudaFuncSetAttribute(fill, cudaFuncAttributeMaxDynamicSharedMemorySize, wrong << 20)),
    CASE(dropped_unless_last_error, cudaSetDevice(7); if (!wrong) sink = cudaGetLastError()),
    CASE(dropped_unless_kept, wrong ? void(cudaSetDevice(7)) : void(sink = cudaSetDevice(7))),
    CASE(dropped_by_driver, cudaFree(nullptr); CUdeviceptr own{}; cuMemAlloc(&own, 1 - wrong); sink = cudaGetLastError()),
    CASE(dropped_by_blas, cublasHandle_t own{}; cublasCreate(&own); const float one = 1; const auto* in = reinterpret_cast<float*>(device());
         cublasSgemm(own, CUBLAS_OP_N, CUBLAS_OP_N, 4, 4, 4, &one, in, 4 - wrong, in, 4, &one, reinterpret_cast<float*>(device()), 4)),

    CASE(readonly_mapping, fill<<<1, 1>>>(reinterpret_cast<int*>(mapped(wrong ? CU_MEM_ACCESS_FLAGS_PROT_READ : CU_MEM_ACCESS_FLAGS_PROT_READWRITE)), 1)),
    CASE(readonly_for_copies, sink = cuMemsetD8(mapped(wrong ? CU_MEM_ACCESS_FLAGS_PROT_READ : CU_MEM_ACCESS_FLAGS_PROT_READWRITE), 0, 4))};
// clang-format on

}  // namespace

int main(int count, char** arguments) {
  for (const auto& [name, run] : kCases) {
    if (count == 1) std::puts(name.c_str());
    if (count == 3 && name == arguments[1]) run(arguments[2][0] - '0');
  }
}
