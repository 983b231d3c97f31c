"""Has Triton hand its PTX to heddle, through the settings and the extension points that it offers."""
import hashlib
import os
from pathlib import Path
from types import ModuleType

from .._library import PRIVATE, TOOLKIT, cache_folder, host_compiler, note_version


def prepare() -> None:
    """These also hold for the processes in which torch.compile compiles."""
    # Triton's keys leave out where a kernel lies, and findings cite that.
    project = hashlib.sha256(os.getcwdb()).hexdigest()[:16]
    os.environ.update(TRITON_PTXAS_PATH=str(Path(__file__).with_name("ptxas")),
                      TRITON_LIBCUDA_PATH=str(PRIVATE / "libraries"),
                      TRITON_CUDACRT_PATH=str(TOOLKIT / "include"),
                      TRITON_CACHE_DIR=str(cache_folder() / "triton" / project),
                      TRITON_CACHE_AUTOTUNING="0")
    host_compiler()


def redirect(module: ModuleType) -> None:
    note_version("Triton", module.__version__, ("3.6",))
    from .driver import install
    install()
