#!/usr/bin/env python3
"""Measures how many runs `heddle explore --vary` takes to the first failure, beside uniform sampling.

Run it from the project's root, after tools/setup. heddle's figure is the mean over the seeds, and a miss counts as the
whole budget and uniform sampling after it. That of uniform sampling, without repeats, is exact: (N + 1) / (K + 1),
where K of the N inputs fail. Each run's verdict is compared with the table, and so is the smallest input.
"""
import argparse
import itertools
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import geometric_mean, mean
from typing import NamedTuple

HEDDLE = os.path.abspath(os.environ.get("HEDDLE", "build/bin/heddle"))
BUDGET = 200


class Bug(NamedTuple):
    name: str
    most: int
    fails: Callable[[int, int], bool]
    second: Sequence[int] = (0,)


BUGS = [
    Bug("full-tile", 20000, lambda n, _: n % 640 == 0),
    Bug("spare-block", 20000, lambda n, _: n % 256 == 0),
    Bug("end-mark", 20000, lambda n, _: n == 2500),
    Bug("limits-disagree", 20000, lambda n, _: 2000 < n < 2048),
    Bug("gap-in-dispatch", 20000, lambda n, _: n == 1536),
    Bug("static-shared", 20000, lambda n, _: 12256 < n <= 12288),
    Bug("grid-too-high", 200000, lambda n, _: n in (131071, 131072)),
    Bug("few-rows", 4096, lambda n, _: n == 6),
    Bug("local-array", 4096, lambda n, _: 16 < n <= 24),
    Bug("power-of-two", 20000, lambda n, _: n == 1024),
    Bug("misaligned", 20000, lambda n, _: n % 128 == 0 and n <= 4096 and n % 512 != 0),
    Bug("empty-split", 50000, lambda n, _: n > 4000 and n % 512 == 0),
    Bug("second-pass", 100000, lambda n, _: 32768 < n < 32896),
    Bug("warp-and-one", 1024, lambda n, _: n == 33),
    Bug("queue", 20000, lambda n, _: 2100 < n <= 2103),
    Bug("count-wraps", 50000, lambda n, _: n >= 9000 and n % 256 == 0),
    Bug("tile-of-one", 20000, lambda n, _: n > 1 and n % 448 == 1),
    Bug("guards-dropped", 100, lambda rows, columns: columns % 96 == 0 and rows % 4 != 0, range(1, 1001)),
    Bug("block-too-large", 500, lambda rows, columns: columns > 32 and 0 <= 1024 - rows * columns < rows,
        range(1, 501)),
    Bug("capped-grid", 50000, lambda n, size: 64 * size < n <= 8192, (96, 128, 256)),
]


def search(bug: Bug, program: str, seed: int, smallest: tuple[int, int]) -> tuple[int, list[str]]:
    """The runs to the first failure, or 0, and what is wrong."""
    second = (f"{bug.second[0]}..{bug.second[-1]}" if isinstance(bug.second, range)
              else ",".join(map(str, bug.second)))
    subprocess.run([HEDDLE, "explore", "--fail-fast", "--schedules", str(BUDGET), "--seed", str(seed), "--report",
                    f"{program}.json", "--vary", f"a=1..{bug.most}", "--vary", f"b={second}", program, "--", bug.name,
                    "{a}", "{b}"], stdin=subprocess.DEVNULL, capture_output=True)
    report = json.loads(Path(f"{program}.json").read_text())
    failed = {(int(at["a"]), int(at["b"])) for finding in report["findings"] for at in finding["fails_at"]}
    ran = {(int(at["a"]), int(at["b"])) for at in report["inputs"]}
    wrong = [f"seed {seed}: the verdict at {at} is not the table's" for at in ran if bug.fails(*at) != (at in failed)]
    if failed and min(failed) != smallest:
        wrong.append(f"seed {seed}: shrunk to {min(failed)}, and not to {smallest}")
    return report["schedules"] if failed else 0, wrong


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    seeds = range(1, parser.parse_args().seeds + 1)
    ratios, problems = [], []
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([HEDDLE, "cc", "-std=c++20", Path(__file__).with_suffix(".cu"), "-o", f"{folder}/sizes"],
                       check=True)
        for bug in BUGS:
            failing = [at for at in itertools.product(range(1, bug.most + 1), bug.second) if bug.fails(*at)]
            uniform = (bug.most * len(bug.second) + 1) / (len(failing) + 1)
            runs, wrong = zip(*(search(bug, f"{folder}/sizes", seed, failing[0]) for seed in seeds))
            own = mean(count or BUDGET + uniform for count in runs)
            ratios.append(uniform / own)
            problems += [f"{bug.name}, {text}" for texts in wrong for text in texts]
            print(f"{bug.name:16} heddle {own:6.1f}  missed {runs.count(0)}  uniform {uniform:7.0f}", flush=True)
    print(*problems, f"uniform sampling takes {geometric_mean(ratios):.1f} times as many runs", sep="\n")
    return 1 if problems or geometric_mean(ratios) < 10 else 0


if __name__ == "__main__":
    sys.exit(main())
