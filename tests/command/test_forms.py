"""What has a wide form runs wide, gives the scalar engine's results, and hides no mistake."""
import os
import unittest

from harness import ROOT, engines, find, kinds, lines
from large import SHAPE, Large, every

FORMS = {"tiles": "data-race", "halves": "data-race", "pipeline": "data-race", "boxes": "data-race",
         "cluster": "data-race", "lastBlock": "data-race", "lock": "data-race", "flag": "data-race",
         "blockAtomics": "data-race", "textures": "data-race", "calls": "out-of-bounds", "unset": "uninitialized-read",
         "pool": "out-of-bounds", "clocks": "out-of-bounds", "company": "data-race", "grid": "data-race",
         "largeTiles": "out-of-bounds", "attached": "data-race", "surfaces": "data-race", "bins": "data-race",
         "binsInWarp": "data-race", "runs": "data-race", "strangers": "data-race", "split": "data-race",
         "multicast": "data-race", "sent": "data-race", "reductions": "data-race", "dependent": "data-race",
         "prints": "out-of-bounds", "wrapped": "data-race"}
# The blocks of one all meet. The other's mistake is a release that is hard to hand on.
UNDIVIDED = {"grid", "lock"}


class Forms(Large):
    def test_each_form_runs_wide_and_its_mistake_is_found(self):
        self.heddle("cc", "-std=c++20", "-arch=sm_90a", ROOT / "tests/command/forms.cu", "-o", "forms", "-lcuda")
        for name, kind in FORMS.items():
            with self.subTest(name):
                right = self.both("forms", "--", name, status=0)[0]
                self.assertEqual(self.last.stdout, self.expected)
                self.assertEqual(right["findings"], [])
                self.assertEqual({how for kernel, how in engines(right).items() if kernel != "few"}, {"wide."})
                again = self.report("run", "--show-engines", "--jobs", "3", "forms", "--", name,
                                    HEDDLE_PROCESSOR="x86-64")
                self.assertEqual(again, right)
                self.assertEqual(self.last.stdout, self.expected)
                beside = self.report("run", "--show-engines", "forms", "--", name, "beside", status=0)
                self.assertEqual((engines(beside), beside["findings"]), (engines(right), []))
                seeded = self.report("run", "--show-engines", "--seed", "1", "forms", "--", name, status=0)
                self.assertEqual(seeded["findings"], [])
                self.assertRegex(engines(seeded)[name], "^wide")
                wrong = self.both("forms", "--", name, "wrong", status=66)[0]
                self.assertEqual(kinds(wrong), {kind})
                self.assertRegex(engines(wrong)[name],
                                 "^scalar: it " if name in UNDIVIDED else "^wide, but for [124] of its 512")

    def test_blocks_that_race_alike_are_checked_once_and_all_counted(self):
        program = self.build(SHAPE.replace("BODY", """\
            if (t == 0) tile[40] = 1;
            data[i] = tile[t];
            if (blockIdx.x == choice && t == 0) data[i] += tile[41];
            if (t == 41) tile[41] = 2;"""))
        for choice, blocks, races in [(-1, 2, 1), (200, 3, 2)]:
            usual, scalar = self.both(program, "--", choice, status=66)
            self.assertIn(f"but for {blocks} of its 256 blocks", engines(usual)["kernel"])
            self.assertEqual(len(usual["findings"]), races)
            self.assertEqual(*[sorted(one["count"] for one in report["findings"]) for report in (usual, scalar)])

    def test_blocks_that_meet_and_race_alike_are_checked_once_and_one_that_meets_otherwise_too(self):
        for name, body in {
            "lanes": """if (t < 32) {
                          tile[t] = i;
                          __syncwarp(blockIdx.x == choice ? 0xff << (t & 24) : 0xffff << (t & 16));
                          if (t == 0) data[i] = tile[16];
                          if (t == 1) data[i] = tile[8];
                        }""",
            "warps": """tile[t] = i;
                        const int team = blockIdx.x == choice ? t / 32 % 4 : t / 64;
                        asm volatile("bar.sync %0, 64;" ::"r"(1 + team) : "memory");
                        if (t == 0) data[i] = tile[200];
                        if (t == 1) data[i] = tile[40];""",
            "copies": """asm volatile("cp.async.ca.shared.global [%0], [%1], 4; cp.async.commit_group;" ::
                                      "r"((int)__cvta_generic_to_shared(&tile[t])), "l"(flag + t) : "memory");
                         if (blockIdx.x != choice) asm volatile("cp.async.wait_group 0;" ::: "memory");
                         if (t == 0) data[i] = tile[200];
                         if (t == 1) data[i] = tile[1];
                         asm volatile("cp.async.wait_group 0;" ::: "memory");"""}.items():
            program = self.build(SHAPE.replace("BODY", body))
            for choice, blocks, races in [(-1, 2, 1), (200, 3, 2)]:
                with self.subTest(name, choice=choice):
                    usual, scalar = self.both(program, "--", choice, status=66)
                    self.assertIn(f"but for {blocks} of its 256 blocks", engines(usual)["kernel"])
                    self.assertEqual(len(every(usual)), races)
                    self.assertEqual(*[sorted(one["count"] for one in every(run)) for run in (usual, scalar)])

    def test_a_block_stays_wide_for_more_synchronisations_than_a_tag_can_count(self):
        program = self.build("""\
            static __global__ void kernel(int* data, bool errs) {
              __shared__ int early[64], tile[64];
              const int t = threadIdx.x;
              early[t] = t, tile[t] = 0;
              __syncthreads();
              if (t == 0) early[0] = 1;
              for (int round = 0; round < 300'000; ++round) {
                const int next = tile[t ^ 1];
                __syncwarp();
                tile[t] = next + 1;
                __syncwarp();
              }
              data[t] = tile[t] + early[errs ? t - t / 63 * 63 : t % 32 != 0 ? t ^ 32 : t];
            }
            int main(int count, char**) {
              int* data;
              cudaMallocManaged(&data, 256);
              kernel<<<1, 64>>>(data, count > 1);
              cudaDeviceSynchronize();
              return data[1] != 300'033;
            }
            """, "-rdc=true")
        report = self.report("run", "--engine", "always-wide", "--show-engines", program, status=0)
        self.assertEqual(engines(report), {"kernel": "wide."})
        report = self.report("run", "--engine", "always-wide", program, "--", "errs", status=66)
        self.assertEqual(lines(find(report, "data-race")), [6, 13])

    def test_stores_of_one_value_stay_wide_until_one_differs(self):
        for target in ("*flag", "tile[0]"):
            program = self.build(SHAPE.replace("BODY", f"{target} = i == choice ? 2 : 1;"))
            same = self.both(program, status=0)[0]
            self.assertEqual(kinds(same, "warning"), {"data-race"})
            self.assertGreater(find(same, "data-race")["count"], 60_000)
            self.assertRegex(engines(same)["kernel"], "^wide, but for [12] of")
            self.assertEqual(kinds(self.both(program, "--", 50_000, status=66)[0]), {"data-race"})

    def test_the_line_that_keeps_a_block_or_a_launch_slow_is_named(self):
        program = self.build(SHAPE.replace("BODY", 'if (i % (choice * 256) == 0) printf("%s\\n", (char*)flag);'))
        for period, said in [(100, "wide, but for 3 of its 256 blocks: the first"), (1, "scalar: it")]:
            report = self.both(program, "--", period, status=0)[0]
            self.assertEqual(self.last.stdout, self.expected)
            self.assertEqual(engines(report)["kernel"],
                             said + " calls printf with a string that is no literal (program.cu:8).")

    def test_lockstep_weak_memory_and_coverage_run_wide(self):
        program = self.build(SHAPE.replace("BODY", """\
            for (int half = 16; half != 0 && choice == 1; half /= 2) {
              if (t % 32 < half) tile[t] += tile[t + half];
            }
            if (t % 3 == 0) data[i] = tile[t];"""))
        for flags in (["--warps", "lockstep"], ["--memory-model", "weak"]):
            self.assertEqual(engines(self.both(*flags, program, status=0)[0]), {"kernel": "wide."})
            self.assertEqual(self.last.stdout, self.expected)
        self.assertEqual(self.both("--warps", "lockstep", program, "--", 1, status=0)[0]["findings"], [])
        self.assertEqual(self.last.stdout, self.expected)
        self.heddle("run", "--engine", "scalar", "--coverage", "scalar.lcov", program)
        report = self.report("run", "--show-engines", "--coverage", "wide.lcov", program)
        self.assertEqual(engines(report), {"kernel": "wide."})
        self.assertEqual((self.folder / "wide.lcov").read_text(), (self.folder / "scalar.lcov").read_text())

    def test_a_scalar_launch_keeps_few_cells_and_still_finds_a_race_of_its_first_block_and_its_last(self):
        program = self.build("""\
            #include <sys/resource.h>
            #include <cstdio>
            __global__ void fill(int4* words, int count, bool wraps) {
              const int i = blockIdx.x * 256 + threadIdx.x;
              words[wraps && i == count - 1 ? 5 : i] = make_int4(i, i, i, i);
            }
            int main(int count, char**) {
              int4* words;
              cudaMalloc(&words, 256 << 20);
              fill<<<1 << 16, 256>>>(words, 1 << 24, count > 1);
              cudaDeviceSynchronize();
              rusage used;
              getrusage(RUSAGE_SELF, &used);
              printf("%ld", used.ru_maxrss >> 10);
            }
            """)
        race = find(self.report("run", "--engine", "scalar", program, "--", "wraps", status=66), "data-race")
        self.assertEqual([at["block"][0] for at in race["locations"]], [0, (1 << 16) - 1])
        self.assertLess(int(self.last.stdout), 2 * 256)

    def test_a_run_starts_no_helper_where_it_may_have_only_one_core(self):
        program = self.build(SHAPE.replace("BODY", "data[i] = tile[255 - t];").replace(
            'printf("%d\\n", digest);', 'std::system("ls /proc/$PPID/task");'))
        core = str(min(os.sched_getaffinity(0)))
        self.assertEqual(len(self.shell("taskset", "-c", core, self.command, "run", program).stdout.split()), 1)

    def test_a_flag_in_shared_memory_is_not_that_of_an_earlier_block(self):
        program = self.build("""\
            __global__ void __cluster_dims__(2) kernel(int* out) {
              __shared__ int flag;
              if (threadIdx.x == 0) flag = 0;
              __syncthreads();
              if (threadIdx.x == 32) *static_cast<volatile int*>(&flag) = blockIdx.x + 1;
              while (*static_cast<volatile int*>(&flag) == 0) continue;
              out[blockIdx.x * 64 + threadIdx.x] = 1;
            }
            int main() {
              int* out;
              cudaMalloc(&out, 4096);
              kernel<<<8, 64>>>(out);
              cudaDeviceSynchronize();
            }
            """)
        self.assertEqual(self.report("run", program, status=0)["findings"], [])

    def test_a_fault_on_one_device_leaves_the_other_working(self):
        program = self.build("""\
            #include <cstdio>
            __global__ void store(int* data) { *data = 1; }
            int main() {
              int* data;
              cudaMallocManaged(&data, 4), *data = 0;
              for (int device : {0, 1, 0}) {
                cudaSetDevice(device);
                store<<<1, 1>>>(device == 0 ? nullptr : data);
                printf("%d ", cudaDeviceSynchronize());
              }
              printf("%d\\n", *data);
            }
            """)
        self.assertEqual(self.heddle("run", "--devices", "2", program, status=66).stdout, "700 0 700 1\n")


if __name__ == "__main__":
    unittest.main()
