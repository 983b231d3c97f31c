"""Gives PyTorch a CUDA device, through the extension points that its own CUDA libraries use."""
import ctypes
import fcntl
import hashlib
import os
import subprocess
import sys
from pathlib import Path
from types import ModuleType

from .._library import ROOT, TOOLKIT, cache_folder, library, note_version
from .._search import Refusal

_SOURCES = Path(__file__).parent


def _build(torch: ModuleType) -> Path:
    """PyTorch has no stable C++ interface, so each installation of it needs a library of its own."""
    home = Path(str(torch.__file__)).parent
    sources = sorted([*_SOURCES.glob("*.cpp"), *_SOURCES.glob("*.h")])
    inputs = [ROOT / "bin/heddle", *sorted((ROOT / "include/heddle-cuda").rglob("*.h")), *sources]
    parts = [torch.__version__, home, ROOT, *(hashlib.sha256(path.read_bytes()).hexdigest() for path in inputs)]
    cache = cache_folder()
    built = cache / f"torch-{hashlib.sha256(repr(parts).encode()).hexdigest()[:32]}.so"
    cache.mkdir(parents=True, exist_ok=True)
    with open(built.with_suffix(".lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if built.exists():
            return built
        print(f"heddle: building its device for PyTorch {torch.__version__}, once", file=sys.stderr)
        made = built.with_suffix(".new")
        folders = [TOOLKIT / "include", home / "include", Path(sys.prefix) / "include"]
        # Not by heddle cc, which would have its own copies checked as the program's.
        done = subprocess.run(
            [str(TOOLKIT / "bin/clang++"), "-std=c++20", "-DNDEBUG", "-shared", "-fPIC", "-fuse-ld=lld",
             "-o", str(made),
             f"-I{ROOT / 'include/heddle-pytorch'}",
             str(_SOURCES / "device.cpp"), *(f"-isystem{folder}" for folder in folders), f"-L{home / 'lib'}", "-lc10",
             "-ltorch_cpu", f"-L{ROOT / 'lib'}", "-lheddle",
             f"-D_GLIBCXX_USE_CXX11_ABI={int(torch.compiled_with_cxx11_abi())}"], capture_output=True, text=True)
        if done.returncode != 0:
            raise Refusal(f"heddle's device does not build for PyTorch {torch.__version__}:\n{done.stderr}")
        return made.rename(built)


def add_device(torch: ModuleType) -> None:
    if torch.backends.cuda.is_built():
        raise Refusal("this PyTorch has CUDA libraries of its own, which heddle cannot run; install a CPU-only build")
    note_version("PyTorch", torch.__version__, ("2.10", "2.13", "2.14"))
    from . import cuda, graphs, memory, recurrent
    library()
    bridge = ctypes.CDLL(str(_build(torch)))
    cuda.replace_functions(bridge)
    memory.replace_functions(bridge)
    graphs.replace_functions()
    recurrent.add_kernels()
    os.environ.update(TORCHINDUCTOR_CACHE_DIR=str(cache_folder() / "inductor"), TORCHINDUCTOR_COMPILE_THREADS="1",
                      TORCHINDUCTOR_USE_STATIC_CUDA_LAUNCHER="0")
    # Otherwise a thread of PyTorch's would run the backward pass, at a time that no seed fixes.
    torch.autograd.set_multithreading_enabled(False)
