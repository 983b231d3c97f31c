"""A user's bug becomes a finding at its line, and the report is written however the program ends."""
import unittest

from harness import Case, find, kinds, lines

PROGRAM = """\
    #include <unistd.h>
    __device__ int endless(int n) { return endless(n + 1) + 1; }
    __device__ __noinline__ int pick(int* values, int i, int depth) { return depth ? pick(values, i, 0) : values[i]; }
    __device__ int table[4];
    __global__ void k(int mode, int* data, int zero) {
      int local[4] = {}, unset[4];
      if (mode == 0) *(int*)(size_t)(0x123456789ab0 + zero) = 1;
      if (mode == 1) ((void (*)())data)();
      if (mode == 2) *data = endless(zero);
      if (mode == 3) assert(zero == 1);
      if (mode == 4) *data = pick(local, 4, 1);
      if (mode == 5) table[4 + zero] = 1;
      if (mode == 6) { char* p = (char*)malloc(3); p[3 + zero] = 1; }
      if (mode == 7) { int* p = new int; delete p; delete p; }
      if (mode == 8) *data = unset[zero] + 1;
      if (mode == 9) *data = 7 / zero;
      if (mode == 10) *data = __shfl_down_sync(1, zero, 1);
    }
    int main(int, char** argv) {
      int mode = atoi(argv[1]), *data, host[2];
      cudaMalloc(&data, 4);
      k<<<1, 1>>>(mode, data, 0);
      printf("%s", cudaGetErrorName((cudaDeviceSynchronize(), cudaMalloc(&data, 4))));
      if (mode == 11) return *data;
      if (mode == 12) cudaFree(data), cudaFree(data);
      if (mode == 13) cudaMemcpy(host, data, 8, cudaMemcpyDeviceToHost);
      if (mode == 14) return strlen((char*)data);
      if (mode == 15) abort();
      if (mode == 16) _exit(3);
      if (mode == 17) return cudaMalloc(&data, 2 << 20);
    }
    """


class Survival(Case):
    def test_each_bug_is_a_finding_at_its_line(self):
        program = self.build(PROGRAM)
        for mode, (kind, line, error) in enumerate([
            ("invalid-pointer", 7, "cudaErrorIllegalAddress"), ("invalid-pointer", 8, "cudaErrorInvalidPc"),
            ("stack-overflow", 2, "cudaErrorIllegalAddress"), ("assert", 10, "cudaErrorAssert"),
            ("out-of-bounds", 3, None), ("out-of-bounds", 12, None), ("out-of-bounds", 13, None),
            ("use-after-free", 14, None), ("uninitialized-read", 15, None), ("division-by-zero", 16, None),
            ("warp-mask", 17, None), ("invalid-pointer", 24, None), ("use-after-free", 25, None),
            ("out-of-bounds", 26, None), ("invalid-pointer", 27, None),
        ]):
            with self.subTest(mode=mode):
                report = self.report("run", "--strict", program, "--", mode, status=66)
                self.assertEqual(kinds(report) | kinds(report, "warning"), {kind})
                self.assertEqual(lines(find(report, kind)), [line])
                self.assertEqual(self.last.stdout, error or "cudaSuccess")
        for mode, status in [(15, -6), (16, 3), (17, 2)]:
            (self.folder / "report.json").unlink()
            self.assertEqual(self.report("run", "--memory", 1, program, "--", mode, status=status)["findings"], [])

    def test_millions_of_races_give_a_short_report(self):
        report = self.report("run", self.build("""\
            __device__ int total;
            __global__ void k() { total += threadIdx.x; }
            int main() { k<<<4096, 256>>>(); }
            """), status=66)
        self.assertEqual(len(report["findings"]), 1)
        self.assertGreater(report["findings"][0]["count"], 1_000_000)


if __name__ == "__main__":
    unittest.main()
