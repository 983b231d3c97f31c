"""torch.cuda.graph. PyTorch's own operators run on the host, so a graph is a list of steps: each is one such operator,
or a graph of all that was launched between two."""
import contextlib
import ctypes
import functools
from collections.abc import Callable, Iterator
from typing import Any, Optional

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map, tree_map_only

from .cuda import Stream, ask, call, current_stream, stream as in_stream, synchronize

_RELAXED = 2


def _repeat(operator: Any, arguments: Any, options: Any, outputs: list[object]) -> None:
    for output, result in zip(outputs, tree_leaves(operator(*arguments, **options))):
        if isinstance(output, torch.Tensor):
            output.copy_(result)


def _on_meta(value: object) -> object:
    if isinstance(value, torch.Tensor) and value.is_cuda:
        return torch.empty_strided(value.shape, value.stride(), dtype=value.dtype, device="meta")
    return torch.device("meta") if isinstance(value, torch.device) and value.type == "cuda" else value


class _Capture(TorchDispatchMode):
    def __init__(self) -> None:
        super().__init__()
        self.stream = current_stream()
        self.steps: list[Callable[[], object]] = []
        self.kept: list[object] = []

    def begin_part(self) -> None:
        call("cudaStreamBeginCapture", self.stream, _RELAXED)

    def end_part(self) -> None:
        part, count = ctypes.c_void_p(), ctypes.c_size_t()
        call("cudaStreamEndCapture", self.stream, ctypes.byref(part))
        call("cudaGraphGetNodes", part, None, ctypes.byref(count))
        if count.value != 0:
            ready = ctypes.c_void_p(ask("cudaGraphInstantiateWithFlags", ctypes.c_void_p, part, ctypes.c_ulonglong()))
            self.steps.append(lambda: call("cudaGraphLaunch", ready, current_stream()))
        call("cudaGraphDestroy", part)

    def __torch_dispatch__(self, operator: Any, types: object, arguments: Any = (), options: Any = None) -> Any:
        options = options or {}
        leaves = tree_leaves((arguments, options))
        on_device = any(getattr(getattr(leaf, "device", leaf), "type", "") == "cuda" for leaf in leaves)
        if on_device and operator.namespace != "aten":
            with self:
                return operator.redispatch(torch._C.DispatchKeySet(torch._C.DispatchKey.CUDA), *arguments, **options)
        if not on_device or operator.is_view or "empty" in operator.__name__ or torch.Tag.inplace_view in operator.tags:
            self.kept.append(operator(*arguments, **options))
            return self.kept[-1]
        if {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape} & set(operator.tags) and \
                operator is not torch.ops.aten.index.Tensor:
            raise RuntimeError(f"CUDA error: operation not permitted when stream is capturing: {operator}")
        if current_stream() != self.stream:
            raise NotImplementedError(f"heddle cannot capture {operator} in a second stream")
        return self.record(operator, arguments, options)

    def record(self, operator: Any, arguments: Any, options: Any) -> Any:
        outputs: list[object] = []
        if operator._schema.is_mutable and all(own.alias_info for own in operator._schema.returns):
            given = {**dict(zip((own.name for own in operator._schema.arguments), arguments)), **options}
            written = [given[own.name] for own in operator._schema.arguments if own.alias_info and own.name in given]
            count = len(operator._schema.returns)
            result = None if count == 0 else written[0] if count == 1 else tuple(written[-count:])
        else:
            shapes = operator(*tree_map(_on_meta, arguments), **tree_map(_on_meta, options))
            result = tree_map_only(torch.Tensor, lambda own: torch.empty_strided(
                own.shape, own.stride(), dtype=own.dtype, device="cuda" if own.is_meta else own.device), shapes)
            outputs = tree_leaves(result)
        self.end_part()
        fixed = tree_map_only(torch.Tensor, torch.Tensor.detach, (arguments, options, outputs))
        self.steps.append(functools.partial(_repeat, operator, *fixed))
        self.begin_part()
        return result


class CUDAGraph:
    def __init__(self, keep_graph: bool = False) -> None:
        self.capture: Optional[_Capture] = None

    def capture_begin(self, pool: object = None, capture_error_mode: str = "global") -> None:
        self.capture = _Capture()
        self.capture.begin_part()
        self.capture.__enter__()

    def capture_end(self) -> None:
        assert self.capture is not None
        self.capture.__exit__(None, None, None)
        self.capture.end_part()

    def replay(self) -> None:
        if self.capture is None:
            raise RuntimeError("Called CUDAGraph::replay without a preceding successful capture.")
        with torch.no_grad(), torch._C._AutoDispatchBelowADInplaceOrView():
            for step in self.capture.steps:
                step()

    def reset(self) -> None:
        self.capture = None

    def pool(self) -> tuple[int, int]:
        return graph_pool_handle()


def graph_pool_handle() -> tuple[int, int]:
    """No two tensors share memory, so there is one pool."""
    return 0, 1


@contextlib.contextmanager
def graph(cuda_graph: CUDAGraph, pool: object = None, stream: Optional[Stream] = None,
          capture_error_mode: str = "global") -> Iterator[None]:
    synchronize()
    with in_stream(stream or Stream()):
        cuda_graph.capture_begin()
        try:
            yield
        finally:
            cuda_graph.capture_end()


def is_current_stream_capturing() -> bool:
    status = ctypes.c_int()
    call("cudaStreamIsCapturing", current_stream(), ctypes.byref(status))
    return status.value != 0


def replace_functions() -> None:
    for module in (torch.cuda, torch.cuda.graphs):
        vars(module).update({getattr(own, "__name__"): own
                             for own in (CUDAGraph, graph, graph_pool_handle, is_current_stream_capturing)})
