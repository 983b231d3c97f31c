import shutil
import unittest

from harness import ROOT, Case, kinds


class Scenarios(Case):
    def test_each_is_caught_and_passes_with_its_patch(self):
        scenarios = shutil.copytree(ROOT / "scenarios", self.folder / "scenarios")
        for source in sorted(scenarios.glob("*.cu")):
            with self.subTest(source.name):
                self.assertIn("data-race", kinds(self.report("run", source, status=66)))
                self.shell("git", "apply", source.with_suffix(".patch"))
                report = self.report("explore", "--strict", "--schedules", 10, source, status=0)
                self.assertEqual([outcome["stdout"] for outcome in report["outcomes"]], ["ok\n"])
        self.assertEqual(self.heddle("run", "scenarios/changed_flag.cu", "--", "full").stdout, "ok\n")

    def test_the_flag_gives_hangs_and_wrong_results(self):
        report = self.report("explore", ROOT / "scenarios/changed_flag.cu")
        self.assertLessEqual({"livelock", "exit-status"}, kinds(report))


if __name__ == "__main__":
    unittest.main()
