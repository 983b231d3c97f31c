"""torch.cuda's functions and classes, on heddle's runtime."""
import contextlib
import ctypes
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any, Optional

import torch

from .._library import library

_NOT_READY = 600
_bridge: ctypes.CDLL


def _call(name: str, *arguments: object) -> bool:
    """False if the answer is "not ready"."""
    error: int = getattr(library(), name)(*arguments)
    if error not in (0, _NOT_READY):
        raise RuntimeError(f"CUDA error: {library().cudaGetErrorString(error).decode()}")
    return error == 0


def _ask(name: str, kind: Any, *arguments: object) -> Any:
    answer = kind()
    _call(name, ctypes.byref(answer), *arguments)
    return answer.value


def current_device() -> int:
    return int(_ask("cudaGetDevice", ctypes.c_int))


def _index(device: object = None) -> int:
    index = torch.device(device).index if isinstance(device, (str, torch.device)) else device
    return index if isinstance(index, int) and index >= 0 else current_device()


def set_device(device: object) -> None:
    _call("cudaSetDevice", _index(device))


class device(contextlib.AbstractContextManager[None]):
    def __init__(self, wanted: object) -> None:
        self.idx = _index(wanted)

    def __enter__(self) -> None:
        self.before = current_device()
        set_device(self.idx)

    def __exit__(self, *error: object) -> None:
        set_device(self.before)


def synchronize(which: object = None) -> None:
    with device(which):
        _call("cudaDeviceSynchronize")


def get_device_properties(which: object = None) -> SimpleNamespace:
    numbers = {"major": 75, "minor": 76, "multi_processor_count": 16, "warp_size": 10, "L2_cache_size": 38,
               "max_threads_per_block": 1, "max_threads_per_multi_processor": 39, "regs_per_multiprocessor": 82,
               "shared_memory_per_block": 8, "shared_memory_per_block_optin": 97,
               "shared_memory_per_multiprocessor": 81}
    values = {name: _ask("cudaDeviceGetAttribute", ctypes.c_int, number, _index(which))
              for name, number in numbers.items()}
    return SimpleNamespace(name="heddle sm_90", total_memory=mem_get_info(which)[1], **values)


def mem_get_info(which: object = None) -> tuple[int, int]:
    total = ctypes.c_size_t()
    with device(which):
        return _ask("cudaMemGetInfo", ctypes.c_size_t, ctypes.byref(total)), total.value


def memory_allocated(which: object = None) -> int:
    free, total = mem_get_info(which)
    return total - free


class Stream(torch.Stream):
    """Its id is the runtime's handle."""

    def __new__(cls, which: object = None, priority: int = 0, stream_id: Optional[int] = None,
                **others: object) -> "Stream":
        index = _index(others.get("device", others.get("device_index", which)))
        if stream_id is None:
            with device(index):
                stream_id = _ask("cudaStreamCreateWithPriority", ctypes.c_size_t, 1, priority)
        made: Stream = super().__new__(cls, stream_id=stream_id, device_index=index, device_type=1)
        return made

    @property
    def cuda_stream(self) -> int:
        return int(self.stream_id)

    @property
    def _as_parameter_(self) -> ctypes.c_void_p:
        return ctypes.c_void_p(self.stream_id)

    def wait_event(self, event: "Event") -> None:
        event.wait(self)

    def record_event(self, event: Optional["Event"] = None) -> "Event":
        event = event or Event()
        event.record(self)
        return event

    def wait_stream(self, other: "Stream") -> None:
        self.wait_event(other.record_event())


def current_stream(which: object = None) -> Stream:
    return Stream(which, stream_id=_bridge.heddle_current_stream(_index(which)))


def set_stream(wanted: Stream) -> None:
    _bridge.heddle_set_stream(wanted.device_index, wanted)


@contextlib.contextmanager
def stream(wanted: Optional[Stream]) -> Iterator[None]:
    before = current_stream(wanted and wanted.device_index)
    with device(before.device_index):
        set_stream(wanted or before)
        try:
            yield
        finally:
            set_stream(before)


class Event:
    def __init__(self, enable_timing: bool = False, **others: bool) -> None:
        self.cuda_event = _ask("cudaEventCreateWithFlags", ctypes.c_size_t, 0 if enable_timing else 2)
        self._as_parameter_ = ctypes.c_void_p(self.cuda_event)

    def record(self, stream: Optional[Stream] = None) -> None:
        _call("cudaEventRecord", self, stream or current_stream())

    def wait(self, stream: Optional[Stream] = None) -> None:
        _call("cudaStreamWaitEvent", stream or current_stream(), self, 0)

    def query(self) -> bool:
        return _call("cudaEventQuery", self)

    def synchronize(self) -> None:
        _call("cudaEventSynchronize", self)

    def elapsed_time(self, end: "Event") -> float:
        return float(_ask("cudaEventElapsedTime", ctypes.c_float, self, end))


def replace_functions(bridge: ctypes.CDLL) -> None:
    global _bridge
    _bridge = bridge
    bridge.heddle_current_stream.restype = ctypes.c_size_t
    own = (current_device, set_device, device, synchronize, get_device_properties, mem_get_info, memory_allocated,
           Stream, Event, current_stream, set_stream, stream)
    replacements: dict[str, object] = {getattr(one, "__name__"): one for one in own}
    replacements.update(
        is_available=lambda: True, is_initialized=lambda: True, is_bf16_supported=lambda *_, **__: True,
        is_current_stream_capturing=lambda: False, get_arch_list=lambda: ["sm_90"],
        device_count=lambda: _ask("cudaGetDeviceCount", ctypes.c_int),
        default_stream=lambda which=None: Stream(which, stream_id=0), memory_reserved=memory_allocated,
        # Random numbers come from the host's generator.
        manual_seed=torch.default_generator.manual_seed, manual_seed_all=torch.default_generator.manual_seed,
        get_rng_state=lambda *_: torch.get_rng_state(), set_rng_state=lambda state, *_: torch.set_rng_state(state))
    replacements.update(dict.fromkeys(("init", "_lazy_init", "empty_cache", "reset_peak_memory_stats"),
                                      lambda *_: None))
    vars(torch.cuda).update(replacements)
    vars(torch.cuda.nvtx).update(dict.fromkeys(("range_push", "range_pop", "mark"), lambda *_: 0))
    setattr(torch.version, "cuda", "13.0")
