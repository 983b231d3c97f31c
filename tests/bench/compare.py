#!/usr/bin/env python3
"""Measures the figures of docs/performance.md. Run it from the project's root, after tools/setup.

Needs the Debian packages oclgrind, pocl-opencl-icd, ocl-icd-opencl-dev and opencl-headers, nvcc for one line,
and the Python that tools/test installs for another.
Name parts to run only those: peers, modern, twists, combinations, jobs, idioms, scaling, explore, compile, triton.
"""
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import geometric_mean, median

HERE = Path(__file__).resolve().parent
HEDDLE = os.path.abspath(os.environ.get("HEDDLE", "build/bin/heddle"))
RUN = [HEDDLE, "run", "--run-repeats"]
SMALL = [f"-I{HERE.parent}/corpus", f"{HERE.parent}/corpus/bugs/classic_reverse_exchange.cu"]
TEXTBOOK = ("stencil", "reduce", "matmul", "histogram", "bitonic")
MODERN = ("softmax", "tensor", "pipeline", "sort", "blur", "bfs", "nbody", "streams")
ONE_THREAD = dict(os.environ, POCL_MAX_PTHREAD_COUNT="1", OCLGRIND_NUM_THREADS="1")


def best(runs: int, *command: str) -> tuple[str, float]:
    """Returns the third word of the output, and the least of the times that it gives, on one core."""
    lines = [subprocess.check_output(["taskset", "-c", "0", *command], cwd=HERE, env=ONE_THREAD, text=True,
                                     stderr=subprocess.DEVNULL).split() for _ in range(runs)]
    return lines[0][2], min(float(line[4]) for line in lines)


def wall(*command: str, status: int = 0) -> float:
    times = []
    for _ in range(3):
        start = time.perf_counter()
        if subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True).returncode != status:
            sys.exit(f"{command} failed")
        times.append(time.perf_counter() - start)
    return min(times)


def peak_memory(*command: str) -> str:
    """The most that the command held, against what it says that it touched on the device."""
    process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
    peak = os.wait4(process.pid, 0)[2].ru_maxrss
    return f"peak {peak / 1024:.0f} MiB for {int(process.communicate()[0].split()[2]) / 2**20:.1f} MiB touched"


def build(folder: str, *sources: str) -> str:
    subprocess.run([HEDDLE, "cc", "-O2", *sources, "-o", f"{folder}/cuda"], check=True)
    return f"{folder}/cuda"


def peers(folder: str) -> None:
    cuda, opencl = build(folder, f"{HERE}/bench.cu"), f"{folder}/opencl"
    subprocess.run(["c++", "-O2", HERE / "bench_opencl.cpp", "-lOpenCL", "-o", opencl], check=True)
    ahead, behind = [], []
    for name in TEXTBOOK:
        checksum, ours = best(3, *RUN, cuda, "--", name)
        seeded = max(best(2, *RUN, "--seed", str(seed), cuda, "--", name)[1] for seed in (1, 2, 3))
        expected, pocl = best(4, opencl, name)
        if checksum != expected:
            sys.exit(f"{name}: checksum {checksum}, but PoCL gives {expected}")
        ahead.append(8 * best(1, "oclgrind", "--data-races", opencl, name, "0.125")[1] / ours)
        behind.append(ours / pocl)
        print(f"{name}: {ours:.3f} s, {ahead[-1]:.0f}x Oclgrind's speed, {behind[-1]:.1f}x PoCL's time, "
              f"seeded {seeded / ours:.1f}x", flush=True)
    print(f"geometric mean: {geometric_mean(ahead):.0f}x, {geometric_mean(behind):.1f}x")


def least(*command: str, runs: int = 5) -> tuple[float, float]:
    """Returns the second word of the output, if it is a number, and the least of several times, each its last word."""
    lines = [subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL).split() for _ in range(runs)]
    return float(lines[0][1]) if lines[0][1][0].isdigit() else 0, min(float(line[-1]) for line in lines)


def modern(folder: str) -> None:
    cuda, plain = build(folder, f"{HERE}/modern.cu"), f"{folder}/plain"
    subprocess.run(["c++", "-std=c++17", "-O3", "-march=x86-64-v3", HERE / "modern_plain.cpp", "-o", plain], check=True)
    ratios = []
    for name in MODERN:
        checksum, ours = least("taskset", "-c", "0", *RUN, cuda, "--", name)
        expected, theirs = least("taskset", "-c", "0", plain, name)
        if abs(checksum - expected) > 1e-5 * expected:
            sys.exit(f"{name}: checksum {checksum}, but plain loops give {expected}")
        scalar = least(*RUN, "--engine=scalar", cuda, "--", name, runs=1)[1]
        ratios.append(ours / theirs)
        print(f"{name}: {ours:.3f} s, {ratios[-1]:.1f}x plain loops' time, scalar {scalar / theirs:.0f}x", flush=True)
    print(f"geometric mean: {geometric_mean(ratios):.1f}x")


def twists(folder: str) -> None:
    program = build(folder, "-std=c++17", f"{HERE}/cliffs.cu")

    def seconds(twist: str, *options: str) -> float:
        command = ["taskset", "-c", "0", *RUN, *options, program, "--", twist]
        return min(float(subprocess.run(command, capture_output=True).stdout.split()[-1]) for _ in range(4))

    cases = [[name] for name in re.findall(r"TWIST\(([A-Z]\w+)\)", (HERE / "cliffs.cu").read_text())[1:]]
    cases += [["Plain", *words.split()] for words in ("--seed 1", "--warps lockstep", "--memory-model weak",
                                                      f"--coverage {folder}/lines.lcov")]
    ratios = []
    for case in cases:
        ratios.append(seconds(*case) / seconds("Plain"))
        print(*case[:2], f"{ratios[-1]:.1f}x", flush=True)
    print(f"geometric mean: {geometric_mean(ratios):.1f}x")


def combinations(folder: str) -> None:
    program = build(folder, "-std=c++17", f"{HERE}/cliffs.cu")

    def seconds(twist: str, options: str, beside: str) -> float:
        command = ["taskset", "-c", "0", *RUN, *options.split(), program, "--", twist, beside]
        return min(float(subprocess.run(command, capture_output=True).stdout.split()[-1]) for _ in range(4))

    plain = seconds("Plain", "", "alone")
    for twist in ("Plain", "LastBlockSums", "Chained", "BlockAtomic", "NamedBarrier", "Mbarrier", "Printf"):
        ratios = (f"{options} {beside} {seconds(twist, options, beside) / plain:.1f}x,"
                  for options in ("", "--seed 1") for beside in ("alone", "thread", "race"))
        print(twist, *ratios, flush=True)


def jobs(folder: str) -> None:
    for source, names in (("bench.cu", TEXTBOOK), ("modern.cu", MODERN)):
        program = build(folder, f"{HERE}/{source}")
        times = [[least(*RUN, f"--jobs={n}", program, "--", name)[1] for n in (1, 2)] for name in names]
        gains = [one / two for one, two in times]
        print(*(f"{name} {gain:.2f}x," for name, gain in zip(names, gains)), f"mean {geometric_mean(gains):.2f}x")


def idioms(folder: str) -> None:
    program = build(folder, f"{HERE}/idioms.cu")
    for idiom in ("words", "volatile", "shorts", "bytes", "shuffle", "syncwarp", "block-fence", "thread-fence",
                  "streams"):
        ratio = median(best(1, program, idiom)[1] / best(1, program, "words")[1] for _ in range(3))
        print(f"{idiom}: a thread takes {ratio:.1f}x as long as with words; {peak_memory(program, idiom)}", flush=True)


def scaling(folder: str) -> None:
    program = build(folder, f"{HERE}/scaling.cu")
    for shape in ("blocks", "launches", "lock", "counter"):
        # Ten small runs last as long as one large, so that the machine's noise weighs on both alike. The large one is
        # run twice, because a virtual machine may first have to get that much memory back from its host.
        ratio = median(10 * best(2, program, shape, "10")[1] / sum(best(1, program, shape, "1")[1] for _ in range(10))
                       for _ in range(5))
        print(f"{shape}: ten times the work takes {ratio:.1f}x; {peak_memory(program, shape, '10')}", flush=True)
    print(f"library: {5000 / best(3, program, 'library', '5000')[1]:.0f} schedules a second")


def explore(folder: str) -> None:
    search = [HEDDLE, "explore", "--schedules", "4000", build(folder, *SMALL)]
    # Two searches that share nothing show what this machine's second core can give.
    apart = ["sh", "-c", '"$@" --shard 1/2 & "$@" --shard 2/2; wait $!', "sh", *search]
    rounds = [[wall(*command, status=66) for command in (["taskset", "-c", "0", *search], [*search, "--jobs=2"], apart)]
              for _ in range(3)]
    one, two, unrelated = (min(times[i] for times in rounds) for i in range(3))
    print(f"explore: {4000 / one:.0f} schedules a second on one core, and {one / two:.2f}x that on two; "
          f"two separate processes reach {one / unrelated:.2f}x")


def compiling(folder: str) -> None:
    ours = wall(HEDDLE, "cc", *SMALL, "-o", f"{folder}/a")
    peer = f", {ours / wall('nvcc', *SMALL, '-o', f'{folder}/a'):.2f}x nvcc's time" if shutil.which("nvcc") else ""
    print(f"heddle cc: {ours:.2f} s{peer}")


def triton(folder: str) -> None:
    script = [os.environ.get("HEDDLE_PYTHON", "build/python/bin/python"), f"{HERE}/triton/kernels.py"]
    ours, theirs = (subprocess.check_output(["taskset", "-c", "0", *way, *script], text=True).splitlines()
                    for way in (RUN, ["env", "TRITON_INTERPRET=1"]))
    for (name, checksum, seconds), (_, expected, peer) in zip(map(str.split, ours), map(str.split, theirs)):
        if checksum != expected:
            sys.exit(f"{name}: checksum {checksum}, but the interpreter gives {expected}")
        print(f"{name}: {float(seconds):.3f} s, {float(peer) / float(seconds):.1f}x the interpreter's speed")


def main() -> None:
    parts = {"peers": peers, "modern": modern, "twists": twists, "combinations": combinations, "jobs": jobs,
             "idioms": idioms, "scaling": scaling,
             "explore": explore, "compile": compiling, "triton": triton}
    if not set(sys.argv[1:]) <= set(parts):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        for part in sys.argv[1:] or parts:
            parts[part](folder)


if __name__ == "__main__":
    main()
