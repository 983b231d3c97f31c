// A digest of the DPX functions on mixed bits, and nvcc's atomic builtins.
#include "case.h"

#define SIGNED(op, form) MIX(__vi##op##_##form##_relu(a, b)), MIX(__vi##op##3_##form##_relu(a, b, c)), MIX(__viadd##op##_##form##_relu(a, b, c))
#define EITHER(op, s)                                                                                                      \
  MIX(__vi##op##3_##s##32(a, b, c)), MIX(__vi##op##3_##s##16x2(a, b, c)), MIX(__viadd##op##_##s##32(a, b, c)),             \
      MIX(__viadd##op##_##s##16x2(a, b, c)), MIX(__vib##op##_##s##32(a, b, &p)), MIX(p), MIX(__vib##op##_##s##16x2(a, b, &p, &q)), \
      MIX(p * 2 + q)
#define MIX(value) sum = (sum ^ sum >> 15) * 0x9e3779b1u + (value)

__global__ void digest(unsigned* out) {
  unsigned sum = 1;
  for (int i = 0; i < 500; ++i) {
    const unsigned a = sum * 3, b = i % 5 == 0 ? a : a * a + i, c = b * 0x85ebca6b;
    bool p, q;
    EITHER(max, s), EITHER(min, s), EITHER(max, u), EITHER(min, u);
    SIGNED(max, s32), SIGNED(min, s32), SIGNED(max, s16x2), SIGNED(min, s16x2);
  }
  *out = sum;
}

__global__ void pass(int* words, float* real) {
  if (blockIdx.x == 0) {
    words[1] = 7;
    __nv_atomic_store_n(words, 1, __NV_ATOMIC_RELEASE, __NV_THREAD_SCOPE_DEVICE);
  } else if (__nv_atomic_load_n(words, __NV_ATOMIC_ACQUIRE, __NV_THREAD_SCOPE_DEVICE) != 0 && words[1] != 7) {
    __trap();
  }
  __nv_atomic_fetch_sub(words + 2, 3, __NV_ATOMIC_RELAXED);
  __nv_atomic_min(words + 3, -int(blockIdx.x), __NV_ATOMIC_RELAXED);
  __nv_atomic_add(real, 0.25f, __NV_ATOMIC_RELAXED);
  int expected = 0;
  if (!__nv_atomic_compare_exchange_n(words + 4, &expected, 9, false, __NV_ATOMIC_ACQ_REL, __NV_ATOMIC_ACQUIRE)) words[5] = expected;
}

int main() {
  unsigned* sum = filled<unsigned>(1);
  int* words = filled(6);
  float* real = filled<float>(1);
  digest<<<1, 1>>>(sum);
  pass<<<2, 1>>>(words, real);
  show("dpx", sum, 1), show("words", words, 6), show("real", real, 1);
}
