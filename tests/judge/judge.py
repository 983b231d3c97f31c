"""Runs seeded programs on a GPU, and holds heddle to its answers. README.md has the commands."""
import argparse
import gzip
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import forms
import instructions

HERE = Path(__file__).resolve().parent
BATCH = 50


class Side:
    """NVIDIA's tools and a GPU, or else heddle. Each method gives a line for each seed."""

    def __init__(self, heddle: str, folder: Path) -> None:
        self.heddle, self.folder = heddle, folder

    def build(self, name: str) -> list[str]:
        program = str(self.folder / name)
        compiler = [self.heddle, "cc"] if self.heddle else ["nvcc"]
        subprocess.run([*compiler, "-std=c++17", "-arch=sm_90", "-w", HERE / f"{name}.cu", "-o", program, "-lcuda",
                        "-lcublas", "-lnvrtc"], check=True)
        return [self.heddle, "run", program, "--"] if self.heddle else ["timeout", "60", program]

    @staticmethod
    def lines(command: list[str], count: int) -> list[str]:
        done = subprocess.run(command, capture_output=True, text=True)
        return (done.stdout.split("\n")[:-1] + [f"failed: {done.stderr[:200]!r}"] * count)[:count]

    def instructions(self, seeds: range) -> list[str]:
        command = self.build("kernels")

        def run(first: int) -> list[str]:
            batch = range(first, min(first + BATCH, seeds.stop))
            module = self.folder / f"{first}.ptx"
            module.write_text(forms.HEAD + "".join(map(instructions.kernel, batch)))
            return self.lines([*command, str(module), *(f"k{seed}" for seed in batch)], len(batch))

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            return [line for batch in pool.map(run, seeds[::BATCH]) for line in batch]

    def calls(self, seeds: range) -> list[str]:
        command = self.build("calls")
        lines: list[str] = []
        while len(lines) < len(seeds):
            batch = self.lines([*command, str(seeds[len(lines)]), "250"], min(250, len(seeds) - len(lines)))
            lines += batch[:next((i + 1 for i, line in enumerate(batch) if line.startswith("failed")), None)]
        return lines


def difference(kind: str, seed: int, ours: str, theirs: str) -> str:
    if "failed" in ours + theirs:
        return f"{ours[:250]}, and not {theirs[:250]}"
    for place, (a, b) in enumerate(zip(ours.split(), theirs.split(), strict=True)):
        if kind == "calls" and a != b:
            return f"after {' '.join(ours.split()[:place])}: {a}, and not {b}"
        if kind == "instructions" and not instructions.agree(seed, int(a, 16), int(b, 16)):
            return f"{instructions.statement(seed)} gives {a} in thread {place}, and not {b}"
    return ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["instructions", "calls"])
    parser.add_argument("answers", type=Path, help="a compressed file of the first seed, and then a line for each")
    side = parser.add_mutually_exclusive_group(required=True)
    side.add_argument("--record", nargs=2, type=int, metavar=("FIRST", "COUNT"), help="write the GPU's answers")
    side.add_argument("--heddle", default="", help="compare this command's with them")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        ask = getattr(Side(options.heddle, Path(folder)), options.kind)
        if options.record:
            first, count = options.record
            text = "\n".join([str(first), *ask(range(first, first + count))])
            options.answers.write_bytes(gzip.compress(text.encode()))
            return
        head, *recorded = gzip.decompress(options.answers.read_bytes()).decode().split("\n")
        seeds = range(int(head), int(head) + len(recorded))
        pairs = zip(seeds, ask(seeds), recorded)
        differences = [(seed, difference(options.kind, seed, ours, theirs)) for seed, ours, theirs in pairs]
    short = [f"{seed}: {why}" for seed, why in differences if why]
    print(*short, f"{len(seeds) - len(short)} of {len(seeds)} agree", sep="\n")
    sys.exit(1 if short else 0)


if __name__ == "__main__":
    main()
