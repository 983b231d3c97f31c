"""Searches over inputs, results that depend on the schedule, and offsets that will overflow."""
import json
import re
import shlex
import sys
import unittest

from harness import HEDDLE, ROOT, Case, find, kinds, lines

FULL_TILE = """\
    #include <cstdlib>
    __global__ void fill(int* out, int n, int tile) {
      const int own = blockIdx.x + 1 < gridDim.x ? tile : OWN;
      for (int i = threadIdx.x; i < own; i += 128) out[blockIdx.x * tile + i] = 1;
      if (n < 0)
        out[0] = 2;
    }
    __global__ void last(const int* in, int n, int* out) { *out = in[n - 1] + 1; }
    int main(int count, char** words) {
      const int n = atoi(words[1] + 2), tile = count > 2 ? atoi(words[2]) : 384;
      int *data, *out;
      cudaMalloc(&data, n * sizeof(int)), cudaMalloc(&out, 4);
      fill<<<(n + tile - 1) / tile, 128>>>(data, n, tile);
      last<<<1, 1>>>(data, n, out);
    }
    """
SIZES = ["--vary", "n=1..20000", "program", "--", "n={n}"]

SUM = """\
    #include <cstdio>
    __global__ void count(int* tickets) { atomicAdd(tickets + 1, atomicAdd(tickets, 1) >= 0); }
    __global__ void sum(Number* total) {
      atomicAdd(total, Number(100.0 / (blockIdx.x + 3)));
    }
    int main(int prints, char**) {
      Number *total, result;
      int* tickets;
      cudaMalloc(&total, sizeof result), cudaMemset(total, 0, sizeof result);
      cudaMalloc(&tickets, 8), cudaMemset(tickets, 0, 8);
      count<<<8, 1>>>(tickets);
      sum<<<40, 1>>>(total);
      cudaMemcpy(&result, total, sizeof result, cudaMemcpyDeviceToHost);
      if (prints > 1) printf("%.9g\\n", double(result));
    }
    """


class Vary(Case):
    def test_it_shrinks_says_where_and_replays(self):
        self.build(FULL_TILE, "-DOWN=n%tile")
        finding = find(self.report("explore", "--html", "page.html", *SIZES, status=66), "uninitialized-read")
        self.assertEqual(finding["inputs"], {"n": "384"})
        self.assertTrue(all(int(at["n"]) % 384 == 0 for at in finding["fails_at"]))
        self.assertRegex(self.last.stderr, r"at n = 384, 768, 1152.*; not at 383 or 385")
        self.assertIn("n=384", (self.folder / "page.html").read_text())
        self.assertNotIn("depends on the schedule", self.last.stderr)
        replay = shlex.split(re.search(r"replay: heddle (.*)", self.last.stderr)[1])
        self.assertEqual(replay[-1], "n=384")
        self.assertEqual(find(self.report(*replay, status=66), "uninitialized-read")["message"], finding["message"])
        self.assertIn("other arguments", self.heddle(*replay[:-1], "n=768", status=125).stderr)

    def test_lists_steps_and_commands(self):
        self.build(FULL_TILE, "-DOWN=n%tile")
        report = self.report("explore", "--vary", "n=100..9000:50", "--vary", "tile=640,96", "--schedules", "60",
                             "sh", "--", "-c", "./program n={n} {tile}; echo {other}", status=66)
        self.assertEqual(find(report, "uninitialized-read")["inputs"], {"n": "2400", "tile": "96"})
        self.assertEqual({outcome["stdout"] for outcome in report["outcomes"]}, {"{other}\n"})
        self.heddle(*shlex.split(re.search(r"replay: heddle (.*)", self.last.stderr)[1]), status=66)

    def test_a_clean_verdict_says_what_ran_and_what_did_not(self):
        self.build(FULL_TILE, "-DOWN=n-blockIdx.x*tile")
        report = self.report("explore", *SIZES, status=0)
        self.assertEqual(report["schedules"], 200)
        self.assertLessEqual({1, 383, 384, 385, 768, 20000}, {int(at["n"]) for at in report["inputs"]})
        self.assertEqual(report["unreached"], [{"file": "program.cu", "lines": [6]}])
        self.assertRegex(self.last.stderr, r"(?s)inputs ran.*n = 1\.\..*20000\n.*none of them reached.*program.cu: 6")
        small = self.report("explore", "--vary", "n=5..44", "--schedules", "40", *SIZES[2:], status=0)
        self.assertEqual([int(at["n"]) for at in small["inputs"]], list(range(5, 45)))

    def test_jobs_change_nothing_and_shards_merge(self):
        self.build(FULL_TILE, "-DOWN=n%tile")
        self.assertEqual(self.report("explore", *SIZES), self.report("explore", "--jobs", "3", *SIZES))
        for shard in "012":
            self.heddle("explore", "--shard", f"{shard}/3", "--report", f"{shard}.json", *SIZES, status=None)
        merged = self.report("merge", "0.json", "1.json", "2.json", status=66)
        self.assertEqual((merged["schedules"], find(merged, "uninitialized-read")["inputs"]), (200, {"n": "384"}))
        self.assertRegex(self.last.stderr, r"(?s)not at 383 or 385.*PROGRAM -- n=384")
        self.assertEqual(merged, self.report("merge", "2.json", "0.json", "1.json"))
        self.assertIn({"file": "program.cu", "lines": [6]}, merged["unreached"])

    def test_it_steers_by_the_device_alone(self):
        """The host neither compares nor divides. One bug is behind a branch, and one has no constant at all."""
        self.build("""\
            #include <cstdlib>
            __global__ void work(int* table, int n, int which) {
              if (which == 0 && 3 * n + 7 == 21007) table[-1] = 0;
              if (which == 1 && n * 2 < 31000) table[n] = 0;
              if (which == 2 && n > 20000 && blockIdx.x == 9 && threadIdx.x + n == 30000) table[-1] = 0;
            }
            int main(int, char** words) {
              int* table;
              cudaMalloc(&table, 15431 * sizeof(int));
              work<<<atoi(words[3]), 1>>>(table, atoi(words[1]), atoi(words[2]));
            }
            """)
        for which, smallest, options in [(0, 7000, []), (1, 15431, []), (2, 30000, ["--engine", "always-wide"])]:
            report = self.report("explore", "--fail-fast", "--schedules", "40", *options, "--vary", "n=1..1000000",
                                 "program", "--", "{n}", which, 10 if which == 2 else 1, status=66)
            self.assertEqual(find(report, "out-of-bounds")["inputs"], {"n": str(smallest)})

    def test_a_bug_that_needs_a_size_and_a_schedule(self):
        self.build("""\
            #include <cstdlib>
            __device__ int next, last;
            __global__ void draw() { if (atomicAdd(&next, 1) == 0) last = blockIdx.x; }
            int main(int, char** words) {
              draw<<<(atoi(words[1]) + 299) / 300, 1>>>();
              int first;
              cudaMemcpyFromSymbol(&first, last, sizeof first);
              return first != 0;
            }
            """)
        report = self.report("explore", "--vary", "n=1..9000", "program", "--", "{n}", status=66)
        self.assertEqual(find(report, "exit-status")["inputs"], {"n": "301"})

    def test_fix_verifies_over_the_same_inputs(self):
        self.write("program.cu", """\
            #include <cstdlib>
            __global__ void reverse(int* out, int n) {
              __shared__ int slots[64];
              slots[threadIdx.x] = n;
              out[threadIdx.x] = slots[n % 1000 == 0 ? 63 - threadIdx.x : threadIdx.x];
            }
            int main(int, char** words) {
              int* out;
              cudaMalloc(&out, 256);
              reverse<<<1, 64>>>(out, atoi(words[1]));
            }
            """)
        done = self.heddle("fix", "--vary", "n=1..50000", "--schedules", "40", "program.cu", "--", "{n}")
        self.assertIn("+  __syncthreads();", done.stdout)
        self.assertRegex(done.stderr, r"(?s)n=1000, the smallest.*over the same \d+ inputs")

    def test_bad_input_is_named(self):
        self.build(FULL_TILE, "-DOWN=0")
        for value, cause in [("n", "NAME=LOW..HIGH"), ("n=9..1", "upwards"), ("n=1..x", "whole numbers"),
                             ("n=1..9:0", "upwards"), ("n=1,,2", "empty"), ("n=1..99999999999999", "below 2^40"),
                             ("m=1..9", "no argument of the program holds {m}")]:
            self.refused(["explore", "--vary", value, *SIZES[2:]], cause)
        self.refused(["explore", "--vary", "n=1,2", *SIZES], "varied twice")
        self.refused(["explore", "--strategy", "exhaustive", *SIZES], "one input")
        self.write("other.json", json.dumps({"version": 1, "findings": []}))
        self.refused(["explore", "--same-inputs", "other.json", *SIZES], "none of the inputs")

    def test_each_bug_of_the_benchmark_is_found_and_shrunk(self):
        output = self.shell(sys.executable, ROOT / "tests/bench/sizes.py", "--seeds", "1", HEDDLE=HEDDLE).stdout
        self.assertEqual(output.count("missed 0"), 20)


class Order(Case):
    def test_float_atomics_are_named(self):
        self.build(SUM, "-DNumber=float")
        report = self.report("explore", "--schedules", "30", "program", "--", "print", status=0)
        finding = find(report, "nondeterminism")
        self.assertEqual((finding["severity"], lines(finding)), ("warning", [4, 4]))
        self.assertNotEqual(*(at["block"] for at in finding["locations"]))
        tokens = [finding["replay"], finding["notes"][-1].split()[-1]]
        self.assertNotEqual(*(self.heddle("run", "--replay", token, "program", "--", "print").stdout
                              for token in tokens))

    def test_deterministic_goes_by_the_bytes_that_the_host_gets(self):
        self.build(SUM, "-DNumber=float")
        self.assertEqual(self.report("explore", "--schedules", "30", "program", status=0)["findings"], [])
        report = self.report("explore", "--schedules", "30", "--deterministic", "--jobs", "2", "program", status=66)
        self.assertEqual((kinds(report), lines(report["findings"][0])), ({"nondeterminism"}, [4, 4]))
        self.build(SUM, "-DNumber=int")
        self.assertEqual(self.report("explore", "--deterministic", "program", "--", "print", status=0)["findings"], [])

    def test_the_order_of_a_queue(self):
        self.build("""\
            __global__ void gather(int* queue) {
              queue[1 + atomicAdd(queue, 1)] = blockIdx.x;
            }
            int main() {
              int* queue;
              cudaMallocManaged(&queue, 40), cudaMemset(queue, 0, 40);
              gather<<<9, 1>>>(queue);
              cudaFree(queue);
            }
            """)
        finding = find(self.report("explore", "--deterministic", "--fail-fast", "program", status=66), "nondeterminism")
        self.assertEqual(lines(finding), [2, 2])
        self.assertIn("scan", finding["help"])

    def test_output_that_varies_by_itself_is_no_finding(self):
        self.build("#include <unistd.h>\n" + SUM.replace("double(result)", "double(getpid())"), "-DNumber=int")
        report = self.report("explore", "--schedules", "9", "--deterministic", "program", "--", "print", status=0)
        self.assertEqual((len(report["outcomes"]), report["findings"]), (9, []))


class Offsets(Case):
    def test_only_one_that_grows_with_its_buffer_is_noted(self):
        self.build("""\
            __global__ void work(float* a, double* b, const int* rows, int width, int n) {
              const int column = threadIdx.x;
              a[int(blockIdx.x) * width + column] = 0;
              b[rows[blockIdx.x] * width + threadIdx.x] = 0;
              a[size_t(blockIdx.x) * width + column] = 1;
              (b + size_t(blockIdx.x) * width)[threadIdx.y * width + column] = 1;
              if (const int i = blockIdx.x * blockDim.x + column; i < n) a[i] = 2;
            }
            int main() {
              float* a;
              double* b;
              int* rows;
              cudaMalloc(&a, 4 * 64 * sizeof *a), cudaMalloc(&b, 4 * 64 * sizeof *b), cudaMallocManaged(&rows, 16);
              for (int i = 0; i < 4; ++i) rows[i] = i;
              work<<<4, 64>>>(a, b, rows, 64, 256);
            }
            """)
        self.assertEqual(self.report("run", "program", status=0)["findings"], [])
        notes = {lines(one)[0]: one for one in self.report("run", "--advise", "program", status=0)["findings"]}
        self.assertEqual({line: one["message"] for line, one in notes.items()},
                         {3: "this offset will overflow when `a` has about 8 GiB",
                          4: "this offset will overflow when `b` has about 32 GiB"})
        self.assertTrue(find(self.report("run", "--replay", notes[3]["replay"], "program", status=0), "narrow-offset"))


if __name__ == "__main__":
    unittest.main()
