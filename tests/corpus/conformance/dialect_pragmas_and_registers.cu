// Unrolling that clang would reject, and a special register with one percent sign.
#include "case.h"

#define UNROLLED _Pragma("unroll 0")
#define BARE #pragma unroll

template <int N>
__global__ void count(int* out) {
  int sum = 0;
#pragma unroll 0
  for (int i = 0; i < 3; ++i) sum += i;
#pragma unroll N
  for (int i = 0; i < 3; ++i) sum += i;
#pragma unroll
  sum += 10;
  UNROLLED for (int i = 0; i < 3; ++i) sum += i;
  BARE
  for (int i = 0; i < 1; ++i) sum += i;
  unsigned lane;
  asm("mov.u32 %0, %laneid;" : "=r"(lane));
  out[lane] = sum + lane;
}

int main() {
  int* out = filled(2);
  count<0> << < 1, 2 >> > (out);
  show("sums", out, 2);
}
