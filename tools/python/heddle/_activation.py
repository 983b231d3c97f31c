"""Puts heddle in the place of CUDA, for each package that uses it, when that is imported."""
import ctypes
import functools
import importlib.abc
import os
import re
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Optional

from ._library import PRIVATE, TOOLKIT, library

_STAND_INS = [PRIVATE / "libraries/libcuda.so", *sorted(PRIVATE.glob("libraries/*.so.*"))]


@functools.cache
def _load_libraries() -> None:
    """The loader then takes these for the names, wherever else a package would look."""
    library()
    for path in _STAND_INS:
        ctypes.CDLL(str(path))


def _before_pycuda() -> None:
    _load_libraries()
    os.environ["PATH"] = f"{TOOLKIT / 'bin'}{os.pathsep}{os.environ.get('PATH', os.defpath)}"


def _before_numba() -> None:
    os.environ["NUMBA_CUDA_DRIVER"] = str(PRIVATE / "libraries/libcuda_older.so")
    _load_libraries()


def _after_numba(module: ModuleType) -> None:
    """So that findings cite lines of Python."""
    own = module.jit

    @functools.wraps(own)
    def jit(*arguments: object, **options: object) -> object:
        options.setdefault("lineinfo", not options.get("debug"))
        return own(*arguments, **options)

    setattr(module, "jit", jit)


def _prepare(module: str) -> None:
    _load_libraries()
    _later(module, "prepare")()


def _later(module: str, function: str) -> Callable[..., None]:
    """One of this package's, which may import what is not there yet."""
    return lambda *arguments: getattr(importlib.import_module(f"heddle.{module}"), function)(*arguments)


_BEFORE: dict[str, Callable[[], None]] = {"cuda": _load_libraries, "pycuda": _before_pycuda, "numba": _before_numba,
                                          "triton": functools.partial(_prepare, "_triton"),
                                          "cupy": functools.partial(_prepare, "_cupy")}
_AFTER: dict[str, Callable[[ModuleType], None]] = {
    "cuda.bindings._bindings.cyruntime": _later("_static_runtimes", "replace_exports"),
    "cupy_backends.cuda.api.runtime": _later("_static_runtimes", "replace_code"),
    "cupy": _later("_cupy", "redirect"),
    "numba.cuda": _after_numba,
    "torch": _later("_torch", "add_device"),
    "torch.utils.cpp_extension": _later("_torch.extensions", "redirect"),
    "torch._inductor.runtime.benchmarking": _later("_torch.inductor", "time_nothing"),
    "torch._inductor.compile_fx": _later("_torch.inductor", "launch_directly"),
    "triton": _later("_triton", "redirect")}


class _Loader(importlib.abc.Loader):
    def __init__(self, own: importlib.abc.Loader, after: Callable[[ModuleType], None]) -> None:
        self.own, self.after = own, after

    def create_module(self, spec: ModuleSpec) -> Optional[ModuleType]:
        return self.own.create_module(spec)

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__ is not None
        module.__spec__.loader = module.__loader__ = self.own
        self.own.exec_module(module)
        self.after(module)


class _Finder(importlib.abc.MetaPathFinder):
    def find_spec(self, name: str, path: Optional[Sequence[str]],
                  target: Optional[ModuleType] = None) -> Optional[ModuleSpec]:
        if name in _BEFORE:
            _BEFORE.pop(name)()
        if name not in _AFTER:
            return None
        for finder in sys.meta_path:
            spec = finder.find_spec(name, path, target) if finder is not self else None
            if spec is not None and spec.loader is not None:
                spec.loader = _Loader(spec.loader, _AFTER[name])
                return spec
        return None


def _before_loading(event: str, arguments: tuple[object, ...]) -> None:
    """Anything that ctypes loads, and any extension that is not Python's own, may ask for a library of CUDA's."""
    path = arguments[0] if event == "ctypes.dlopen" else arguments[1] if event == "import" else None
    if path is not None and not re.search(r"/(lib-dynload/|lib/heddle/|libheddle\.so)", str(path)):
        _load_libraries()


@functools.cache
def activate() -> None:
    """From here on PyTorch, Triton and the rest use heddle's device. Call it before they use another."""
    sys.meta_path.insert(0, _Finder())
    # Conda's Python looks in its own folder before LD_LIBRARY_PATH.
    if any(os.path.exists(f"{sys.base_prefix}/lib/{path.name}") for path in _STAND_INS):
        sys.addaudithook(_before_loading)
    for name in [name for name in _BEFORE if name in sys.modules]:
        _BEFORE.pop(name)()
    for name, after in _AFTER.items():
        if name in sys.modules:
            after(sys.modules[name])
