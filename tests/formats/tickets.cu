// The program that the tokens are for. It must never change.
__device__ int next;
__global__ void draw(int* tickets) { tickets[blockIdx.x * 2 + threadIdx.x] = atomicAdd(&next, 1); }

int main() {
  int* tickets;
  cudaMallocManaged((void**)&tickets, 16);
  draw<<<2, 2>>>(tickets);
  cudaDeviceSynchronize();
  printf("%d %d %d %d\n", tickets[0], tickets[1], tickets[2], tickets[3]);
  return tickets[2] == 0;
}
