"""A pool that keeps nothing, so that each array has bounds of its own and starts unset."""
import weakref
from collections.abc import Callable
from typing import Any, Optional

import cupy
from cupy.cuda import memory, runtime

_UNIT = 512


class _InStream:
    """Memory goes back in the order of the stream that it was allocated for, as it does to CuPy's own pool."""

    def __init__(self, size: int) -> None:
        self.ptr = runtime.malloc(size)
        weakref.finalize(self, self.release, self.ptr, cupy.cuda.get_current_stream()).atexit = False

    @staticmethod
    def release(pointer: int, stream: Any) -> None:
        # A graph goes on using what was freed while it was captured.
        if not stream.is_capturing():
            runtime.freeAsync(pointer, stream.ptr)


class MemoryPool(memory.MemoryPool):
    def __init__(self, allocator: Optional[Callable[[int], Any]] = None) -> None:
        self.allocator = allocator
        self.used: dict[int, int] = {}

    def malloc(self, size: int) -> Any:
        if size == 0:
            return memory.MemoryPointer(memory.Memory(0), 0)
        device, rounded, limit = runtime.getDevice(), -(-size // _UNIT) * _UNIT, self.get_limit()
        if 0 < limit < self.used_bytes() + rounded:
            raise memory.OutOfMemoryError(rounded, self.used_bytes(), limit)
        try:
            owner: Any = _Held(self.allocator(size)) if self.allocator else _InStream(size)
        except runtime.CUDARuntimeError as error:
            if error.status != runtime.errorMemoryAllocation:
                raise
            raise memory.OutOfMemoryError(rounded, self.used_bytes(), limit) from None
        self.count(device, rounded)
        weakref.finalize(owner, self.count, device, -rounded)
        return memory.MemoryPointer(memory.UnownedMemory(owner.ptr, size, owner, device), 0)

    def count(self, device: int, size: int) -> None:
        self.used[device] = self.used.get(device, 0) + size

    def used_bytes(self) -> int:
        return self.used.get(runtime.getDevice(), 0)

    total_bytes = used_bytes


class _Held:
    def __init__(self, pointer: Any) -> None:
        self.pointer, self.ptr = pointer, pointer.ptr


def install() -> None:
    cupy.cuda.MemoryPool = memory.MemoryPool = MemoryPool
    cupy._default_memory_pool = MemoryPool()
    cupy.cuda.set_allocator(cupy._default_memory_pool.malloc)
