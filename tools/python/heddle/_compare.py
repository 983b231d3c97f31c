"""Holds a kernel to a reference, over the inputs that Hypothesis makes and over schedules."""
import ctypes
import os
from collections.abc import Callable
from typing import Any, Optional

from ._library import library
from ._search import RUN, search


def _copy(value: Any, device: str) -> Any:
    """A tensor keeps its strides and its offset."""
    import torch
    if isinstance(value, (tuple, list)):
        return type(value)(_copy(one, device) for one in value) if type(value) in (tuple, list) else value
    if not isinstance(value, torch.Tensor):
        return value
    whole = value.as_strided((value.untyped_storage().nbytes() // value.element_size(),), (1,), 0)
    return whole.to(device, copy=True).as_strided(value.shape, value.stride(), value.storage_offset())


def _elements(value: Any) -> int:
    if isinstance(value, (tuple, list)):
        return sum(map(_elements, value))
    return int(value.numel()) if hasattr(value, "numel") else 0


def _describe(value: Any) -> str:
    import torch
    if isinstance(value, (tuple, list)):
        return f"({', '.join(map(_describe, value))})"
    if not isinstance(value, torch.Tensor):
        return repr(value)
    text = f"{str(value.dtype).removeprefix('torch.')}{list(value.shape)}"
    text += "" if value.is_contiguous() else f" with strides {value.stride()}"
    return text + (f" at offset {value.storage_offset()}" if value.storage_offset() else "")


def _check(got: Any, wanted: Any, rtol: Optional[float], atol: Optional[float], name: str = "the result") -> None:
    import torch
    if isinstance(wanted, (tuple, list)):
        assert len(got) == len(wanted), f"the kernel gives {len(got)} results, and the reference {len(wanted)}"
        for number, pair in enumerate(zip(got, wanted)):
            _check(pair[0], pair[1], rtol, atol, f"result {number}")
        return
    assert got.shape == wanted.shape, f"{name} has the shape {list(got.shape)}, and not {list(wanted.shape)}"
    own, wanted = got.detach().cpu(), wanted.detach().cpu().to(got.dtype)
    if own.dtype.is_floating_point:
        usual = max(1e-4 if own.dtype != torch.float64 else 1e-9, 4 * torch.finfo(own.dtype).eps)
        right = torch.isclose(own.double(), wanted.double(), usual if rtol is None else rtol,
                              usual if atol is None else atol, equal_nan=True)
    else:
        right = own == wanted
    if wrong := (~right).nonzero().tolist():
        index = tuple(wrong[0])
        address = got.data_ptr() + got.element_size() * sum(at * stride for at, stride in zip(index, got.stride()))
        message = (f"element {list(index)} of {name} is {own[index].item()}, and the reference gives "
                   f"{wanted[index].item()}; {len(wrong)} of {own.numel()} differ")
        library().heddle_fail_at(ctypes.c_void_p(address), message.encode())


def compare(kernel: Callable[..., Any], reference: Callable[..., Any], *strategies: Any, examples: int = 100,
            schedules: int = 2, rtol: Optional[float] = None, atol: Optional[float] = None, seed: int = 0) -> None:
    """Raises AssertionError with the smallest case at which there is a finding, or the two disagree.

    Both get one argument from each strategy, and return a tensor or a tuple of them. The reference gets copies on the
    CPU. The kernel gets fresh copies for each schedule: the fast one, and then seeded ones.
    """
    import hypothesis
    from hypothesis import strategies as st
    __tracebackhide__ = True
    failures: dict[int, str] = {}  # by their elements
    own_file = getattr(getattr(kernel, "__code__", None), "co_filename", "")

    @hypothesis.seed(seed)
    @hypothesis.settings(max_examples=examples, deadline=None, database=None, report_multiple_bugs=False,
                         suppress_health_check=list(hypothesis.HealthCheck), print_blob=False,
                         phases=[hypothesis.Phase.generate, hypothesis.Phase.shrink])
    @hypothesis.given(st.tuples(*strategies), st.integers(0, 1 << 16))
    def holds(given: tuple[Any, ...], first_seed: int) -> None:
        arguments = _copy(given, "cpu")
        wanted = reference(*_copy(arguments, "cpu"))

        def body() -> None:
            _check(kernel(*_copy(arguments, "cuda")), wanted, rtol, atol)

        for schedule in [None, *range(first_seed, first_seed + schedules - 1)]:
            options = {"seed": schedule, "engine": "wide" if schedule is None else None}
            report = search(RUN, body, options, own_file)
            if report.clean:
                continue
            library().heddle_follow_writers(True)
            try:
                again = search(RUN, body, {"seed": schedule}, own_file)
            finally:
                library().heddle_follow_writers(False)
            failures[_elements(arguments)] = (
                f"the smallest case that fails is {', '.join(map(_describe, arguments))}, under "
                f"{'the fast schedule' if schedule is None else f'seed {schedule}'}:\n"
                f"{report if again.clean else again}")
            raise _Disagreement

    library().heddle_begin_test(os.fsencode(getattr(kernel, "__qualname__", "")))
    try:
        holds()
    except _Disagreement:
        raise AssertionError(failures[min(failures)].rstrip()) from None


class _Disagreement(Exception):
    """One for all findings, so that Hypothesis may shrink from one to another."""
