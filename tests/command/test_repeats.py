"""A launch that only repeats an earlier one is not run, and nothing but the report's count of those shows that."""
import os
import unittest

from harness import ROOT, Case, kinds

WAYS = [[], ["--engine", "scalar"], ["--engine", "always-wide", "--stress", "16", "--jobs", "2"], ["--seed", "1"]]
MISTAKES = {"race": "data-race", "order": "data-race", "thread": "data-race", "freed": "use-after-free",
            "texture": "invalid-pointer", "unset": "uninitialized-read", "piece": "use-after-free"}


class Repeats(Case):
    def setUp(self):
        super().setUp()
        self.heddle("cc", "-std=c++20", "-O1", ROOT / "tests/command/repeats.cu", "-o", "program", "-lcublas")

    def compare(self, way, name):
        """The usual report, which must be that of a run of every launch."""
        every = self.report("run", "--run-repeats", *way, "program", "--", name)
        expected = self.last
        usual = self.report("run", *way, "program", "--", name, status=expected.returncode)
        self.assertEqual(self.last.stdout, expected.stdout)
        self.assertEqual(every["repeats"], 0)
        self.assertEqual(dict(usual, repeats=0), every)
        return usual

    def test_whatever_changes_in_a_loop_is_noticed(self):
        for name in self.shell("./program").stdout.split():
            group, what = name.split("_", 1)
            with self.subTest(name):
                reports = [self.compare(way, name) for way in WAYS]
                self.assertEqual(kinds(reports[0]), {MISTAKES[what]} if group == "wrong" else set())
                if group == "never":
                    self.assertEqual([report["repeats"] for report in reports], [0] * len(WAYS))
                else:
                    self.assertGreaterEqual(reports[2]["repeats"], 3)

    def test_generated_loops_give_what_they_do_when_every_launch_runs(self):
        count = int(os.environ.get("HEDDLE_REPEATED_LOOPS", "60"))
        reports = []
        for seed in range(count):
            with self.subTest(seed):
                reports.append(self.compare(WAYS[seed // 12 % len(WAYS)], seed))
        self.assertGreater(sum(report["repeats"] > 0 for report in reports), count / 3)
        self.assertGreater(sum(report["repeats"] > 0 and bool(kinds(report)) for report in reports), count / 20)


if __name__ == "__main__":
    unittest.main()
