"""What the tests of large launches share."""
from harness import Case, lines

SHAPE = """\
    #include <cstdio>
    #include <cstdlib>
    __global__ void kernel(int* data, int* flag, int choice) {
      __shared__ int tile[256];
      const int t = threadIdx.x, i = blockIdx.x * 256 + t;
      tile[t] = data[i];
      __syncthreads();
      BODY
    }
    int main(int count, char** words) {
      int *data, *flag, digest = 0;
      cudaMallocManaged(&data, 4 << 16), cudaMallocManaged(&flag, 1024), memset(flag, 0, 1024);
      for (int i = 0; i < 1 << 16; ++i) data[i] = i % 7;
      kernel<<<256, 256>>>(data, flag, count > 1 ? std::atoi(words[1]) : -1);
      cudaDeviceSynchronize();
      for (int i = 0; i < 1 << 16; ++i) digest = digest * 31U + data[i] + flag[i % 256];
      printf("%d\\n", digest);
    }
    """


def every(report):
    """With those that stand under another."""
    return [one for head in report["findings"] for one in (head, *head.get("pairs", ()), *head.get("consequences", ()))]


def cited(report):
    return sorted((one["kind"], one["severity"], lines(one)) for one in report["findings"])


class Large(Case):
    def both(self, *words, status):
        """The reports of the usual run and of the scalar one, which must cite the same lines."""
        scalar = self.report("run", "--engine", "scalar", *words, status=status)
        self.expected = self.last.stdout
        usual = self.report("run", "--show-engines", *words, status=status)
        self.assertEqual(cited(usual), cited(scalar))
        return usual, scalar
