"""torch.cuda's functions and classes, on heddle's runtime."""
import contextlib
import ctypes
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any, Optional, cast

import torch

from .._library import library

_NOT_READY = 600
_bridge: ctypes.CDLL


def call(name: str, *arguments: object) -> bool:
    """False if the answer is "not ready"."""
    error: int = getattr(library(), name)(*arguments)
    if error not in (0, _NOT_READY):
        raise RuntimeError(f"CUDA error: {library().cudaGetErrorString(error).decode()}")
    return error == 0


def ask(name: str, kind: Any, *arguments: object) -> Any:
    answer = kind()
    call(name, ctypes.byref(answer), *arguments)
    return answer.value


def current_device() -> int:
    return int(ask("cudaGetDevice", ctypes.c_int))


def index_of(device: object = None) -> int:
    index = torch.device(device).index if isinstance(device, (str, torch.device)) else device
    return index if isinstance(index, int) and index >= 0 else current_device()


def set_device(device: object) -> None:
    call("cudaSetDevice", index_of(device))


class device(contextlib.AbstractContextManager[None]):
    def __init__(self, wanted: object) -> None:
        self.idx = index_of(wanted)

    def __enter__(self) -> None:
        self.before = current_device()
        set_device(self.idx)

    def __exit__(self, *error: object) -> None:
        set_device(self.before)


def synchronize(which: object = None) -> None:
    with device(which):
        call("cudaDeviceSynchronize")


def get_device_properties(which: object = None) -> SimpleNamespace:
    numbers = {"major": 75, "minor": 76, "multi_processor_count": 16, "warp_size": 10, "L2_cache_size": 38,
               "max_threads_per_block": 1, "max_threads_per_multi_processor": 39, "regs_per_multiprocessor": 82,
               "shared_memory_per_block": 8, "shared_memory_per_block_optin": 97,
               "shared_memory_per_multiprocessor": 81}
    values = {name: ask("cudaDeviceGetAttribute", ctypes.c_int, number, index_of(which))
              for name, number in numbers.items()}
    name = f"heddle sm_{values['major']}{values['minor']}"
    return SimpleNamespace(name=name, gcnArchName=name, is_integrated=0, is_multi_gpu_board=0,
                           total_memory=mem_get_info(which)[1], **values)


def mem_get_info(which: object = None) -> tuple[int, int]:
    total = ctypes.c_size_t()
    with device(which):
        return ask("cudaMemGetInfo", ctypes.c_size_t, ctypes.byref(total)), total.value


def _exchange_device(wanted: int) -> int:
    before = current_device() if wanted >= 0 else -1
    if wanted >= 0:
        set_device(wanted)
    return before


class Stream(torch.Stream):
    """Its id is the runtime's handle."""

    def __new__(cls, which: object = None, priority: int = 0, stream_id: Optional[int] = None,
                **others: object) -> "Stream":
        index = index_of(others.get("device", others.get("device_index", which)))
        if stream_id is None:
            with device(index):
                stream_id = ask("cudaStreamCreateWithPriority", ctypes.c_size_t, 1, priority)
        made: Stream = super().__new__(cls, stream_id=stream_id, device_index=index, device_type=1)
        return made

    @property
    def cuda_stream(self) -> int:
        return int(self.stream_id)

    @property
    def priority(self) -> int:
        answer = ctypes.c_int()
        call("cudaStreamGetPriority", self, ctypes.byref(answer))
        return answer.value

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


class ExternalStream(Stream):
    def __new__(cls, stream_ptr: int, device: object = None, **others: object) -> "ExternalStream":
        return cast(ExternalStream, super().__new__(cls, device, stream_id=stream_ptr))


def current_stream(which: object = None) -> Stream:
    return Stream(which, stream_id=_bridge.heddle_current_stream(index_of(which)))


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
        self.cuda_event = ask("cudaEventCreateWithFlags", ctypes.c_size_t, 0 if enable_timing else 2)
        self._as_parameter_ = ctypes.c_void_p(self.cuda_event)

    def record(self, stream: Optional[Stream] = None) -> None:
        call("cudaEventRecord", self, stream or current_stream())

    def wait(self, stream: Optional[Stream] = None) -> None:
        call("cudaStreamWaitEvent", stream or current_stream(), self, 0)

    def query(self) -> bool:
        return call("cudaEventQuery", self)

    def synchronize(self) -> None:
        call("cudaEventSynchronize", self)

    def elapsed_time(self, end: "Event") -> float:
        return float(ask("cudaEventElapsedTime", ctypes.c_float, self, end))


def replace_functions(bridge: ctypes.CDLL) -> None:
    global _bridge
    _bridge = bridge
    bridge.heddle_current_stream.restype = ctypes.c_size_t
    own = (current_device, set_device, device, synchronize, get_device_properties, mem_get_info, _exchange_device,
           Stream, ExternalStream, Event, current_stream, set_stream, stream)
    replacements: dict[str, object] = {getattr(one, "__name__"): one for one in own}
    count = ask("cudaGetDeviceCount", ctypes.c_int)
    replacements.update(
        is_available=lambda: True, _initialized=True, is_bf16_supported=lambda *_, **__: True,
        get_arch_list=lambda: ["sm_90"], device_count=lambda: count,
        _maybe_exchange_device=lambda wanted: _exchange_device(wanted),
        default_stream=lambda which=None: Stream(which, stream_id=0),
        get_stream_from_external=ExternalStream, _sleep=lambda cycles: None,
        _set_stream_by_id=lambda stream_id, device_index, device_type: set_stream(Stream(device_index, 0, stream_id)),
        default_generators=tuple(torch.Generator(f"cuda:{index}") for index in range(count)))
    for module in (torch.cuda, torch.cuda.random, torch.cuda.memory, torch.cuda.streams):
        known = replacements.keys() if module is torch.cuda else replacements.keys() & vars(module).keys()
        vars(module).update({name: replacements[name] for name in known})
    vars(torch._C).update(_cuda_getCurrentRawStream=lambda index: bridge.heddle_current_stream(index),
                          _cuda_getDevice=current_device, _cuda_getDeviceCount=lambda: count)
    setattr(torch.backends.cudnn, "is_acceptable", lambda tensor: False)
    vars(torch.cuda.nvtx).update(dict.fromkeys(("range_push", "range_pop", "mark"), lambda *_: 0))
    setattr(torch.version, "cuda", "13.0")
