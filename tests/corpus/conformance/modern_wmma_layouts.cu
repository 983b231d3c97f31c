// Every shape and type of fragment: its product, and which lane holds which element.
#include <cuda_bf16.h>
#include <mma.h>

#include "case.h"

using namespace nvcuda::wmma;

template <class Fragment>
__device__ void digest(const Fragment& part, unsigned* out) {
  for (int i = 0; i < part.num_elements; ++i) atomicAdd(out, int(float(part.x[i])) * ((threadIdx.x * 16 + i) * 2654435761u + 1));
}

template <int M, int N, int K, class T, class Sum, class Stored, class A, class B>
__global__ void multiply(unsigned* out) {
  __shared__ __align__(128) Stored in[32 * 32];
  __shared__ __align__(128) Sum sums[32 * 32];
  for (unsigned i = threadIdx.x; i < 32 * 32; i += 32) sums[i] = float(i % 5), in[i] = float(i * 2654435761u >> 29);
  __syncwarp();
  fragment<matrix_a, M, N, K, T, A> a;
  fragment<matrix_b, M, N, K, T, B> b;
  fragment<accumulator, M, N, K, Sum> c;
  load_matrix_sync(a, in, 32);
  load_matrix_sync(b, in, 32);
  load_matrix_sync(c, sums, 32, mem_row_major);
  mma_sync(c, a, b, c);
  digest(a, out), digest(b, out + 1), digest(c, out + 2);
  __syncwarp();
  store_matrix_sync(sums, c, 32, mem_col_major);
  __syncwarp();
  for (unsigned i = threadIdx.x; i < 32 * 32; i += 32) atomicAdd(out + 3, int(float(sums[i])) * (i + 1));
}

template <int M, int N, int K, class T, class Sum, class Stored = T>
void both(const char* name) {
  unsigned* out = filled<unsigned>(8);
  multiply<M, N, K, T, Sum, Stored, row_major, col_major><<<1, 32>>>(out);
  multiply<M, N, K, T, Sum, Stored, col_major, row_major><<<1, 32>>>(out + 4);
  std::printf("%dx%dx%d ", M, N, K);
  show(name, out, 8);
}

template <int M, int N>
void allTypes() {
  both<M, N, 16, half, half>("half");
  both<M, N, 16, __nv_bfloat16, float>("bfloat16");
  both<M, N, 16, signed char, int>("char");
}

int main() {
  allTypes<16, 16>();
  allTypes<32, 8>();
  allTypes<8, 32>();
  both<16, 16, 8, precision::tf32, float, float>("tf32");
  both<8, 8, 4, double, double>("double");
}
