"""Run by test_python_triton.py, under heddle. Those tests fail that it lists."""
import pytest
import torch
import triton
import triton.language as tl
from hypothesis import find, settings
from hypothesis import strategies as st

import heddle
from heddle.strategies import FLOATS, dtypes, shapes, tensors


@triton.jit
def add_one(source, target, n, stride, LAST: tl.constexpr):
    at = tl.program_id(0) * 96 + tl.arange(0, 128)
    mask = (at < n) & (tl.arange(0, 128) < 96)
    term = tl.where((at == n - 1) & (n % 96 == 0), LAST, 1)
    tl.store(target + at, tl.load(source + at * stride, mask, 0) + term, mask)


def added(source, last=1, stride=None):
    target = torch.empty(len(source), dtype=source.dtype, device="cuda")
    if len(source):
        add_one[(triton.cdiv(len(source), 96),)](source, target, len(source), stride or source.stride(0), last)
    return target


def test_a_right_kernel():
    heddle.compare(added, lambda x: x + 1, tensors(shapes(1, most=300), dtypes(FLOATS[:2])), examples=25)


def test_a_wrong_element():
    heddle.compare(lambda x: added(x, last=2), lambda x: x + 1, tensors(shapes(1), layouts=["contiguous"]))


def test_a_stride_that_is_ignored():
    heddle.compare(lambda x: added(x, stride=1), lambda x: x + 1, tensors(shapes(1), layouts=["contiguous", "strided"]))


@pytest.mark.heddle_explore(vary={"n": range(1, 20000), "last": [1, 2]})
def test_varied_sizes():
    source = torch.zeros(heddle.varied("n"), device="cuda")
    assert added(source, heddle.varied("last")).max() == 1


@pytest.mark.parametrize("has", [lambda x: x.numel() == 0, lambda x: not x.is_contiguous(),
                                 lambda x: x.storage_offset(),
                                 lambda x: x.dtype == torch.bfloat16 and x.isnan().any(),
                                 lambda x: x.dtype == torch.bool, lambda x: x.shape[-1] == 33])
def test_the_strategies_make(has):
    made = tensors(shapes(st.integers(1, 3), most=40), dtypes(), extremes=True, device="cpu")
    assert has(find(made, has, settings=settings(max_examples=3000, database=None, derandomize=True)))


if __name__ == "__main__":
    # Outside pytest too, a kernel that one run has loaded is there for the next.
    print(heddle.explore(lambda: added(torch.zeros(heddle.varied("n"), device="cuda")), {"n": range(1, 9)}).clean)
