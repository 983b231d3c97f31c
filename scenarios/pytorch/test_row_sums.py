"""An extension's ordinary tests. With no GPU, run them by `heddle run pytest`. FIXED=1 builds the mended kernel."""
import os
from pathlib import Path

import pytest
import torch
from torch.utils.cpp_extension import load

FIXED = "FIXED" in os.environ
load("row_sums_fixed" if FIXED else "row_sums", [str(Path(__file__).with_name("row_sums.cu"))],
     extra_cuda_cflags=["-DFIXED"] * FIXED, is_python_module=False)


def check(rows, columns):
    matrix = torch.arange(rows * columns, dtype=torch.float32, device="cuda").reshape(rows, columns)
    torch.testing.assert_close(torch.ops.scenario.row_sums(matrix), matrix.sum(dim=1))


def test_sums():
    check(4, 100)


@pytest.mark.heddle_explore(schedules=20)
def test_sums_under_many_schedules():
    check(2, 40)


def test_rejects_a_matrix_on_the_host():
    with pytest.raises(RuntimeError, match="on the GPU"):
        torch.ops.scenario.row_sums(torch.ones(2, 2))
