"""Strategies for Hypothesis that make the tensors at which kernels go wrong. It needs hypothesis and torch."""
from collections.abc import Sequence
from typing import Any, TypeVar, Union

import torch
from hypothesis import strategies as st

T = TypeVar("T")
Given = Union[T, st.SearchStrategy[T]]

FLOATS = (torch.float32, torch.float16, torch.bfloat16, torch.float64)
INTEGERS = (torch.int32, torch.int64, torch.int16, torch.int8, torch.uint8)
LAYOUTS = ("contiguous", "offset", "padded", "transposed", "strided", "broadcast")


@st.composite
def sizes(draw: st.DrawFn, least: int = 0, most: int = 4096) -> int:
    """Small ones, and those at and beside the multiples of a warp or a tile. A failing one shrinks towards `least`."""
    tiles = [tile for tile in (4, 8, 16, 32, 64, 96, 128, 192, 256, 384, 512, 768, 1024, 2048, 4096) if tile <= most]
    edges = sorted({size for tile in tiles for times in (1, 2, 3) for size in range(tile * times - 1, tile * times + 2)
                    if least <= size <= most} | {least, most})
    size: int = draw(st.one_of(st.integers(least, most), st.sampled_from(edges)))
    # Bisection does not lead from three full tiles to one, so that step is a choice too, which shrinks towards it.
    parts = [(size - off) // times + off for off in (0, 1, -1) for times in (3, 2) if (size - off) % times == 0]
    part: int = draw(st.integers(0, 9))
    return max(least, min(size, parts[part])) if part < len(parts) else size


@st.composite
def shapes(draw: st.DrawFn, rank: Given[int] = 2, least: int = 0, most: int = 1024,
           elements: int = 1 << 16) -> tuple[int, ...]:
    """Each size is from `least` to `most`, and their product stays within `elements` where `least` allows that."""
    count = _drawn(draw, rank)
    shape = [0] * count
    for axis in draw(st.permutations(range(count - 1, -1, -1))):
        shape[axis] = draw(sizes(least, max(least, min(most, elements))))
        elements //= max(shape[axis], 1)
    return tuple(shape)


def dtypes(among: Sequence[torch.dtype] = (*FLOATS, *INTEGERS, torch.bool)) -> st.SearchStrategy[torch.dtype]:
    return st.sampled_from(among)


def _drawn(draw: st.DrawFn, given: Given[T]) -> Any:
    return draw(given) if isinstance(given, st.SearchStrategy) else given


def _values(count: int, dtype: torch.dtype, seed: int, extremes: bool) -> torch.Tensor:
    """With seed 0 they count up. Floats are eighths, so that their sums are mostly exact."""
    random = torch.Generator().manual_seed(seed)
    whole = torch.arange(1, count + 1) % 61 if seed == 0 else torch.randint(-32, 33, (count,), generator=random)
    if dtype == torch.bool:
        return whole % 2 == 1
    values = (whole / (8 if seed else 1) if dtype.is_floating_point else whole if dtype.is_signed else whole.abs())
    values = values.to(dtype)
    if extremes and count:
        limits = torch.finfo(dtype) if dtype.is_floating_point else torch.iinfo(dtype)
        awkward = [limits.min, limits.max, 0]
        if dtype.is_floating_point:
            awkward += [-0.0, limits.tiny, float("inf"), -float("inf"), float("nan")]
        places = torch.randint(count, (len(awkward),), generator=random).tolist()
        for place, value in zip(places, awkward):
            values[place] = value
    return values


def _view_of(shape: Sequence[int], layout: str) -> tuple[list[int], int, int]:
    """Its strides, its offset, and the elements of its storage, which ends with its last."""
    axes = list(range(len(shape)))
    strides, step = [0] * len(shape), 2 if layout == "strided" else 1
    for place, axis in enumerate(axes if layout == "transposed" else reversed(axes)):
        strides[axis] = step
        step *= max(shape[axis], 1) + (3 if layout == "padded" and place == 0 else 0)
    if layout == "broadcast" and strides:
        strides[0] = 0
    offset = 1 if layout == "offset" else 0
    last = sum((size - 1) * stride for size, stride in zip(shape, strides))
    return strides, offset, offset + (0 if 0 in shape else last + 1)


@st.composite
def tensors(draw: st.DrawFn, shape: Given[Sequence[int]], dtype: Given[torch.dtype] = torch.float32,
            layouts: Sequence[str] = LAYOUTS, extremes: bool = False, device: str = "cuda") -> torch.Tensor:
    """With `extremes`, some have the least and greatest values of their dtype, infinities and NaN."""
    if unknown := set(layouts) - set(LAYOUTS):
        raise ValueError(f"the layouts are {', '.join(LAYOUTS)}, and not {', '.join(sorted(unknown))}")
    size, kind = tuple(_drawn(draw, shape)), _drawn(draw, dtype)
    strides, offset, count = _view_of(size, draw(st.sampled_from(layouts)))
    values = _values(count, kind, draw(st.integers(0, 1 << 16)), extremes and draw(st.booleans()))
    return values.to(device).as_strided(size, strides, offset)
