"""complete.py HEDDLE: lists the instructions and calls that heddle runs, and that no row of the ledger names."""
import re
import subprocess
import sys
from pathlib import Path

import ledger

ROOT = ledger.HERE.parents[1]
REFUSED = """
#include <cublasLt.h>
#include <cuda.h>
#include <cuda_runtime.h>
#include <curand.h>
#include <nvrtc.h>
#define RUNTIME(name, ...) cuda##name
#define DRIVER(name, ...) cu##name
#define BLAS(name, ...) cublas##name
#define RANDOM(name, ...) name
#define LT(result, name, ...) cublasLt##name
#define NVRTC(name, ...) nvrtc##name
@ __HEDDLE_RUNTIME_REFUSED(RUNTIME) __HEDDLE_DRIVER_REFUSED(DRIVER) __HEDDLE_BLAS_REFUSED(BLAS)
__HEDDLE_RANDOM_REFUSED(RANDOM) __HEDDLE_LT_REFUSED(LT) __HEDDLE_NVRTC_REFUSED(NVRTC)
"""


def output(command: list[str], given: str = "") -> str:
    return subprocess.run(command, input=given, stdout=subprocess.PIPE, text=True, check=True).stdout


def plain(name: str) -> str:
    return re.sub(r"(_v\d|_pt(ds|sz)|_64)+$", "", name)


def calls(heddle: Path) -> set[str]:
    exported = output(["nm", "--dynamic", "--defined-only", "--just-symbols", f"{heddle.parents[1]}/lib/libheddle.so"])
    refused = output(["c++", "-E", "-P", f"-I{ROOT}/include/compat", "-xc++", "-"], REFUSED).rpartition("@")[2]
    names = {plain(name) for name in exported.split() if re.match("cu|nvrtc|nvJitLink", name)}
    return names - set(map(plain, refused.split()))


def instructions() -> set[str]:
    """Those that have a form, and that the translator names."""
    forms = (ROOT / "tools/compiler/syntax/forms.txt").read_text()
    sources = "".join(path.read_text() for part in ("ptx", "image") for path in ROOT.glob(f"tools/compiler/{part}/*"))
    heads = re.findall(r"^(?:= [A-Z_]+ )?([a-z][\w|]*)\b", forms, re.M)
    return {name for head in heads for name in head.split("|")
            if re.search(rf'{{"{name}",\s+[a-z[]|opcode == "{name}"', sources)}


def main() -> None:
    rows = [row for table in ledger.tables() for row in ledger.rows(table)]
    every = calls(Path(sys.argv[1])) | instructions()
    missing = sorted(every - {plain(subject) for row in rows for subject in row.subjects})
    untested = sum(not row.is_tested for row in rows)
    print(*missing, f"{len(rows)} rows, {untested} with no test, name {len(every) - len(missing)} of {len(every)}",
          sep="\n")
    sys.exit(1 if missing or not {"cudaMalloc", "mbarrier"} <= every else 0)


if __name__ == "__main__":
    main()
