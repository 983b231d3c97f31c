// expect: misaligned
// A row of 33 floats avoids bank conflicts, but only every fourth such row starts on a 16-byte boundary.
#include "case.h"

__global__ void row_heads(float* out) {
  __shared__ __align__(16) float tile[4][BUG(33) FIX(36)];
  for (int i = 0; i < 4; ++i) tile[threadIdx.x][i] = 1;
  const float4 head = reinterpret_cast<float4&>(tile[threadIdx.x][0]);  // <- here
  out[threadIdx.x] = head.x + head.y + head.z + head.w;
}

int main() {
  float* out = filled<float>(4);
  row_heads<<<1, 4>>>(out);
  return verdict(each(out, 4, [](int) { return 4; }));
}
