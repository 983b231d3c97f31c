#!/usr/bin/env python3
"""Lists the names that a toolkit's headers have and heddle's lack: names.py TOOLKIT/include [HEDDLE]

It compares the words of both after preprocessing, for each header that heddle stands in for.
"""
import re
import subprocess
import sys
from pathlib import Path

HEADERS = ["cuda_runtime.h", "cuda.h", "cuda_fp16.h", "cuda_bf16.h", "cuda_fp8.h", "cuComplex.h", "math_constants.h",
           "nvrtc.h", "nvJitLink.h", "cublas_v2.h", "cublasLt.h", "curand.h", "curand_kernel.h", "nvtx3/nvToolsExt.h",
           "nvtx3/nvToolsExtCudaRt.h", "cuda_profiler_api.h"]
PUBLIC = re.compile(r"(cu(da|blas|rand)?[A-Z_]|CU[A-Z_a-z]|nv(tx|rtc|JitLink)[A-Z]|NV(TX|RTC|JITLINK)_|make_"
                    r"|__h(alf)?\w|__nv_(cvt|fp8|bfloat)|__b?float|__u?(int|short|ll)2|atomic[A-Z])\w*")
# The tags of types, include guards, and what a header needs for itself.
PRIVATE = re.compile(r"_(st|enum|union|H|H_|H__|HPP__|v\d+|v\d+_t|internal|impl)$|_impl_|Impl_|_fakeimpl_|IMPL"
                     r"|DEPRECATED|_pt(ds|sz)$|^NVTX_(CB|DLL|ERR|ETID|INIT|LINKONCE|SUPPORT|VERSIONED)")


def words_of(*command: str) -> set[str]:
    text = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    return set(re.findall(r"\b[A-Za-z_]\w*", re.sub(r'"[^"\n]*"', "", text)))


def main() -> None:
    toolkit = Path(sys.argv[1])
    heddle = sys.argv[2] if len(sys.argv) > 2 else "build/bin/heddle"
    listed: set[str] = set()
    for header in (header for header in HEADERS if (toolkit / header).exists()):
        options = ["-E", "-Xcompiler", "-dD", "-x", "cu", "-include", header, "/dev/null"]
        theirs = words_of(str(toolkit.parent / "bin/nvcc"), "-arch=sm_90", *options)
        lacking = {word for word in theirs - words_of(heddle, "cc", *options) - listed
                   if PUBLIC.fullmatch(word) and not PRIVATE.search(word)}
        listed |= lacking
        print(f"{header} lacks {len(lacking)}:", *sorted(lacking))
    sys.exit(1 if listed else 0)


if __name__ == "__main__":
    main()
