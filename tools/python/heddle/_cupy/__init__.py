"""CuPy compiles nearly all its kernels with NVRTC, and those run as any others do."""
import functools
import json
import os
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from .._library import TOOLKIT, note_version
from .._lines import is_users


def prepare() -> None:
    # The accelerators are machine code. heddle has its own cache of what it compiles.
    os.environ.update(CUDA_HOME=str(TOOLKIT), CUDA_PATH=str(TOOLKIT), NVCC=str(TOOLKIT / "bin/nvcc"),
                      CUPY_ACCELERATORS="", CUPY_CACHE_IN_MEMORY="1")


@functools.cache
def _text_of(file: str) -> str:
    return Path(file).read_text(errors="replace")


def _with_its_place(source: str) -> str:
    """So that findings cite the file of Python in which a kernel's text stands."""
    for name, module in list(sys.modules.items()):
        file = str(vars(module).get("__file__") if isinstance(module, ModuleType) else "")
        if file.endswith(".py") and is_users(file, name) and os.path.isfile(file):
            before, found, _ = _text_of(file).partition(source)
            if found:
                return f"#line {len((before + ' ').splitlines())} {json.dumps(file, ensure_ascii=False)}\n{source}"
    return source


def redirect(cupy: ModuleType) -> None:
    note_version("CuPy", cupy.__version__, ("14.0",))
    from . import memory, sorting
    memory.install()
    sorting.install()
    cupy._environment._get_include_dir_from_conda_or_wheel = lambda *version: []
    cupy.cuda.compiler._is_cudadevrt_needed = lambda options: False
    own = cupy.cuda.compiler._compile_module_with_cache

    def compile_module(source: str, options: tuple[str, ...] = (), *arguments: Any, **others: Any) -> object:
        options = (f"-I{Path(__file__).with_name('include')}", *options)
        return own(_with_its_place(source), options, *arguments, **others)
    cupy.cuda.compiler._compile_module_with_cache = compile_module
