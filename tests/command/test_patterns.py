"""Wide code has a short way for each common pattern of a warp's addresses. None may change a value or a verdict."""
import unittest

from large import Large

# Each site has its pattern often enough to learn it, and then a warp departs from it.
PATTERNS = """\
    #include <cstdio>
    template <class T>
    __global__ void gather(unsigned* out, const T* in) {
      const int i = blockIdx.x * 256 + threadIdx.x, eight = i / 8, odd = i == 40005;
      out[i] = in[eight * 3 + odd] + 3U * in[eight * 11 + i % 8 + odd] + 5U * in[eight * 9 + i % 8 / 2 + odd] +
               7U * in[eight * 13 + i % 4 + i % 8 / 4 * 100 + odd] + 11U * in[90000 - eight * 9 + i % 8 + odd];
    }
    template <class T>
    void run() {
      T* in;
      unsigned *out, digest = 0;
      cudaMallocManaged(&in, sizeof(T) << 17), cudaMallocManaged(&out, 4 << 16);
      for (unsigned i = 0; i < 1 << 17; ++i) in[i] = i * 2654435761U >> 7;
      gather<<<256, 256>>>(out, in);
      cudaDeviceSynchronize();
      for (int i = 0; i < 1 << 16; ++i) digest = digest * 31 + out[i];
      printf("%x\\n", digest);
    }
    int main() { run<signed char>(), run<unsigned char>(), run<short>(), run<int>(); }
    """

# Each half of a warp has a row. In one block, a warp writes or reads other rows than its own.
ROWS = """\
    #include <cstdio>
    #include <cstdlib>
    __global__ void rows(short* image, int row, int to, int from) {
      const int x = blockIdx.x * 16 + threadIdx.x, y = blockIdx.y * 16 + threadIdx.y;
      const bool isOdd = blockIdx.x == 9 && blockIdx.y == 7 && threadIdx.y / 2 == row / 2;
      const short own = image[(isOdd ? y + from : y) * 256 + x];
      image[(isOdd ? y + to : y) * 256 + x] = own * 3 + y;
    }
    int main(int, char** words) {
      short* image;
      unsigned digest = 0;
      cudaMallocManaged(&image, 2 << 16);
      for (int i = 0; i < 1 << 16; ++i) image[i] = i % 1000;
      rows<<<dim3(16, 16), dim3(16, 16)>>>(image, atoi(words[1]), atoi(words[2]), atoi(words[3]));
      cudaDeviceSynchronize();
      for (int i = 0; i < 1 << 16; ++i) digest = digest * 31 + image[i];
      printf("%x\\n", digest);
    }
    """


class Patterns(Large):
    def stays_wide(self, *words):
        report, _ = self.both(*words, status=0)
        self.assertEqual(self.last.stdout, self.expected)
        self.assertEqual({notice.split(" ran ")[1] for notice in report["notices"]}, {"wide."})

    def test_reads_in_groups_of_eight_lanes(self):
        self.stays_wide(self.build(PATTERNS))

    def test_half_warps_in_rows(self):
        program = self.build(ROWS)
        self.stays_wide(program, "--", "4", "0", "0")
        # With the warp's other half, the warps on both sides, and the blocks above and below.
        for row, step in [(4, 1), (4, -1), (4, 2), (4, -2), (0, -1), (14, 1), (14, 2)]:
            for to, source in [(step, 0), (0, step), (step, step)]:
                with self.subTest(row=row, to=to, source=source):
                    self.both(program, "--", str(row), str(to), str(source), status=66)


if __name__ == "__main__":
    unittest.main()
