"""Has torch.utils.cpp_extension build with heddle in place of a CUDA toolkit."""
import os
import shutil
from collections.abc import Callable
from types import ModuleType

from .._library import ROOT, TOOLKIT


def _wrap(module: ModuleType, name: str, change: Callable[[list[str]], list[str]]) -> None:
    own = getattr(module, name)
    setattr(module, name, lambda *arguments, **options: change(own(*arguments, **options)))


def redirect(module: ModuleType) -> None:
    setattr(module, "CUDA_HOME", str(TOOLKIT))
    # PyTorch would hold the host's compiler to the versions that nvcc takes.
    setattr(module, "_check_cuda_version", lambda *arguments: None)
    _wrap(module, "include_paths", lambda paths: [str(ROOT / "include/heddle-pytorch"), *paths])
    if "CXX" not in os.environ and shutil.which("c++") is None:
        os.environ["CXX"] = os.environ["CC"] = str(TOOLKIT / "bin/clang++")
