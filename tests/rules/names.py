#!/usr/bin/env python3
"""Lists the names that a toolkit's headers have and heddle's lack: names.py TOOLKIT/include [HEDDLE]

It compares the words of both after preprocessing, for each header that heddle stands in for. It then prints, with each
compiler, the value of every constant and the size of every struct that both have, and lists those that differ.
"""
import re
import subprocess
import sys
import tempfile
from pathlib import Path

HEADERS = ["cuda_runtime.h", "cuda.h", "cuda_fp16.h", "cuda_bf16.h", "cuda_fp8.h", "cuComplex.h", "math_constants.h",
           "nvrtc.h", "nvJitLink.h", "cublas_v2.h", "cublasLt.h", "curand.h", "curand_kernel.h", "nvtx3/nvToolsExt.h",
           "nvtx3/nvToolsExtCudaRt.h", "cuda_profiler_api.h"]
PUBLIC = re.compile(r"(cu(da|blas|rand)?[A-Z_]|CU[A-Z_a-z]|nv(tx|rtc|JitLink)[A-Z]|NV(TX|RTC|JITLINK)_|make_"
                    r"|__h(alf)?\w|__nv_(cvt|fp8|bfloat)|__b?float|__u?(int|short|ll)2|atomic[A-Z])\w*")
# The tags of types, include guards, and what a header needs for itself.
PRIVATE = re.compile(r"_(st|enum|union|H|H_|H__|HPP__|v\d+|v\d+_t|internal|impl)$|_impl_|Impl_|_fakeimpl_|IMPL"
                     r"|DEPRECATED|_pt(ds|sz)$|_RESERVED_|_QUALIFIERS$|^curand_(_|M2|MRG|box|binary|poisson_[fgk])"
                     r"|^NVTX_(?!RESOURCE|COLOR|MESSAGE|PAYLOAD|EVENT)")
CONSTANT = re.compile(r"^#define (CUDART_\w+|CURAND_[2PS]\w+|CU_\w+) (?:[-(\d]|CU)", re.MULTILINE)
ENUM = re.compile(r"\benum\b[\w\s]*\{([^}]*)\}")
STRUCT = re.compile(r"\bstruct\s+(?:__\w+\s+)?(\w+?)(?:_st)?\s*\{")


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def words_of(text: str) -> set[str]:
    return set(re.findall(r"\b[A-Za-z_]\w*", re.sub(r'"[^"\n]*"', "", text)))


def figures_of(compiler: list[str], headers: list[str], expressions: list[str]) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        source, program = Path(folder, "figures.cu"), Path(folder, "figures")
        prints = "".join(f'std::cout << std::hexfloat << +({text}) << "\\n";\n' for text in expressions)
        source.write_text("".join(f"#include <{header}>\n" for header in [*headers, "iostream"]) +
                          f"int main() {{\n{prints}}}\n")
        output_of(*compiler, source, "-o", program)
        return output_of(program).splitlines()


def main() -> None:
    toolkit = Path(sys.argv[1])
    compilers = [[str(toolkit.parent / "bin/nvcc"), "-arch=sm_90"], [(sys.argv[2:] or ["build/bin/heddle"])[0], "cc"]]
    headers = [header for header in HEADERS if (toolkit / header).exists()]
    listed: set[str] = set()
    shared: set[str] = set()
    for header in headers:
        theirs, ours = (output_of(*compiler, "-E", "-Xcompiler", "-dD", "-x", "cu", "-include", header, "/dev/null")
                        for compiler in compilers)
        public = {word for word in words_of(theirs) if PUBLIC.fullmatch(word) and not PRIVATE.search(word)}
        lacking = public - words_of(ours) - listed
        listed |= lacking
        print(f"{header} lacks {len(lacking)}:", *sorted(lacking))
        both = {name for name in public - listed if not name.startswith(("__float", "make_"))}
        shared |= words_of(" ".join(CONSTANT.findall(theirs) + ENUM.findall(theirs))) & both
        shared |= {f"sizeof({name})" for name in set(STRUCT.findall(theirs)) & both
                   if re.search(rf"\b{name}\s*[;,{{]", theirs)}
    expressions = sorted(shared)
    figures = zip(expressions, *(figures_of(compiler, headers, expressions) for compiler in compilers), strict=True)
    differing = [f"{text} is {ours}, and not {theirs}" for text, theirs, ours in figures if ours != theirs]
    print(f"{len(differing)} of {len(expressions)} values and sizes differ", *differing, sep="\n")
    sys.exit(1 if listed or differing else 0)


if __name__ == "__main__":
    main()
