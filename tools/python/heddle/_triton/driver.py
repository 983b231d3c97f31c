"""Triton's own driver for CUDA, with the names of a kernel's arguments, and an autotuner that times nothing."""
import dataclasses
import re
import threading
from collections.abc import Callable, Iterator, Sequence
from types import SimpleNamespace
from typing import Any, Optional

from triton import backends
from triton.backends.compiler import Language
from triton.backends.nvidia.driver import CudaDriver, CudaLauncher
from triton.language.semantic import TritonSemantic
from triton.runtime.autotuner import Autotuner

from .._library import cache_folder
from .._lines import is_users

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


def _marking(load: Callable[..., Any]) -> Callable[..., Any]:
    """PTX does not tell a masked load with no `other` from one with 0, so its column does. See image/triton.cpp."""
    def marked(self: Any, pointer: Any, mask: Any, other: Any, *others: Any, **options: Any) -> Any:
        own = self.builder.get_loc()
        place = re.search(r'"([^"]*)":(\d+):(\d+)', str(own)) if mask is not None and other is None else None
        if place and is_users(place[1], "") and not place[1].startswith(str(cache_folder())):
            self.builder.set_loc(place[1], int(place[2]), int(place[3]) + (1 << 14))
        try:
            return load(self, pointer, mask, other, *others, **options)
        finally:
            self.builder.set_loc(own)
    return marked


def install() -> None:
    TritonSemantic.load = _marking(TritonSemantic.load)
    backends.backends["nvidia"] = dataclasses.replace(backends.backends["nvidia"], driver=Driver)
    # The driver's own benchmarker would not serve a kernel that names another.
    Autotuner.do_bench = staticmethod(run_once)
