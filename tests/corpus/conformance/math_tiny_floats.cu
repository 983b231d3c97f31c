// Every half goes into each format of 8 bits and less, and every value of each comes back. A line is a digest.
#include <cuda_fp4.h>

#include "case.h"

template <class Convert>
__global__ void digest(const char* label, int count, Convert convert) {
  unsigned sum = 0;
  for (int i = 0; i < count; ++i) sum = (sum ^ sum >> 15) * 0x9e3779b1u + convert(i);
  printf("%s %08x\n", label, sum);
}

__device__ float spread(int i) { return __ushort_as_half(i); }
__device__ float wide(int i) { return __uint_as_float(i * 65537u); }

template <class T>
__device__ unsigned back(int bits) {
  T value;
  value.__x = bits;
  return (isnan(float(value)) ? 1 : __float_as_uint(float(value))) + short(value) * 3 + (unsigned char)(value);
}

#define ROW(count, ...) digest<<<1, 1>>>(upload(std::vector<char>(#__VA_ARGS__, #__VA_ARGS__ + sizeof #__VA_ARGS__)), count, [] __device__(int i) { return __VA_ARGS__; })

int main() {
  ROW(65536, __nv_fp8_e4m3(spread(i)).__x);
  ROW(65536, __nv_fp8_e5m2(wide(i)).__x);
  ROW(65536, __nv_fp8_e8m0(wide(i)).__x);
  ROW(65536, __nv_cvt_float_to_e8m0(wide(i), __NV_NOSAT, cudaRoundZero));
  ROW(65536, __nv_cvt_float_to_fp8(spread(i), __NV_NOSAT, __NV_E4M3));
  ROW(65536, __nv_cvt_float_to_fp8(wide(i), __NV_NOSAT, __NV_E5M2));
  ROW(65536, __nv_fp6_e2m3(spread(i)).__x);
  ROW(65536, __nv_cvt_float_to_fp6(spread(i), __NV_E3M2, cudaRoundZero));
  ROW(65536, __nv_fp4x2_e2m1(make_float2(spread(i), wide(i))).__x);
  ROW(65536, __nv_fp8x4_e4m3(make_float4(spread(i), 1, wide(i), -2)).__x);
  ROW(256, back<__nv_fp8_e4m3>(i));
  ROW(256, back<__nv_fp8_e5m2>(i));
  ROW(256, back<__nv_fp8_e8m0>(i));
  ROW(64, back<__nv_fp6_e3m2>(i));
  ROW(16, back<__nv_fp4_e2m1>(i));
  ROW(65536, (signed char)(__ushort_as_half(i)) + (unsigned short)(__ushort_as_half(i)) * 3);
  ROW(65536, int(__ushort_as_bfloat16(i)) + (unsigned char)(__ushort_as_bfloat16(i)));
  cudaDeviceSynchronize();
}
