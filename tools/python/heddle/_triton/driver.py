"""Triton's own driver for CUDA, with the names of a kernel's arguments, and an autotuner that times nothing."""
import dataclasses
import threading
from collections.abc import Callable, Iterator, Sequence
from types import SimpleNamespace
from typing import Any, Optional

from triton import backends
from triton.backends.compiler import Language
from triton.backends.nvidia.driver import CudaDriver, CudaLauncher
from triton.runtime.autotuner import Autotuner

# Triton makes a kernel's launcher just before it loads the kernel.
_loading = threading.local()


def _flatten(name: str, kind: object) -> Iterator[str]:
    if isinstance(kind, tuple):
        for index, part in enumerate(kind):
            yield from _flatten(f"{name}[{index}]", part)
    elif kind != "constexpr":
        yield f"{name}:{str(kind).replace(' ', '')}"


class Launcher(CudaLauncher):
    def __init__(self, source: Any, metadata: object) -> None:
        super().__init__(source, metadata)
        arguments = [word for name, kind in source.signature.items() for word in _flatten(name, kind)]
        # In Gluon, threads and shared memory are the author's business, as they are in CUDA.
        is_gluon = getattr(source, "language", None) == Language.GLUON
        _loading.heading = "" if is_gluon else " ".join(["// heddle: from Triton, with", *arguments]) + "\n"


def run_once(launch: Callable[[], object], quantiles: Optional[Sequence[float]] = None, **others: object) -> object:
    """Any configuration may win on a GPU, so each is checked. All take the same time, so the first that fits wins."""
    launch()
    return 1.0 if quantiles is None else [1.0] * len(quantiles)


class Driver(CudaDriver):
    utils: Any

    def __init__(self) -> None:
        super().__init__()
        self.launcher_cls = Launcher
        self.utils = SimpleNamespace(**vars(self.utils))
        load = self.utils.load_binary

        def load_binary(name: str, text: bytes, *others: int) -> object:
            return load(name, vars(_loading).pop("heading", "").encode() + text, *others)
        self.utils.load_binary = load_binary


def install() -> None:
    backends.backends["nvidia"] = dataclasses.replace(backends.backends["nvidia"], driver=Driver)
    # The driver's own benchmarker would not serve a kernel that names another.
    Autotuner.do_bench = staticmethod(run_once)
