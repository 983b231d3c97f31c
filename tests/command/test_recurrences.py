"""A mistake that every block of a large launch makes: a few blocks run as threads, and the verdict is the same."""
import unittest

from harness import engines, find, lines
from large import SHAPE, Large, every

# `raw` has never been written.
RAW = SHAPE.replace("int choice)", "int choice, int* raw)").replace(": -1);", ": -1, raw);").replace(
    "int *data, *flag, digest = 0;", "int *data, *flag, *raw, digest = 0; cudaMalloc(&raw, 4 << 16);").replace(
    "tile[256];", "tile[256], bins[8];")


def pairs(report):
    return sorted((one["kind"], one["severity"], lines(one)) for one in every(report))


class Recurrences(Large):
    def check(self, body):
        usual, scalar = self.both(self.build(RAW.replace("BODY", body)), status=66)
        self.assertRegex(engines(usual)["kernel"], r"^wide, but for [1-8] of its 256 blocks")
        self.assertEqual(pairs(usual), pairs(scalar))
        return usual, scalar

    def test_races_in_global_memory(self):
        for name, body in {
            "a sum": "if (t == 0) *flag += tile[1];",
            "a sum of zeros": "if (t == 0) *flag += tile[1] / 9;",
            "a histogram": "++flag[tile[t]];",
            "within each block": "flag[blockIdx.x] += tile[t];",
            "no blockIdx": "flag[t] = i;",
            "in place": "if (i != 0) data[i] = tile[t] + (t == 0 ? 0 : data[i - 1]);",
            "each block clears the sum": "if (t == 0) *flag = blockIdx.x;\n__syncthreads();\natomicAdd(flag, 1);",
        }.items():
            with self.subTest(name):
                usual, _ = self.check(body)
                self.assertGreater(find(usual, "data-race")["count"], 250)

    def test_the_block_that_sets_up_for_the_others_still_runs_first(self):
        for body in ["if (i == 0) *raw = 3;\n__syncthreads();\ndata[i] = *raw;",
                     "if (i == 0) *flag = 3;\n__syncthreads();\natomicAdd(flag, 1);"]:
            with self.subTest(body):
                usual, _ = self.check(body)
                self.assertEqual(self.last.stdout, self.expected)
                self.assertGreater(find(usual, "data-race")["count"], 2000)

    def test_uses_of_unset_values(self):
        for name, body in {
            "shared": "if (bins[t % 8] > 3) data[i] = 0;",
            "global": "if (raw[i] > 3) data[i] = 0;",
            "a sum": "raw[i] += tile[t];",
            "a local": "int own; if (t < 100) own = tile[t]; data[i] = own + 1;",
            "a branch on a local": "int own; if (t < 100) own = tile[t]; if (own == 3) data[i] = 0;",
        }.items():
            with self.subTest(name):
                usual, scalar = self.check(body)
                self.assertEqual(*[find(run, "uninitialized-read")["count"] for run in (usual, scalar)])

    def test_memory_that_was_never_written_reads_as_zeros_in_every_block(self):
        managed = RAW.replace("cudaMalloc(&raw", "cudaMallocManaged(&raw")
        for body in ["data[i] = raw[i] + 1;", "data[i] = bins[t % 8] + 1;\n__syncthreads();\nif (t < 8) bins[t] = i;"]:
            with self.subTest(body):
                self.both(self.build(managed.replace("BODY", body)), status=66)
                self.assertEqual(self.last.stdout, self.expected)

    def test_an_atomic_on_unset_memory_is_one_finding_and_sets_it(self):
        for body in ["atomicAdd(&bins[t % 8], 1);\n__syncthreads();\nif (bins[t % 8] > 3) data[i] = 0;",
                     "if (t == 0) atomicAdd(raw, 1);"]:
            with self.subTest(body):
                self.assertEqual(len(every(self.check(body)[0])), 1)

    def test_an_atomic_store_to_unset_memory_is_no_mistake(self):
        twice = RAW.replace("cudaDeviceS", "kernel<<<256, 256>>>(data, flag, 0, raw);\ncudaDeviceS")
        program = self.build(twice.replace("BODY", """\
            if (choice < 0) atomicExch(&raw[i], t);
            if (choice >= 0) data[i] += raw[i];"""))
        self.assertEqual(engines(self.both(program, status=0)[0]), {"kernel": "wide."})
        self.assertEqual(self.last.stdout, self.expected)

    def test_another_mistake_of_one_late_block_is_not_lost(self):
        for name, body in {
            "a read of the same word": "if (t == 0) *flag += 1;\nif (i == 200 * 256 + 1) data[i] = *flag;",
            "another word": "if (t == 0) *flag += 1;\nif (blockIdx.x == 200) flag[9] = t;",
            "another source": "data[i] += raw[i];\nif (blockIdx.x == 200) data[i] += bins[0];",
            "a race beside a use": "data[i] += raw[i];\nif (t == 0) *flag += 1;",
        }.items():
            with self.subTest(name):
                self.assertEqual(len(every(self.check(body)[0])), 2)

    def test_a_race_that_the_last_blocks_do_not_make_again_is_reported(self):
        """The blocks that are left find the greatest value there already, and store nothing."""
        usual, _ = self.check("if (t == 0 && i >= *flag)\n*flag = i + 1;")
        [stores] = [one for one in every(usual) if set(lines(one)) == {9}]
        self.assertIn("--engine scalar names the other thread", stores["notes"][0])

    def test_what_only_looks_like_a_race_is_not_counted_as_one(self):
        """Each block has a true race too, so that races are being counted."""
        racing = "if (t == 0) flag[1] = i;\n"
        for name, (body, options) in {
            "lockstep": ("data[i] = t; data[i ^ 1] += 1;", ("--warps", "lockstep")),
            "half a warp": ("if (t < 16) data[i] = t, __syncwarp(0xffff), data[i ^ 1] += 1;", ()),
            "two sizes": ("reinterpret_cast<char*>(&raw[i])[1] = 1; raw[i] = t; data[i] = raw[i];", ()),
            "the last ticket": ("if (t == 0 && atomicAdd(flag, 1) == 255) *flag = 0;", ()),
        }.items():
            with self.subTest(name):
                usual, _ = self.both(*options, self.build(RAW.replace("BODY", racing + body)), status=66)
                self.assertEqual([set(where) for _, _, where in pairs(usual)], [{8}])

    def test_under_a_seed_and_with_any_number_of_jobs(self):
        program = self.build(RAW.replace("BODY", "++flag[tile[t]];"))
        for seed in ("1", "2"):
            runs = [(self.report("run", "--show-engines", "--seed", seed, "--jobs", jobs, program, status=66),
                     self.last.stdout) for jobs in (1, 3)]
            self.assertRegex(engines(runs[0][0])["kernel"], "^wide, but for")
            self.assertEqual(*[(report["findings"], output) for report, output in runs])


if __name__ == "__main__":
    unittest.main()
