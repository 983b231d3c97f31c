"""Has torch.utils.cpp_extension build with heddle in place of a CUDA toolkit."""
import functools
import os
from collections.abc import Callable
from types import ModuleType
from typing import Any

from .._library import ROOT, TOOLKIT, host_compiler


_HEADERS = [str(ROOT / "include/heddle-pytorch"), str(ROOT / "include/heddle-cuda")]


def _with_own_headers(describe: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(describe)
    def described(*arguments: object, **options: object) -> Any:
        extension = describe(*arguments, **options)
        extension.include_dirs[:0] = _HEADERS
        return extension

    return described


def redirect(module: ModuleType) -> None:
    setattr(module, "CUDA_HOME", str(TOOLKIT))
    # PyTorch would hold the host's compiler to the versions that nvcc takes.
    setattr(module, "_check_cuda_version", lambda *arguments: None)
    # These must precede PyTorch's, which setuptools gives by -I, and load() and conda's compilers by -isystem.
    for name in ("CUDAExtension", "CppExtension"):
        setattr(module, name, _with_own_headers(getattr(module, name)))
    os.environ["CPATH"] = os.pathsep.join(filter(None, [*_HEADERS, os.environ.get("CPATH")]))
    host_compiler()
