"""CuPy's sorts are machine code. NumPy's take their place in the stream, where their operands are checked."""
import ctypes
import math
from collections.abc import Sequence
from typing import Any

import cupy
import numpy

from .._library import library


class _Stretch(ctypes.Structure):
    _fields_ = [("first", ctypes.c_void_p), ("size", ctypes.c_size_t), ("is_written", ctypes.c_bool)]


def _operate(name: str, *operands: tuple[int, Any, Sequence[int], bool]) -> list[Any]:
    """Each operand is a pointer, a type, a shape, and whether it is written. Gives them as NumPy's arrays."""
    stretches = [_Stretch(first, math.prod(shape) * numpy.dtype(kind).itemsize, is_written)
                 for first, kind, shape, is_written in operands]
    error = library().heddle_operate(ctypes.c_void_p(cupy.cuda.get_current_stream().ptr), name.encode(),
                                     (_Stretch * len(stretches))(*stretches), ctypes.c_size_t(len(stretches)))
    if error != 0:
        raise cupy.cuda.runtime.CUDARuntimeError(error)
    bytes_of = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p)(("heddle_bytes_of", library()))
    return [numpy.frombuffer((ctypes.c_char * own.size).from_address(bytes_of(first) or 0), kind).reshape(shape)
            for own, (first, kind, shape, _) in zip(stretches, operands)]


def sort(kind: Any, data: int, scratch: int, shape: Sequence[int]) -> None:
    _operate("cupy.sort", (data, kind, shape, False), (data, kind, shape, True))[1].sort(kind="stable")


def argsort(kind: Any, order: int, data: int, scratch: int, shape: Sequence[int]) -> None:
    values, result = _operate("cupy.argsort", (data, kind, shape, False), (order, numpy.intp, shape, True))
    result[...] = values.argsort(kind="stable")


def lexsort(kind: Any, order: int, keys: int, rows: int, length: int) -> None:
    values, result = _operate("cupy.lexsort", (keys, kind, (rows, length), False), (order, numpy.intp, (length,), True))
    result[...] = numpy.lexsort(values)


def install() -> None:
    vars(cupy.cuda.thrust).update(sort=sort, argsort=argsort, lexsort=lexsort)
