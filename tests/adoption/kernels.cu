__global__ void mirror(int* data, bool racy) {
  __shared__ int slots[THREADS];
  slots[threadIdx.x] = threadIdx.x;
  if (!racy) __syncthreads();
  data[threadIdx.x] = slots[THREADS - 1 - threadIdx.x];
}

void launchMirror(int* data, bool racy) { mirror<<<1, THREADS>>>(data, racy); }
