"""libheddle, and the files around it."""
import ctypes
import functools
import os
from pathlib import Path

ROOT = Path(__file__).absolute().parents[4]
PRIVATE = ROOT / "lib/heddle"
TOOLKIT = PRIVATE / "toolkit"
_PATH = str(ROOT / "lib/libheddle.so")

Body = ctypes.CFUNCTYPE(ctypes.c_int)


@functools.cache
def library() -> ctypes.CDLL:
    loaded = ctypes.CDLL(_PATH)
    for function in (loaded.heddle_take_findings, loaded.heddle_search, loaded.heddle_describe,
                     loaded.cudaGetErrorString):
        function.restype = ctypes.c_char_p
    loaded.heddle_is_strict.restype = ctypes.c_bool
    # The C library's own would end the process with no verdict.
    setattr(os, "_exit", loaded["_exit"])
    return loaded


def is_loaded() -> bool:
    """Whether anything in this process, such as a library that heddle cc built, has loaded it."""
    try:
        ctypes.CDLL(_PATH, os.RTLD_NOLOAD)
    except OSError:
        return False
    return True


def is_in_command() -> bool:
    """Whether heddle run or heddle explore has started this process."""
    return "HEDDLE_BRIEFING" in os.environ
