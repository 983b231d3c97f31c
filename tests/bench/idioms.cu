// One stencil over 16 MiB, written in the ways that take the checker down other paths. Usage: PROGRAM IDIOM
#include <chrono>
#include <string>

enum Extra { Nothing, Shuffle, SyncWarp, Fence, FenceAfterBarrier };

template <class T, Extra Then>
__global__ void stencil(T* out, const T* in, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  int sum = in[max(i - 1, 0)] + in[i] + in[min(i + 1, count - 1)];
  if (Then == Shuffle) sum += __shfl_xor_sync(~0U, sum, 1);
  if (Then == SyncWarp) __syncwarp();
  out[i] = sum;
  if (Then == FenceAfterBarrier) __syncthreads();
  if (Then == Fence || (Then == FenceAfterBarrier && threadIdx.x == 0)) __threadfence();
}

constexpr int kBytes = 16 << 20;

// Returns the number of threads.
template <class T, Extra Then = Nothing>
int launch(void* out, void* in, int bytes = kBytes, cudaStream_t stream = nullptr) {
  const int count = bytes / sizeof(T);
  stencil<T, Then><<<count / 256, 256, 0, stream>>>(static_cast<T*>(out), static_cast<T*>(in), count);
  return count;
}

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const std::string idiom = argv[1];
  char *out = nullptr, *in = nullptr;
  cudaMalloc(&out, kBytes);
  cudaMalloc(&in, kBytes);
  cudaMemset(in, 0, kBytes);
  cudaDeviceSynchronize();
  const auto start = std::chrono::steady_clock::now();
  int threads = 0;
  if (idiom == "words") threads = launch<int>(out, in);
  if (idiom == "volatile") threads = launch<volatile int>(out, in);
  if (idiom == "shorts") threads = launch<short>(out, in);
  if (idiom == "bytes") threads = launch<char>(out, in);
  if (idiom == "shuffle") threads = launch<int, Shuffle>(out, in);
  if (idiom == "syncwarp") threads = launch<int, SyncWarp>(out, in);
  if (idiom == "block-fence") threads = launch<int, FenceAfterBarrier>(out, in);
  if (idiom == "thread-fence") threads = launch<int, Fence>(out, in);
  for (int offset = 0; idiom == "streams" && offset < kBytes; offset += kBytes / 4) {
    cudaStream_t stream = nullptr;
    cudaStreamCreate(&stream);
    cudaMemsetAsync(in + offset, 1, kBytes / 4, stream);
    threads += launch<int>(out + offset, in + offset, kBytes / 4, stream);
  }
  cudaDeviceSynchronize();
  std::printf("%s bytes %d nanoseconds %f\n", argv[1], 2 * kBytes,
              std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count() / threads);
  return threads != 0 ? 0 : 2;
}
