"""Tells libheddle which lines of Python each call of CUDA comes from."""
import atexit
import ctypes
import functools
import os
import sys
from types import FrameType
from typing import Optional

_MOST_LINES = 8
_LIBRARIES = sys.stdlib_module_names if sys.hexversion >= 0x030a0000 else frozenset()
_LIBRARIES |= {"heddle", "torch", "triton", "cupy", "cupyx", "cupy_backends", "numba", "numba_cuda", "pycuda", "cuda",
               "numpy", "pytest", "_pytest", "pluggy", "hypothesis"}
_FindLines = ctypes.CFUNCTYPE(ctypes.c_void_p)


@functools.cache
def is_users(file: str, module: str) -> bool:
    """Generated code may have only one of the two."""
    package = file.partition("-packages/")[2].partition("/")[0]
    return not ({module.partition(".")[0], package} & _LIBRARIES or file.startswith("<frozen"))


def follow(library: ctypes.CDLL) -> None:
    library.heddle_add_line.restype = ctypes.c_size_t

    @functools.cache
    def number_of(file: str, function: str, line: int) -> int:
        folder = os.path.join(os.getcwd(), "")
        path = os.path.abspath(file)
        parts = (path[len(folder):], folder) if path.startswith(folder) else (path, "")
        return int(library.heddle_add_line(*map(os.fsencode, (*parts, function)), line))

    @functools.cache
    def array_of(places: tuple[tuple[str, str, int], ...]) -> "ctypes.Array[ctypes.c_size_t]":
        return (ctypes.c_size_t * (len(places) + 1))(*(number_of(*place) for place in places))

    def find_lines() -> int:
        places: list[tuple[str, str, int]] = []
        frame: Optional[FrameType] = sys._getframe()
        while frame is not None and len(places) < _MOST_LINES:
            module = frame.f_globals.get("__package__") or frame.f_globals.get("__name__")
            if is_users(frame.f_code.co_filename, str(module)):
                places.append((frame.f_code.co_filename, frame.f_code.co_name, frame.f_lineno or 0))
            frame = frame.f_back
        return ctypes.addressof(array_of(tuple(places)))

    api = ctypes.pythonapi
    functions = (api.PyGILState_Ensure, api.PyGILState_Release, api.PyErr_Fetch, api.PyErr_Restore,
                 _FindLines(find_lines))
    table = (ctypes.c_void_p * len(functions))(*(ctypes.cast(function, ctypes.c_void_p) for function in functions))
    library.heddle_follow_interpreter(table)
    # This also keeps the two alive.
    atexit.register(lambda *_: library.heddle_follow_interpreter(None), functions, table)
