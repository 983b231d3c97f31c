"""libheddle, and the files around it."""
import ctypes
import functools
import os
import shutil
import sys
from pathlib import Path

from ._lines import follow

ROOT = Path(__file__).absolute().parents[4]
PRIVATE = ROOT / "lib/heddle"
TOOLKIT = PRIVATE / "toolkit"
_PATH = str(ROOT / "lib/libheddle.so")

Body = ctypes.CFUNCTYPE(ctypes.c_int)


@functools.cache
def library() -> ctypes.CDLL:
    loaded = ctypes.CDLL(_PATH)
    for function in (loaded.heddle_take_findings, loaded.heddle_search, loaded.heddle_describe,
                     loaded.heddle_varied, loaded.cudaGetErrorString):
        function.restype = ctypes.c_char_p
    loaded.heddle_is_strict.restype = ctypes.c_bool
    follow(loaded)
    # The C library's own would end the process with no verdict.
    setattr(os, "_exit", loaded["_exit"])
    return loaded


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "heddle"


def host_compiler() -> None:
    """Names heddle's clang to packages that compile, where there is no other compiler."""
    for variable, usual, own in (("CC", "cc", "clang"), ("CXX", "c++", "clang++")):
        if shutil.which(usual) is None:
            os.environ.setdefault(variable, str(TOOLKIT / "bin" / own))


def note_version(package: str, version: str, tried: tuple[str, ...]) -> None:
    if ".".join(version.split(".")[:2]) not in tried:
        print(f"heddle: it relies on the internals of {package}, and has been tried with {', '.join(tried)}, but not "
              f"with {version}. If something fails below, try one of those.", file=sys.stderr)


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
