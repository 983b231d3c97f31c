"""Wide code has ways of its own to convert and to compute. Each must give the scalar engine's bits."""
import unittest

from harness import Case

# A thread's float has its own high half, and a low one about a point at which a half or a bfloat16 is rounded.
NUMBERS = """\
    #include <cuda_bf16.h>
    #include <cuda_fp16.h>
    #include <cstdio>
    constexpr int kResults = 23, kThreads = 1 << 16;
    __device__ unsigned bitsOf(float x) { return __float_as_uint(x); }
    __device__ unsigned bitsOf(__half x) { return __half_as_ushort(x); }
    __device__ unsigned bitsOf(__nv_bfloat16 x) { return __bfloat16_as_ushort(x); }
    __global__ void numbers(unsigned* out, unsigned low) {
      const unsigned t = blockIdx.x * 256 + threadIdx.x, noise = (t + 1) * 2654435761U + low * 40503;
      const float x = __uint_as_float(t << 16 | low);
      const double beside = (isnan(x) ? 1 : x) * (1 + (int(noise >> 20) % 3 - 1) * 0x1p-40);
      // The second factor has few bits, so that products are often halfway, and the third then tips them.
      const __half h = __ushort_as_half(t), g = __ushort_as_half(noise >> 16 & 0xfe00), f = __ushort_as_half(noise);
      const __nv_bfloat16 b = __ushort_as_bfloat16(t), c = __ushort_as_bfloat16(noise >> 16 & 0xffc0),
                          d = __ushort_as_bfloat16(noise);
      float sums[2] = {0, 1};
      for (int k = 0; k < low % 3 + t % 2; ++k)
        for (int i = 0; i < 2; ++i) sums[i] += x * (k - i);
      const unsigned results[kResults] = {
          bitsOf(__half2float(h)), bitsOf(__float2half(x)), bitsOf(__float2half_rn(x)), bitsOf(__float2half_rz(x)),
          bitsOf(__double2half(beside)), bitsOf(__hadd(h, f)), bitsOf(__hmul(h, f)), bitsOf(__hfma(h, g, f)),
          bitsOf(__float2bfloat16(x)), bitsOf(__float2bfloat16_rn(x)), bitsOf(__double2bfloat16(beside)),
          bitsOf(__hadd(b, d)), bitsOf(__hmul(b, d)), bitsOf(__hfma(b, c, d)), bitsOf(__bfloat162float(b)),
          bitsOf(rsqrtf(x)), bitsOf(expf(x)), bitsOf(logf(x)), bitsOf(tanhf(x)), bitsOf(sinf(x)), bitsOf(cosf(x)),
          bitsOf(sums[0]), bitsOf(-sums[1])};
      for (int i = 0; i < kResults; ++i) out[i * kThreads + t] = results[i];
    }
    int main() {
      unsigned* out;
      cudaMallocManaged(&out, 4 * kResults * kThreads);
      for (const unsigned low : {0, 1, 0xfff, 0x1000, 0x1001, 0x3000, 0x4000, 0x7fff, 0x8000, 0x8001, 0xf000, 0xfffe}) {
        numbers<<<kThreads / 256, 256>>>(out, low);
        cudaDeviceSynchronize();
        for (int i = 0; i < kResults; ++i) {
          unsigned long long digest = 0;
          for (int t = 0; t < kThreads; ++t) digest = digest * 1000003 + out[i * kThreads + t];
          printf("low %x, result %d: %llx\\n", low, i, digest);
        }
      }
    }
    """
# For each of the first results, the sum of its digests on an H100. The functions differ from a GPU's in the last bits.
ON_A_GPU = [0x58cef4ef9f8b3a08, 0x3fa77dc963e54f56, 0x3fa77dc963e54f56, 0x62abb0d9181da2d6, 0x46457d2c9697026e,
            0xf35ec21b1b6f5256, 0xca98325e4e728bbc, 0x3fc8b8348d7cc8cf, 0x7f40bb27c5ffeb56, 0x7f40bb27c5ffeb56,
            0x3d6262cd66d35605, 0x4afedf96714862c0, 0x728d9ae6198331a6, 0x23ca831dc7a2ecff]


class Numbers(Case):
    def test_conversions_and_functions_give_the_same_bits_everywhere(self):
        program = self.build(NUMBERS)
        expected = self.heddle("run", "--engine", "scalar", program).stdout.splitlines()
        for level in ("x86-64", "x86-64-v3", "x86-64-v4"):
            report = self.report("run", "--show-engines", program, status=0, HEDDLE_PROCESSOR=level)
            self.assertEqual(self.last.stdout.splitlines(), expected, level)
            self.assertEqual([notice.split(" ran ")[1] for notice in report["notices"]], ["wide."])
        digests = [int(line.split()[-1], 16) for line in expected]
        self.assertEqual([sum(digests[result::23]) % 2 ** 64 for result in range(len(ON_A_GPU))], ON_A_GPU)


if __name__ == "__main__":
    unittest.main()
