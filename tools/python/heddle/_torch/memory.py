"""Storages on the device, and the statistics of its memory."""
import ctypes
from typing import Any

import torch

from .cuda import index_of


class _Statistics(ctypes.Structure):
    _fields_ = [("current", ctypes.c_size_t), ("peak", ctypes.c_size_t)]


def replace_functions(bridge: ctypes.CDLL) -> None:
    bridge.heddle_statistics.restype = ctypes.POINTER(_Statistics)
    bridge.heddle_resize_storage.restype = ctypes.c_bool
    storage = torch.UntypedStorage
    own_new, own_resize = storage.__new__, storage.resize_

    def statistics(device: object) -> dict[str, object]:
        own = bridge.heddle_statistics(index_of(device)).contents
        counts = {"all": {"current": own.current, "peak": own.peak}}
        return dict.fromkeys(("allocated_bytes", "reserved_bytes", "active_bytes", "requested_bytes"), counts)

    def reset_peak(device: object) -> None:
        own = bridge.heddle_statistics(index_of(device)).contents
        own.peak = own.current

    def new(kind: type, *arguments: Any, **options: Any) -> Any:
        device = options.get("device")
        if device is None or torch.device(device).type != "cuda":
            return own_new(kind, *arguments, **options)
        given = arguments[0] if arguments else 0
        make = torch.empty if isinstance(given, int) else torch.tensor
        return make(given, dtype=torch.uint8, device=device).untyped_storage()

    def resize(self: Any, size: int) -> Any:
        if not self.is_cuda:
            return own_resize(self, size)
        if size < 0 or not bridge.heddle_resize_storage(ctypes.c_void_p(self._cdata), ctypes.c_size_t(size)):
            raise RuntimeError(f"the storage cannot be resized to {size} bytes")
        return self

    def empty_strided(sizes: tuple[int, ...], strides: tuple[int, ...], dtype: object) -> object:
        return torch.empty_strided(sizes, strides, dtype=dtype, device="cuda")

    setattr(storage, "__new__", staticmethod(new))
    setattr(storage, "resize_", resize)
    setattr(torch._C._dynamo.guards, "_empty_strided_cuda", empty_strided)
    vars(torch._C).update(_cuda_memoryStats=statistics, _cuda_resetPeakMemoryStats=reset_peak)
    vars(torch._C).update(dict.fromkeys(("_cuda_emptyCache", "_cuda_resetAccumulatedMemoryStats"), lambda *_: None))
