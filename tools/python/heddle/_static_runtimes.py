"""Modules that have NVIDIA's static runtime inside them get heddle's in its place."""
import ctypes
import os
from types import ModuleType

from ._library import library


def replace_code(module: ModuleType) -> None:
    """CuPy's calls the runtime from all over, and has kept its symbols."""
    from cupy_backends.cuda.api.driver import get_build_version
    library().heddle_replace_static_runtime(os.fsencode(str(module.__file__)), get_build_version())


def replace_exports(module: ModuleType) -> None:
    """cuda-bindings' has no symbols, and offers each function to its other modules in a capsule."""
    from cuda.bindings import __version__
    if not __version__.startswith("13.") or os.environ.get("CUDA_PYTHON_CUDA_PER_THREAD_DEFAULT_STREAM", "0") != "0":
        return
    setter = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, ctypes.c_void_p)
    point = setter(("PyCapsule_SetPointer", ctypes.pythonapi))
    for name, capsule in module.__pyx_capi__.items():
        if hasattr(library(), name[1:]):
            point(capsule, ctypes.cast(library()[name[1:]], ctypes.c_void_p))
