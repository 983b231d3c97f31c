#!/usr/bin/env python3
"""Measures the figures of docs/performance.md. Run it from the project's root, after tools/setup.

Needs the Debian packages oclgrind, pocl-opencl-icd, ocl-icd-opencl-dev and opencl-headers, and nvcc for one line.
Name parts to run only those: peers, scaling, explore, compile.
"""
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import geometric_mean

HERE = Path(__file__).resolve().parent
HEDDLE = os.path.abspath(os.environ.get("HEDDLE", "build/bin/heddle"))
SMALL = [f"-I{HERE.parent}/corpus", f"{HERE.parent}/corpus/bugs/classic_reverse_exchange.cu"]
ONE_THREAD = dict(os.environ, POCL_MAX_PTHREAD_COUNT="1", OCLGRIND_NUM_THREADS="1")


def best(runs: int, *command: str) -> tuple[str, float]:
    """Returns the third word of the output, and the least of the times that it gives, on one core."""
    lines = [subprocess.check_output(["taskset", "-c", "0", *command], cwd=HERE, env=ONE_THREAD, text=True).split()
             for _ in range(runs)]
    return lines[0][2], min(float(line[4]) for line in lines)


def wall(*command: str, status: int = 0) -> float:
    times = []
    for _ in range(3):
        start = time.perf_counter()
        if subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True).returncode != status:
            sys.exit(f"{command} failed")
        times.append(time.perf_counter() - start)
    return min(times)


def build(folder: str, *sources: str) -> str:
    subprocess.run([HEDDLE, "cc", "-O2", *sources, "-o", f"{folder}/cuda"], check=True)
    return f"{folder}/cuda"


def peers(folder: str) -> None:
    cuda, opencl = build(folder, f"{HERE}/bench.cu"), f"{folder}/opencl"
    subprocess.run(["c++", "-O2", HERE / "bench_opencl.cpp", "-lOpenCL", "-o", opencl], check=True)
    ahead, behind = [], []
    for name in ("stencil", "reduce", "matmul", "histogram", "bitonic"):
        checksum, ours = best(3, HEDDLE, "run", cuda, "--", name)
        seeded = max(best(2, HEDDLE, "run", "--seed", str(seed), cuda, "--", name)[1] for seed in (1, 2, 3))
        expected, pocl = best(4, opencl, name)
        if checksum != expected:
            sys.exit(f"{name}: checksum {checksum}, but PoCL gives {expected}")
        ahead.append(8 * best(1, "oclgrind", "--data-races", opencl, name, "0.125")[1] / ours)
        behind.append(ours / pocl)
        print(f"{name}: {ours:.3f} s, {ahead[-1]:.0f}x Oclgrind's speed, {behind[-1]:.1f}x PoCL's time, "
              f"seeded {seeded / ours:.1f}x", flush=True)
    print(f"geometric mean: {geometric_mean(ahead):.0f}x, {geometric_mean(behind):.1f}x")


def scaling(folder: str) -> None:
    program = build(folder, f"{HERE}/scaling.cu")
    for shape in ("blocks", "launches", "lock", "counter"):
        small, (touched, large) = best(3, program, shape, "1")[1], best(2, program, shape, "10")
        peak = os.wait4(subprocess.Popen([program, shape, "10"], stdout=subprocess.DEVNULL).pid, 0)[2].ru_maxrss
        print(f"{shape}: ten times the work takes {large / small:.1f}x ({large:.2f} s); "
              f"peak {peak / 1024:.0f} MiB for {int(touched) / 2**20:.1f} MiB touched", flush=True)
    print(f"library: {5000 / best(3, program, 'library', '5000')[1]:.0f} schedules a second")


def explore(folder: str) -> None:
    search = [HEDDLE, "explore", "--schedules", "1000", build(folder, *SMALL)]
    one, two = wall("taskset", "-c", "0", *search, status=66), wall(*search, "--jobs", "2", status=66)
    print(f"explore: {1000 / one:.0f} schedules a second on one core, and {one / two:.2f}x that on two")


def compiling(folder: str) -> None:
    ours = wall(HEDDLE, "cc", *SMALL, "-o", f"{folder}/a")
    peer = f", {ours / wall('nvcc', *SMALL, '-o', f'{folder}/a'):.2f}x nvcc's time" if shutil.which("nvcc") else ""
    print(f"heddle cc: {ours:.2f} s{peer}")


def main() -> None:
    parts = {"peers": peers, "scaling": scaling, "explore": explore, "compile": compiling}
    if not set(sys.argv[1:]) <= set(parts):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        for part in sys.argv[1:] or parts:
            parts[part](folder)


if __name__ == "__main__":
    main()
