// The program that the tokens of large runs are for. It must never change.
__device__ unsigned next;

// The order of its tickets shows which engine has run it.
template <int kKind>
__global__ void draw(unsigned* tickets) {
  __shared__ unsigned tile[256];
  const unsigned me = blockIdx.x * 256 + threadIdx.x;
  tile[threadIdx.x] = atomicAdd(&next, 1);
  if (kKind == 1) asm volatile("bar.sync 1, 256;" ::: "memory");
  if (kKind == 2 && me == 9000) tile[0] = 0;
  if (kKind == 3) atomicAdd_block(&tickets[me], 1);
  tickets[me] = tickets[me] * 7 + (atomicAdd(&next, 1) ^ tile[threadIdx.x]);
}

int main() {
  unsigned* tickets;
  cudaMallocManaged((void**)&tickets, 4 << 16);
  void (*kernels[])(unsigned*) = {draw<0>, draw<1>, draw<2>, draw<3>};
  for (auto kernel : kernels) {
    kernel<<<256, 256>>>(tickets);
    cudaDeviceSynchronize();
    unsigned digest = 0;
    for (int i = 0; i < 1 << 16; ++i) digest = digest * 31 + tickets[i];
    printf("%u ", digest);
  }
}
