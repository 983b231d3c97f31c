import unittest

from harness import ROOT, Case, kinds

VARIANTS = {
    "changed_flag": (["broken", "volatile"], ["third-barrier", "syncthreads-or"]),
    "tile_loop": (["broken"], ["fixed"]),
    "reverse_exchange": (["broken", "values-differ"], ["fixed", "values-agree"]),
    "swap_sector": (["broken", "broken-with-barrier"], ["fixed"]),
    "rotating_accumulate": (["broken", "histogram-broken"], ["fixed", "histogram-fixed"]),
}


class Scenarios(Case):
    def test_each_is_caught_when_broken_and_passes_when_fixed(self):
        for name, (broken, fixed) in VARIANTS.items():
            self.heddle("cc", ROOT / f"scenarios/{name}.cu", "-o", name)
            for variant in broken:
                with self.subTest(name=name, variant=variant):
                    self.assertIn("data-race", kinds(self.report("run", name, "--", variant, status=66)))
            for variant in fixed:
                with self.subTest(name=name, variant=variant):
                    report = self.report("explore", "--schedules", 10, name, "--", variant, status=0)
                    self.assertEqual([outcome["stdout"] for outcome in report["outcomes"]], ["ok\n"])
                    self.assertEqual(kinds(report, "warning"), {"data-race"} if variant == "values-agree" else set())
        self.heddle("run", "--strict", "reverse_exchange", "--", "values-agree", status=66)
        self.assertEqual(self.heddle("run", "changed_flag", "--", "syncthreads-or", "full").stdout, "ok\n")
        self.assertLessEqual({"livelock", "exit-status"}, kinds(self.report("explore", "changed_flag")))


if __name__ == "__main__":
    unittest.main()
