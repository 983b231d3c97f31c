#!/usr/bin/env python3
"""Measures how many schedules each strategy takes to reach a bug that only some schedules show.

Run it from the project's root, after tools/setup. A figure is the mean over ten seeds, and a miss counts as 300.
"""
import json
import os
import re
import subprocess
import tempfile
from pathlib import Path
from statistics import geometric_mean, mean

ROOT = Path(__file__).resolve().parents[2]
HEDDLE = os.path.abspath(os.environ.get("HEDDLE", "build/bin/heddle"))
BUDGET = 300
STRATEGIES = ("random", "pct")


def cases() -> list[tuple[Path, str, list[str]]]:
    """Each source, the kinds of finding that count, and its options."""
    found = [(ROOT / "scenarios/changed_flag.cu", "livelock", ["--warps", warps])
             for warps in ("independent", "lockstep")]
    for source in sorted(ROOT.glob("tests/corpus/bugs/*.cu")):
        says = dict(re.findall(r"^// ([a-z]+): (.*)$", source.read_text(), re.M))
        if "explore" in says:
            found.append((source, says["explore"], says.get("options", "").split()))
    return found


def first_failure(folder: str, kinds: str, options: list[str]) -> int:
    report = Path(folder, "report.json")
    # A schedule does not depend on the budget, so a small one may do.
    for budget in (BUDGET // 20, BUDGET // 4, BUDGET):
        subprocess.run([HEDDLE, "explore", "--schedules", str(budget), "--report", report, *options,
                        f"{folder}/program"], stdin=subprocess.DEVNULL, capture_output=True)
        findings = json.loads(report.read_text())["findings"]
        if found := [int(finding["schedule"]) + 1 for finding in findings if finding["kind"] in kinds.split("|")]:
            return min(found)
    return BUDGET


def main() -> None:
    table = []
    for source, kinds, options in cases():
        with tempfile.TemporaryDirectory() as folder:
            subprocess.run([HEDDLE, "cc", f"-I{ROOT}/tests/corpus", source, "-o", f"{folder}/program"], check=True)
            rows = [[first_failure(folder, kinds, [*options, "--strategy", strategy, "--seed", str(seed)])
                     for seed in range(10)] for strategy in STRATEGIES]
        table.append([mean(row) for row in rows])
        print(source.stem, *options[1:], *(f"{name} {mean(row):.0f} (worst {max(row)})"
                                           for name, row in zip(STRATEGIES, rows)), flush=True)
    print("geometric mean", *(f"{name} {geometric_mean(column):.1f}" for name, column in zip(STRATEGIES, zip(*table))))


if __name__ == "__main__":
    main()
