"""What tests get that programs get: reports, tokens and shrinking; and coverage."""
import json
import re
import unittest

from harness import RACY, Case, find, kinds, lines

TESTS = """\
    #include <heddle/gtest.h>
    #include <heddle/rapidcheck.h>
    #include <rapidcheck/gtest.h>
    __global__ void bump(int* total) { ++*total; }
    __global__ void sell(int* seats) { if (atomicAdd(seats, 0) > 0) atomicSub(seats, 1); }
    HEDDLE_TEST(Seats, AreNotOversold) {
      heddle::Buffer<int> seats{1};
      sell<<<2, 1>>>(seats.get());
      EXPECT_EQ(seats.read()[0], 0);
    }
    RC_GTEST_PROP(Total, Counts, (heddle::LaunchShape shape, heddle::Schedule schedule)) {
      heddle::run(schedule, [&] {
        heddle::Buffer<int> total{0};
        bump<<<shape.blocks, shape.threads>>>(total.get());
        RC_ASSERT(total.read()[0] == 1);
      });
    }
    TEST(Expected, Race) {
      heddle::Buffer<int> total{0};
      EXPECT_THAT(heddle::run([&] { bump<<<1, 2>>>(total.get()); }), heddle::Finds(heddle::Kind::DataRace));
    }
    """
BRANCHES = """\
    __device__ int unused(int x) {
      return x + 1;
    }
    __device__ int twice(int x) {
      return 2 * x;
    }
    __global__ void used(int* out) {
      int sum = twice(threadIdx.x);
      for (int i = 0; i < 3; ++i)
        sum += twice(i);
      if (threadIdx.x < 5)
        out[blockIdx.x * 5 + threadIdx.x] = sum;
      if (sum < 0)
        return;
    }
    __global__ void idle(int* out) {
      if (*out != 0) *out = 0;
    }
    int main() { int* out; cudaMalloc(&out, 4 * 5 * 2000); used<<<BLOCKS, 32>>>(out); }
    """


class Frameworks(Case):
    def test_a_failing_test_fills_the_reports_and_can_be_shrunk(self):
        self.build(TESTS, "-std=c++20", "-lrapidcheck", "-lgmock", "-lgtest", "-lgtest_main")
        report = self.report("run", "--sarif", "s", "--html", "h.html", "program", status=1, RC_PARAMS="seed=1")
        printed = self.last.stdout
        self.assertEqual([(one["kind"], lines(one)) for one in report["findings"]],
                         [("data-race", [4, 4]), ("exit-status", [9])])
        race, wrong = find(report, "data-race"), find(report, "exit-status")
        self.assertRegex(printed, rf"(?s)Falsifiable.*error\[data-race\].*{race['replay']}")
        results = json.loads((self.folder / "s").read_text())["runs"][0]["results"]
        self.assertEqual([one["properties"]["replay"].split("=")[-1].strip("'") for one in results],
                         ["Total.Counts", "Seats.AreNotOversold"])
        self.assertIn("race on `total[0]`", (self.folder / "h.html").read_text())
        self.assertEqual(self.report("run", "program", "--", "--gtest_filter=Expected.*", status=0)["findings"], [])
        again = self.report("run", "--replay", race["replay"], "program", "--", race["arguments"], status=1)
        self.assertEqual(kinds(again), {"data-race"})
        shrunk = self.report("shrink", "--replay", wrong["replay"], "program", "--", wrong["arguments"], status=1)
        self.assertEqual(shrunk["preemptions"], 1)
        self.assertIn("is preempted at program.cu:5", self.last.stderr)
        self.heddle("run", "--replay", shrunk["shrunk"], "program", "--", wrong["arguments"], status=1)

    def counts(self, *words):
        self.last = self.heddle(*words, "--coverage", "c.lcov", "program.cu")
        text = (self.folder / "c.lcov").read_text()
        self.assertIn(f"SF:{self.folder}/program.cu\n", text)
        return ({int(line): int(count) for line, count in re.findall(r"^DA:(\d+),(\d+)", text, re.M)},
                [(int(line), count) for line, count in re.findall(r"^BRDA:(\d+),\d+,\d+,(.*)", text, re.M)])

    def test_coverage_counts_lines_and_branches(self):
        self.write("program.cu", BRANCHES)
        ran, ways = self.counts("run", "-DBLOCKS=1")
        self.assertEqual([ran[line] for line in (2, 5, 8, 9, 10, 12, 14, 17)], [0, 128, 32, 128, 96, 5, 0, 0])
        self.assertEqual(ways,
                         [(9, "96"), (9, "32"), (11, "5"), (11, "27"), (13, "0"), (13, "32"), (17, "-"), (17, "-")])
        self.assertIn("1 kernel was never launched, and so not checked:\n  idle(int*)", self.last.stderr)
        self.assertEqual(self.counts("explore", "--schedules", 7, "-DBLOCKS=1")[0][12], 35)
        self.assertEqual(self.counts("run", "-DBLOCKS=2000")[0][12], 10000)

    def test_a_replay_keeps_the_flags_of_its_file(self):
        self.write("program.cu", RACY.replace("1, 64", "1, N"))
        replay = self.heddle("run", "-I.", "-DN=64", "program.cu", status=66).stderr.split("replay: heddle")[1]
        again = self.shell("sh", "-c", '"$0"' + replay.splitlines()[0], self.command, status=66)
        self.assertIn("race on", again.stderr)
        program = self.build(RACY, name="built")
        self.refused(["run", "-DN=1", program], "is built already")
        self.assertIn("built without -G", self.heddle("run", "--gdb", program, status=None).stderr)

    def test_sarif_outlives_edits_and_names_files_from_the_repository(self):
        self.shell("git", "init", "--quiet")
        (self.folder / "src").mkdir()
        prints = []
        for above in ("", "// More lines\n\n"):
            self.write("src/k.cu", above + RACY)
            self.shell("sh", "-c", 'cd src && "$0" run --sarif ../s "$PWD/k.cu"', self.command, status=66)
            (run,) = json.loads((self.folder / "s").read_text())["runs"]
            (result,) = run["results"]
            self.assertEqual(result["locations"][0]["physicalLocation"]["artifactLocation"],
                             {"uri": "src/k.cu", "uriBaseId": "%SRCROOT%"})
            self.assertIn("barrier", run["tool"]["driver"]["rules"][result["ruleIndex"]]["help"]["text"])
            prints.append(result["partialFingerprints"])
        self.assertEqual(prints[0], prints[1])


if __name__ == "__main__":
    unittest.main()
