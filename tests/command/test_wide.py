"""The wide engine, --jobs, --kernel and the ends of long runs."""
import os
import signal
import subprocess
import unittest

import kernels
from harness import HEDDLE, Case, engines, find, kinds, lines

TWO = """\
    #include <cstdio>
    __global__ void racy(int* data) { data[threadIdx.x / 2] = threadIdx.x; }
    namespace space { template <int N> __global__ void sound(int* data) { data[threadIdx.x] += N; } }
    __global__ void traps() { __trap(); }
    int main(int count, char**) {
      int *data, host[32];
      cudaMalloc(&data, sizeof host);
      racy<<<1, 64>>>(data);
      space::sound<1><<<1, 32>>>(data);
      if (count > 1) traps<<<1, 1>>>();
      cudaMemcpy(host, data, sizeof host, cudaMemcpyDeviceToHost);
    }
    """
ORDERS = """\
    #include <cstdio>
    __global__ void list(unsigned* next, unsigned* order, float* sum) {
      const unsigned me = blockIdx.x * 256 + threadIdx.x;
      order[atomicAdd(next, 1)] = me;
      atomicAdd(sum, 1.f / (me + 1));
    }
    __global__ void shift(unsigned* order) {
      const unsigned me = blockIdx.x * 256 + threadIdx.x;
      order[me] += order[me == 40000 ? 7 : me];
    }
    int main() {
      unsigned *next, *order, digest = 0;
      float* sum;
      cudaMallocManaged(&next, 4), cudaMallocManaged(&order, 4 << 16), cudaMallocManaged(&sum, 4), *next = *sum = 0;
      list<<<256, 256>>>(next, order, sum);
      shift<<<256, 256>>>(order);
      cudaDeviceSynchronize();
      for (unsigned i = 0; i < 1 << 16; ++i) digest = digest * 31 + order[i];
      printf("%x %a\\n", digest, *sum);
    }
    """
ENDLESS = """\
    #include <cstdio>
    __global__ void racy(int* data) { *data = threadIdx.x; }
    __global__ void slow(int* data) { for (int i = 0; i < 1 << 20; ++i) atomicAdd(data, 1); }
    int main(int count, char**) {
      int* data;
      cudaMalloc(&data, 4);
      racy<<<1, count>>>(data);
      cudaDeviceSynchronize();
      puts("begun"), fflush(stdout);
      slow<<<1 << 26, 1>>>(data);
      cudaDeviceSynchronize();
    }
    """

LARGE = """\
#include <cstdio>
__constant__ unsigned table[2] = {1, 7};
template <int N> __global__ void large(bool waits) {
  __shared__ unsigned tile[64];
  unsigned sum = tile[threadIdx.x] = threadIdx.x;
  if (waits) __syncthreads();
STEPS
  if (threadIdx.x == N) printf("%u\\n", sum);
}
int main(int count, char**) {
  if (count > 1) (count > 9 ? large<1> : large<0>)<<<1, 64>>>(count == 2);
  cudaDeviceSynchronize();
}
"""
OVERLAPS = """\
    #include <cstdio>
    __global__ void chain(unsigned* ticket, volatile unsigned* sums, unsigned* out) {
      __shared__ unsigned mine;
      if (threadIdx.x == 0) mine = atomicAdd(ticket, 1);
      __syncthreads();
      unsigned own = mine;
      for (int i = 0; i < 50 * (blockIdx.x % 7); ++i) own = own * 3 + threadIdx.x;
      __syncthreads();
      unsigned before = 1;
      while (mine != 0 && (before = sums[(mine - 1) * 64 + threadIdx.x]) == 0) {}
      sums[mine * 64 + threadIdx.x] = out[blockIdx.x * 64 + threadIdx.x] = (before * 5 + own) | 1;
    }
    __global__ void twice(unsigned* ticket, unsigned* out) {
      unsigned own = atomicAdd(ticket, 1);
      __syncthreads();
      for (int i = 0; i < 500; ++i) own = own * 3 + threadIdx.x;
      __syncthreads();
      out[blockIdx.x * 64 + threadIdx.x] += own ^ atomicAdd(ticket, 1);
    }
    __global__ void blur(unsigned* out, const unsigned* in) {
      const unsigned me = blockIdx.x * 64 + threadIdx.x;
      out[me] += in[me + 40];
      out[me] += in[me];
    }
    __global__ void poke(unsigned* in) { in[64 * 301 + 7] = 1; }
    int main() {
      static unsigned host[1 << 15];
      unsigned *data, hash = 0;
      cudaMalloc(&data, 4 * sizeof host), cudaMemset(data, 0, 4 * sizeof host);
      chain<<<512, 64>>>(data + (3 << 15), data + (1 << 15), data);
      twice<<<512, 64>>>(data + (3 << 15), data);
      cudaStream_t first, second;
      cudaStreamCreate(&first), cudaStreamCreate(&second);
      blur<<<512, 64, 0, first>>>(data, data + (1 << 15));
      poke<<<1, 1, 0, second>>>(data + (1 << 15));
      cudaMemcpy(host, data, sizeof host, cudaMemcpyDeviceToHost);
      for (const unsigned word : host) hash = hash * 31 + word;
      printf("%u\\n", hash);
    }
    """


class Wide(Case):
    def test_generated_kernels_give_the_same_results_in_both_engines(self):
        count = int(os.environ.get("HEDDLE_WIDE_KERNELS", "12"))
        for first in range(0, count, 12):
            program = self.build(kernels.program(range(first, first + 12)))
            expected = self.heddle("run", "--engine", "scalar", program).stdout
            level = {"HEDDLE_PROCESSOR": "x86-64"} if first % 36 == 24 else {}
            report = self.report("run", "--engine", "always-wide", "--stress", "16", "--show-engines", "--jobs", "2",
                                 program, status=0, **level)
            self.assertEqual(self.last.stdout, expected, f"from kernel {first}")
            self.assertEqual(list(engines(report).values()), ["wide."] * 12, report["notices"])

    def test_jobs_and_processors_change_nothing_even_with_a_race(self):
        program = self.build(ORDERS)
        first = self.report("run", "--show-engines", "--jobs", "1", program, status=66)
        output = self.last.stdout
        self.assertEqual(engines(first), {
            "list": "wide.",
            "shift": "wide, but for 2 of its 256 blocks: the first makes an access that may race (program.cu:9)."})
        self.assertEqual(lines(find(first, "data-race")), [9, 9])
        for jobs, level in [("2", "x86-64"), ("5", "x86-64-v3"), ("16", "x86-64-v4")]:
            report = self.report("run", "--show-engines", "--jobs", jobs, program, HEDDLE_PROCESSOR=level)
            self.assertEqual(report, first)
            self.assertEqual(self.last.stdout, output)
        again = self.report("run", "--show-engines", "--replay", find(first, "data-race")["replay"], program, status=66)
        self.assertEqual(again, first)
        self.refused(["run", "--advise", "--engine", "wide", program], "cannot go with --advise")
        self.assertIn("HEDDLE_PROCESSOR takes", self.heddle("run", program, status=125, HEDDLE_PROCESSOR="z80").stderr)

    def test_blocks_that_overlap_keep_the_order_of_their_atomics_and_reads(self):
        words = ["run", "--engine", "always-wide", "--stress", "16", "--show-engines", self.build(OVERLAPS)]
        first = self.report(*words, status=66)
        output = self.last.stdout
        self.assertEqual([engines(first)[kernel] for kernel in ("chain", "twice", "blur")], ["wide."] * 3)
        read = min(find(first, "data-race")["locations"], key=lambda location: location["line"])
        self.assertEqual((read["line"], read["block"], read["thread"]), (22, [300, 0, 0], [31, 0, 0]))
        for jobs in ("2", "2", "3", "8"):
            self.assertEqual(self.report(*words, "--jobs", jobs), first)
            self.assertEqual(self.last.stdout, output)

    def test_helpers_survive_a_fork_and_do_not_outlive_the_program(self):
        program = self.build("""\
            #include <pthread.h>
            #include <sys/wait.h>
            #include <unistd.h>
            #include <cstdio>
            #include <vector>
            int lastAfterFill(int value) {
              std::vector<char> host((4 << 20) + 3);
              char* data;
              cudaMalloc(&data, host.size()), cudaMemset(data, value, host.size());
              cudaMemcpy(host.data(), data, host.size(), cudaMemcpyDeviceToHost);
              return host == std::vector<char>(host.size(), value) ? value : 0;
            }
            int main() {
              int status = lastAfterFill(1);
              if (fork() == 0) _exit(lastAfterFill(2));
              wait(&status);
              printf("%d %d\\n", WEXITSTATUS(status), lastAfterFill(3));
              pthread_exit(nullptr);
            }
            """)
        self.assertEqual(self.heddle("run", "--jobs", "3", program).stdout, "2 3\n")

    def test_wide_code_is_kept_and_needs_no_cache(self):
        program = self.build(ORDERS)
        cache = self.folder / "cache"
        expected = self.report("run", "--show-engines", program, XDG_CACHE_HOME=str(cache))
        kept = {path: path.stat().st_mtime_ns for path in cache.glob("heddle/*/*")}
        libraries = [path for path in kept if path.read_bytes().startswith(b"\x7fELF")]
        self.assertEqual(len(libraries), 2)
        self.assertEqual(self.report("run", "--show-engines", program, XDG_CACHE_HOME=str(cache)), expected)
        self.assertEqual({path: path.stat().st_mtime_ns for path in cache.glob("heddle/*/*")}, kept)
        for damaged in (libraries, kept):
            for path in damaged:
                path.write_text("damaged")
            self.assertEqual(self.report("run", "--show-engines", program, XDG_CACHE_HOME=str(cache)), expected)
        self.assertEqual(self.report("run", "--show-engines", program, XDG_CACHE_HOME="/dev/null"), expected)

    def test_a_large_kernel_is_compiled_when_its_threads_first_run(self):
        steps = "".join(f"  sum = sum * 3 + tile[(threadIdx.x + {step}) % 64] + table[1];\n" for step in range(300))
        program = self.build(LARGE.replace("STEPS", steps))
        cache = self.folder / "cache"
        self.heddle("run", program, XDG_CACHE_HOME=str(cache))
        self.assertFalse(list(cache.glob("heddle/*/*")))
        expected = 0
        for step in range(300):
            expected = (expected * 3 + step % 64 + 7) % 2**32
        for place in (cache, cache, "/dev/null"):
            self.assertEqual(self.heddle("run", program, "--", 1, XDG_CACHE_HOME=str(place)).stdout, f"{expected}\n")
        self.assertEqual(sum(path.read_bytes().startswith(b"\x7fELF") for path in cache.glob("heddle/*/*")), 1)
        report = self.report("explore", "--schedules", "4", program, "--", 1, 2, status=66)
        self.assertEqual(lines(find(report, "data-race"))[0], 5)

    def test_a_long_block_stays_wide_while_it_writes_new_pages(self):
        program = self.build("""\
            __global__ void persistent(int* out, int stride) {
              for (int i = 0; i < 4000; ++i) out[i * stride + threadIdx.x] = i;
            }
            int main(int count, char**) {
              int* out;
              cudaMalloc(&out, 4000 * 256);
              persistent<<<1, 64>>>(out, count > 1 ? 0 : 64);
              cudaDeviceSynchronize();
            }
            """)
        words = ["run", "--engine", "always-wide", "--show-engines", "--max-steps", "100000", program]
        self.assertEqual(engines(self.report(*words, status=0)), {"persistent": "wide."})
        self.assertIn("runs very long", engines(self.report(*words, "--", "in place", status=0))["persistent"])

    def test_a_race_with_a_wide_launch_names_its_line_and_thread(self):
        program = self.build("""\
            __global__ void fill(int* data) { data[blockIdx.x * 256 + threadIdx.x] = 1; }
            __global__ void peek(int* data) { data[1 << 16] = data[1000]; }
            int main() {
              int* data;
              cudaMalloc(&data, 8 << 16);
              cudaStream_t first, second;
              cudaStreamCreate(&first), cudaStreamCreate(&second);
              fill<<<256, 256, 0, first>>>(data);
              peek<<<1, 1, 0, second>>>(data);
              cudaDeviceSynchronize();
            }
            """)
        wide = self.report("run", "--show-engines", program, status=66)
        self.assertEqual(engines(wide)["fill"], "wide.")
        scalar = self.report("run", "--engine", "scalar", program, status=66)
        self.assertEqual(find(wide, "data-race")["locations"], find(scalar, "data-race")["locations"])
        self.assertIn([232, 0, 0], [at.get("thread") for at in find(wide, "data-race")["locations"]])

    def test_many_launches_that_nothing_waits_for_stay_wide(self):
        program = self.build("""\
            __global__ void add(int* sums, const int* in) { sums[threadIdx.x ^ 1] += in[threadIdx.x ^ 1]; }
            int main() {
              int* data;
              cudaMallocManaged(&data, 3 << 12), memset(data, 0, 3 << 12);
              cudaStream_t streams[2];
              for (cudaStream_t& stream : streams) cudaStreamCreate(&stream);
              for (int i = 0; i < 100; ++i) add<<<1, 1024, 0, streams[i % 2]>>>(data + i % 2 * 1024, data + 2048);
              cudaDeviceSynchronize();
            }
            """)
        report = self.report("run", "--engine", "always-wide", "--show-engines", program, status=0)
        self.assertEqual(report["notices"], ["add(int*, int const*) ran wide."])

    def test_an_accepted_race_keeps_the_kernel_wide_and_hides_no_other(self):
        source = """\
            __global__ void search(int* data, int* found, int peeks) {
              const int me = blockIdx.x * 256 + threadIdx.x;
              if (me == peeks) data[me] = *found;
              if (data[me] >= 0) *found = me;  // COMMENT
            }
            int main(int count, char**) {
              int* data;
              cudaMallocManaged(&data, 8 << 16), memset(data, 0, 8 << 16);
              search<<<256, 256>>>(data, data + (1 << 16), count > 1 ? 999 : -1);
              cudaDeviceSynchronize();
            }
            """
        listed = ["--suppress", self.write("accepted", "data-race file=program.cu:4\n")]
        for comment, flags in [("heddle: accept data-race", []), ("", listed)]:
            program = self.build(source.replace("COMMENT", comment))
            report = self.report("run", "--show-engines", *flags, program, status=0)
            self.assertEqual(engines(report), {"search": "wide."})
            self.assertEqual([lines(finding) for finding in report["accepted"]], [[4]])
            self.assertNotIn("unused", self.last.stderr)
            peeked = self.report("run", *flags, program, "--", "peek", status=66)
            self.assertEqual(lines(find(peeked, "data-race")), [3, 4])

    def test_an_accepted_race_in_shared_memory_keeps_the_kernel_wide_and_hides_no_other(self):
        program = self.build("""\
            #include <cstdlib>
            __global__ void vote(int* out, int fault) {
              __shared__ int any[2], tile[256];
              const int me = threadIdx.x, last = blockIdx.x == 200 ? fault : 0;
              tile[me] = me;
              if (me == 0) any[1] = 0;
              __syncthreads();
              if (last == 1 && me == 3) out[0] = any[1];
              if (last == 2 && me == 3) any[1] = 2;
              if (last == 3 && me == 3) atomicAdd(&any[1], 1);
              if (me >= 64 && me < 200) any[last != 7 ? 0 : 1] = 1, any[1] |= tile[me];  // heddle: accept data-race
              if (last == 4 && me == 250) out[0] = any[1];
              if (last == 5 && me == 250) any[1] = 2;
              if (last == 6 && me == 250) tile[70] = 2;
              __syncthreads();
              out[1 + blockIdx.x * 256 + me] = any[0] + tile[255 - me];
            }
            int main(int, char** words) {
              int* out;
              cudaMallocManaged(&out, 8 << 16);
              vote<<<256, 256>>>(out, std::atoi(words[1]));
              cudaDeviceSynchronize();
              return out[1] != 256;
            }
            """)
        report = self.report("run", "--show-engines", program, "--", "0", status=0)
        self.assertEqual(engines(report), {"vote": "wide."})
        self.assertEqual({(*lines(one), "shared `any[" in one["message"]) for one in report["accepted"]}, {(11, True)})
        for fault, line in enumerate([8, 9, 10, 12, 13, 14], 1):
            report = self.report("run", program, "--", str(fault), status=66)
            self.assertEqual(lines(find(report, "data-race")), sorted([line, 11]))
        self.assertIn("uninitialized-read", kinds(self.report("run", program, "--", "7", status=66)))

    def test_only_the_named_kernels_are_checked(self):
        program = self.build(TWO)
        for engine in ["scalar", "always-wide"]:
            for pattern in ["sound", "space::sound<1>", "so*"]:
                report = self.report("run", "--engine", engine, "--kernel", pattern, program, status=0)
                self.assertEqual(report["findings"], [])
                self.assertEqual(report["notices"], ["racy(int*) was not checked, because --kernel leaves it out."])
        self.assertEqual(kinds(self.report("run", "--kernel", "racy", program, status=66)), {"data-race"})
        self.assertIn("--kernel racy program", self.last.stderr)
        self.assertEqual(kinds(self.report("run", "--kernel", "sound", program, "--", "trap", status=66)), {"assert"})
        self.heddle("explore", "--schedules", "5", "--kernel", "sound", program)
        self.refused(["run", "--kernel", "sond", program], "names no kernel")

    def test_a_run_that_is_cut_short_gives_its_findings_so_far(self):
        program = self.build(ENDLESS)
        report = self.report("run", "--time-limit", "0.3", program, status=125)
        self.assertEqual(report["coverage"], "cut-short")
        self.assertRegex(report["unfinished"], "the run was cut short.*--time-limit")
        self.assertIn("cut short", self.shell("./" + program, status=125, HEDDLE_OPTIONS="--time-limit 0.3").stderr)
        with subprocess.Popen([HEDDLE, "run", program, "--", "race"], cwd=self.folder, stdout=subprocess.PIPE,
                              stderr=subprocess.PIPE, text=True) as running:
            running.stdout.readline()
            running.send_signal(signal.SIGINT)
            said = running.communicate()[1]
        self.assertEqual(running.returncode, -signal.SIGINT)
        self.assertRegex(said, "(?s)data-race.*the run was cut short")

    def test_a_search_does_not_repeat_the_set_up(self):
        source = """\
            #include <cstdio>
            #include <unistd.h>
            __global__ void last(int* data) { atomicExch(data, threadIdx.x / 32); }
            int main() {
              FILE *log = fopen("log", "a"), *input = fopen("program.cu", "r");
              fputc('x', log), fflush(log);
              fclose(fopen("temporary", "w"));
              if (!KEEPS_LOG) fclose(log);
              int* data;
              cudaMallocManaged(&data, 4);
              printf("begun "), fflush(stdout), printf("buffered ");
              last<<<1, 64>>>(data);
              cudaDeviceSynchronize();
              printf("%c %d\\n", fgetc(input), *data);
              return REMOVES && unlink("temporary") != 0;
            }
            """
        log = self.folder / "log"
        for keeps, removes in [(0, 0), (1, 0), (0, 1)]:
            program = self.build(source, f"-DKEEPS_LOG={keeps}", f"-DREMOVES={removes}")
            log.write_text("")
            outcomes = self.report("explore", "--schedules", "40", program, status=0)["outcomes"]
            # Four runs from the start name the two atomics whose order matters.
            self.assertEqual(len(log.read_text()) < 5 + 4, not keeps and not removes)
            self.assertEqual({outcome["stdout"] for outcome in outcomes}, {f"begun buffered # {n}\n" for n in (0, 1)})
            for outcome in outcomes:
                self.assertEqual(self.heddle("run", "--replay", outcome["replay"], program).stdout, outcome["stdout"])


if __name__ == "__main__":
    unittest.main()
