"""A Triton kernel whose programs all add to one word. On a GPU it passes for as long as the input is small.

    heddle run pytest scenarios/triton
"""
import pytest
import torch
import triton
import triton.language as tl


@triton.jit
def mean(values, result, count, ATOMIC: tl.constexpr, SIZE: tl.constexpr):
    at = tl.program_id(0) * SIZE + tl.arange(0, SIZE)
    part = tl.sum(tl.load(values + at, mask=at < count, other=0.0)) / count
    if ATOMIC:
        tl.atomic_add(result, part)
    else:
        tl.store(result, tl.load(result) + part)


@pytest.mark.parametrize("atomic", [False, True], ids=["racy", "fixed"])
def test_mean(atomic):
    values, result = torch.arange(1000.0, device="cuda"), torch.zeros(1, device="cuda")
    mean[(4,)](values, result, 1000, atomic, 256)
    assert result.item() == pytest.approx(499.5)
