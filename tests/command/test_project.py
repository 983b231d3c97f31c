"""heddle.toml and baselines."""
import json
import shutil
import textwrap
import unittest

from harness import RACY, ROOT, Case, kinds, lines

OLD = """\
__device__ int few[4], total;
__device__ void put(int at) { few[at] = 1; }
__global__ void first() { put(threadIdx.x); }
__global__ void second() {
  total = threadIdx.x;
}
__global__ void swap(int* out) {
  __shared__ int tile[64];
  out[threadIdx.x] = tile[63 - threadIdx.x] + 1;
  tile[threadIdx.x] = 1;
}
int main() {
  int* out;
  cudaMalloc(&out, 256);
  first<<<1, 5>>>();
  second<<<1, 2>>>();
  swap<<<1, 64>>>(out);
}
"""


class Baseline(Case):
    def setUp(self):
        super().setUp()
        self.heddle("run", "--report", "old.json", self.write("app.cu", OLD), status=66)

    def judged(self, text, status, verb="run"):
        return self.report(verb, "--baseline", "old.json", self.write("app.cu", text), status=status)

    def test_it_outlives_edits_elsewhere(self):
        report = self.judged("// New\n\n" + OLD.replace("total = thr", "total  =  thr"), 0)
        self.assertEqual(report["findings"], [])
        self.assertRegex(self.last.stderr, f"0 errors, 0 warnings, {len(report['accepted'])} accepted")
        self.assertGreaterEqual(len(report["accepted"]), 3)
        shutil.copy(self.folder / "report.json", self.folder / "old.json")
        self.judged(OLD, 0)

    def test_a_copy_of_a_bad_line_is_new(self):
        copied = OLD.replace("  total = threadIdx.x;\n", "  total = threadIdx.x;\n  __syncthreads();\n" * 2)
        self.assertEqual([lines(finding) for finding in self.judged(copied, 66)["findings"]], [[7, 7]])

    def test_another_kernel_that_misuses_a_helper_is_new(self):
        more = OLD.replace("int main() {", "__global__ void third() { put(threadIdx.x); }\n"
                           "int main() { third<<<1, 6>>>();")
        self.assertEqual([finding["kernel"] for finding in self.judged(more, 66)["findings"]], ["third()"])

    def test_a_report_with_no_fingerprints_goes_by_its_lines(self):
        text = (self.folder / "old.json").read_text()
        self.write("old.json", text.replace('"fingerprints"', '"unknown"'))
        self.judged(OLD, 0)
        self.judged("\n" + OLD, 66)

    def test_bad_baselines_are_refused(self):
        self.refused(["run", "--baseline", "none.json", "app.cu"], "cannot use the baseline 'none.json'")
        self.refused(["run", "--baseline", "app.cu", "app.cu"], "not a heddle report")
        self.refused(["run", "--baseline", "old.json", "--report", "old.json", "app.cu"], "would replace")
        self.assertTrue(json.loads((self.folder / "old.json").read_text())["findings"])


class ProjectFile(Case):
    def test_each_setting_of_version_1(self):
        shutil.copy(ROOT / "tests/formats/project-1.toml", self.folder / "heddle.toml")
        self.write("accepted.txt", "data-race kernel=mirror\n")
        self.write("app.cu", textwrap.dedent(RACY).replace("1, 64", "1, THREADS"))
        report = self.report("explore", "app.cu", status=66)
        self.assertEqual((kinds(report), report["schedules"], len(report["accepted"])), ({"leak"}, 7, 1))
        self.assertNotIn("unused", self.last.stderr)
        self.assertEqual(self.report("explore", "--leaks=false", "--schedules", 2, "app.cu", status=0)["schedules"], 2)
        self.heddle("run", "--replay", report["findings"][0]["replay"], "app.cu", status=66)
        self.heddle("cc", "-DTHREADS=64", "app.cu", "-o", "app")
        self.assertEqual(kinds(self.report("run", "--project", "", "app")), {"data-race"})
        self.assertIn("unused suppression: data-race kernel=relax",
                      self.heddle("run", "sh", "-c", "./app", status=66).stderr)

    def test_it_is_found_from_the_program_wherever_that_runs(self):
        (self.folder / "project/build").mkdir(parents=True)
        self.build(RACY, name="project/build/app")
        self.heddle("run", "--report", "project/known.json", "project/build/app", status=66)
        self.write("project/heddle.toml", '\ufeff# ours\r\nbaseline = "known.json"\r\n')
        self.assertIn("1 accepted", self.shell("project/build/app").stderr)
        self.heddle("explore", "--schedules", 3, "project/build/app")
        self.shell("sh", "-c", 'cd project/build && "$0" run sh -c "cd / && \\"$PWD/app\\""', self.command)

    def test_a_mistake_is_named_with_its_line(self):
        program = self.build(RACY)
        for text, cause in [("\ncolour = 1", "heddle.toml:2: 'colour' is no option"),
                            ("[explore]\nschedules = 0", ":2: 'schedules' takes a whole number"),
                            ("[run]\ndepth = 2", "is no option of `heddle run`"),
                            ("[walk]\nseed = 2", "is no option of `heddle walk`"),
                            ("gpu = ['t4', 'a100']", "takes one value"), ("leaks = 2", "takes true or false"),
                            ("gpu = t4", "heddle.toml:1: "), ("version = 2", "only version 1"),
                            ("accept = ['race']", "heddle.toml: 'race' is not a kind"), ("gdb = true", "command line")]:
            with self.subTest(text):
                self.write("heddle.toml", text)
                self.refused(["run", program], cause)


if __name__ == "__main__":
    unittest.main()
