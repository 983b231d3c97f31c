"""The host's side of copies, library calls, unset values and statuses; other cards; leaks; child kernels."""
import unittest

from harness import ROOT, Case, find, kinds, lines

KINDS = {"past": "out-of-bounds", "gone": "use-after-free", "race": "data-race", "unset": "uninitialized-read",
         "dropped": "api-misuse", "readonly": "invalid-pointer"}
SHARES = """\
    #include <cstdio>
    #include <cstdlib>
    __global__ void idle() {}
    int main(int, char** arguments) {
      cudaDeviceProp own;
      int blocks, optIn, bytes = std::atoi(arguments[1]) << 10;
      cudaGetDeviceProperties(&own, 0);
      cudaDeviceGetAttribute(&optIn, cudaDevAttrMaxSharedMemoryPerBlockOptin, 0);
      cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, idle, 256, 0);
      std::printf("%d.%d %d %d", own.major, own.minor, optIn, blocks);
      if (cudaFuncSetAttribute(idle, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes)) std::printf(" refused");
      idle<<<1, 1, bytes>>>();
    }
    """


def verdict(report):
    return [(finding["kind"], finding["severity"]) for finding in report["findings"]]


class Mistakes(Case):
    def check(self, level):
        self.heddle("cc", "-std=c++20", level, ROOT / "tests/command/host_side.cu", "-o", "program")
        names = self.shell("./program").stdout.split()
        self.assertEqual({name.split("_")[0] for name in names}, set(KINDS))
        for name in names:
            with self.subTest(name):
                self.assertEqual(verdict(self.report("run", "program", "--", name, "0", status=0)), [])
                report = self.report("run", "program", "--", name, "1", status=66)
                self.assertEqual(verdict(report)[0], (KINDS[name.split("_")[0]], "error"), self.last.stderr)
                self.assertIn("host_side.cu", report["findings"][0]["locations"][-1]["file"])

    def test_as_nvcc_builds_by_default(self):
        self.check("-O0")

    def test_optimised(self):
        self.check("-O2")


class Registration(Case):
    def test_a_small_variable_is_watched_when_another_file_registers_it(self):
        self.write("pin.cu", "void pin(int* word) { cudaHostRegister(word, 4, 0); }")
        self.build("""\
            void pin(int*);
            int global;
            __global__ void set(int* word) { *word = 0; }
            int main(int count, char** words) {
              int local = 0;
              const bool isLocal = words[1][0] == 'l';
              isLocal ? pin(&local) : pin(&global);
              set<<<1, 1>>>(isLocal ? &local : &global);
              if (count > 2) cudaDeviceSynchronize();
              const int sum = local + global;
              cudaDeviceSynchronize();
              return sum;
            }
            """, "-O2", "pin.cu")
        for where in ["local", "global"]:
            self.assertEqual(verdict(self.report("run", "program", "--", where)), [("data-race", "error")])
            self.assertEqual(verdict(self.report("run", "program", "--", where, "waits")), [])


class Optimiser(Case):
    def test_a_plain_read_beside_a_kernels_atomics_passes_only_if_a_swap_checks_it(self):
        for level in ("-O0", "-O2"):
            program = self.build("""\
                __global__ void count(int* word) { atomicAdd_system(word, 1); }
                int main(int checks, char**) {
                  int *word, guess;
                  cudaMallocManaged(&word, 4), *word = 0;
                  count<<<2, 32>>>(word);
                  if (checks > 1) {
                    do guess = word[0];
                    while (__sync_val_compare_and_swap(word, guess, guess + 1) != guess);
                  } else {
                    __atomic_store_n(word, *word + 1, __ATOMIC_RELAXED);
                  }
                  cudaDeviceSynchronize();
                  return *word != 65;
                }
                """, level)
            self.assertEqual(self.report("run", program, "--", "checks", status=0)["findings"], [])
            self.assertEqual(kinds(self.report("run", program, status=66)), {"data-race"})

    def test_a_product_that_overflows_wraps_as_under_gcc(self):
        self.build("""\
            #include <vector>
            [[gnu::noinline]] bool areSquares(const int* values, int count) {
              for (int i = 0; i < count; ++i) {
                if (values[i] != i * i) return false;
              }
              return true;
            }
            int main(int count, char**) {
              std::vector<int> values(100000 * count);
              for (unsigned i = 0; i < values.size(); ++i) values[i] = i * i;
              return !areSquares(values.data(), values.size());
            }
            """, "-O2")
        self.heddle("run", "program", status=0)


class Cards(Case):
    def test_each_has_its_own_limits(self):
        self.build(SHARES, "-arch=sm_75")
        for card, facts in (("t4", "7.5 65536 4"), ("a100", "8.0 166912 8"), ("rtx4090", "8.9 101376 6"),
                            ("h200", "9.0 232448 8")):
            self.assertEqual(self.heddle("run", "--gpu", card, "program", "--", "64").stdout, facts)

    def test_a_token_holds_the_card(self):
        self.build(SHARES, "-arch=sm_80")
        token = find(self.report("run", "--gpu", "rtx3090", "program", "--", "100"), "invalid-launch")["replay"]
        self.assertEqual(self.heddle("run", "--replay", token, "program", "--", "100", status=66).stdout,
                         "8.6 101376 6 refused")

    def test_a_launch_must_fit_what_the_build_names(self):
        self.build(SHARES, "-gencode=arch=compute_80,code=sm_80", "-gencode=arch=compute_86,code=sm_86")
        self.assertEqual(verdict(self.report("run", "program", "--", "99")), [])
        self.assertEqual(verdict(self.report("run", "program", "--", "100")), [("invalid-launch", "warning")])
        self.assertIn("would fail on sm_86", self.last.stderr)
        refused = self.heddle("run", "--gpu", "t4", "program", "--", "0", status=66)
        self.assertIn("nothing older than sm_80", refused.stderr)

    def test_a_file_is_built_for_the_card(self):
        self.write("arch.cu", """\
            #include <cstdio>
            __global__ void say() {
            #ifdef __CUDA_ARCH__
              printf("%d", __CUDA_ARCH__);
            #endif
            }
            int main() { say<<<1, 1>>>(); }
            """)
        self.assertEqual(self.heddle("run", "--gpu", "l4", "arch.cu").stdout, "890")
        self.refused(["run", "--gpu", "h1000", "arch.cu"], "one of h100, h200, t4")


class Leaks(Case):
    def test_only_what_was_never_freed(self):
        self.build("""\
            struct Owner { void* own; Owner() { cudaMalloc(&own, 4); } ~Owner() { cudaFree(own); } } owner;
            __global__ void takes() { *(char*)malloc(1) = 1; }
            int main() {
              void *lost, *freed;
              for (int i = 0; i < 3; ++i) cudaMalloc(&lost, 64);
              cudaMallocHost(&lost, 64);
              cudaMallocManaged(&freed, 64);
              cudaFree(freed);
              takes<<<1, 1>>>();
            }
            """)
        self.assertEqual(verdict(self.report("run", "program")), [])
        report = self.report("run", "--leaks", "program", status=66)
        leaks = sorted((lines(one), one["count"]) for one in report["findings"])
        self.assertEqual(leaks, [([2], 1), ([5], 3), ([6], 1)])
        self.assertEqual(kinds(self.report("run", "--replay", report["findings"][0]["replay"], "program")), {"leak"})


class Children(Case):
    def test_a_child_follows_what_its_launching_thread_does(self):
        self.build("""\
            #include <cstdlib>
            __global__ void child(int* words) { words[1] = words[0]; }
            __global__ void middle(int* words) { child<<<1, 1>>>(words); }
            __global__ void parent(int* words, int how) {
              if (threadIdx.x == 33) words[0] = 1;
              if (how % 2 == 0) __syncthreads();
              if (threadIdx.x == 0 && how < 2) child<<<1, 1>>>(words);
              if (threadIdx.x == 0 && how / 2 == 1) middle<<<1, 1>>>(words);
              if (threadIdx.x == 0 && how / 2 == 2) child<<<1, 1, 0, cudaStreamTailLaunch>>>(words);
            }
            int main(int, char** arguments) {
              int* words;
              cudaMalloc(&words, 8);
              cudaMemset(words, 0, 8);
              for (int again = 0; again < 2; ++again) parent<<<1, 64>>>(words, std::atoi(arguments[1]));
            }
            """, "-rdc=true")
        for how in range(6):
            report = self.report("run", "program", "--", str(how))
            self.assertEqual([lines(one) for one in report["findings"]], [[2, 5]] if how in (1, 3) else [], how)
            self.assertEqual("cudaStreamTailLaunch" in self.last.stderr, how in (1, 3))


if __name__ == "__main__":
    unittest.main()
