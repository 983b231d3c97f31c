"""Triton kernels, for pytest under heddle. test_python_triton.py says what each must find."""
import pytest
import torch
import triton
import triton.language as tl
from triton.language.extra import libdevice


def zeros(*shape, dtype=torch.float32):
    return torch.zeros(shape, dtype=dtype, device="cuda")


@triton.jit
def bump(data, other, count, FORM: tl.constexpr, SIZE: tl.constexpr):
    at = tl.arange(0, SIZE)
    old = tl.load(data + at, mask=at < count, other=0.0)
    if FORM == "share":
        old -= tl.max(old)
    if FORM == "branch":
        if tl.load(data) < 5:
            tl.store(data, 7.0)
        return
    if FORM == "spread after a barrier":
        tl.debug_barrier()
    tl.store(data + at, old + 1, mask=at < count)
    if FORM == "spread" or FORM == "spread after a barrier":
        tl.store(other + tl.arange(0, 128), tl.sum(old))


@pytest.mark.parametrize("size", [1, 8, 32, 64, 256])
@pytest.mark.parametrize("form", ["plain", "share", "branch", "spread after a barrier"])
def test_spare_threads(form, size):
    data = zeros(size)
    bump[(1,)](data, zeros(128), size, form, size)
    assert data[0] == (7 if form == "branch" else 1)


def test_spare_threads_in_a_loop():
    @triton.jit
    def normalise(rows, sums, count):
        at, total = tl.arange(0, 8), tl.zeros((8,), tl.float32)
        for row in range(count):
            old = tl.load(rows + row * 8 + at)
            total += old
            tl.store(rows + row * 8 + at, old / tl.sum(old))
        tl.store(sums + at, total)
    rows, sums = zeros(3, 8) + 1, zeros(8)
    normalise[(1,)](rows, sums, 3)
    assert rows.sum() == 3 and sums.sum() == 24


def test_spare_threads_in_a_function_with_branches():
    @triton.jit
    def squash(rows, count):
        at = tl.arange(0, 8)
        for row in range(count):
            tl.store(rows + row * 8 + at, libdevice.tanh(tl.load(rows + row * 8 + at)))
    rows = zeros(3, 8) + 20
    squash[(1,)](rows, 3)
    assert rows.sum() == 24


def test_spare_warps_that_reduce_in_a_loop():
    @triton.jit
    def normalise(row, best, count):
        top, place = float("-inf"), 0
        for first in range(0, count, 32):
            at = first + tl.arange(0, 32)
            values = tl.load(row + at)
            most = tl.max(values)
            place = tl.where(most > top, tl.min(tl.where(values == most, at, count)), place)
            top = tl.maximum(top, most)
        for first in range(0, count, 32):
            at = first + tl.arange(0, 32)
            tl.store(row + at, tl.load(row + at) - top)
        tl.store(best, place)
    row, best = zeros(64), zeros(1)
    row[40] = 2
    normalise[(1,)](row, best, 64)
    assert (best.item(), row.sum().item()) == (40, -126)


def test_spare_threads_whose_values_count():
    bump[(1,)](zeros(1), zeros(128), 1, "spread", 1)


def test_load_that_only_some_lanes_store():
    @triton.jit
    def first(source, target):
        at = tl.arange(0, 128)
        tl.store(target + at, tl.load(source + at), mask=at == 0)
    first[(1,)](zeros(100), zeros(1))


@triton.jit
def mirror(data, WAITS: tl.constexpr):
    at = tl.arange(0, 256)
    tl.store(data + at, at.to(tl.float32) + 0.5)
    if WAITS:
        tl.debug_barrier()
    tl.store(data + 256 + at, tl.load(data + 255 - at))


def test_barrier():
    mirror[(1,)](zeros(512), True)


def test_no_barrier():
    mirror[(1,)](zeros(512), False)


def test_empty_tensor():
    bump[(1,)](torch.empty(8, device="cuda").clone(), zeros(1), 8, "plain", 8)


@triton.jit
def ragged(source, target, count, FORM: tl.constexpr):
    at = tl.arange(0, 256)
    values = tl.load(source + at, mask=at < count, other=0) if FORM == "other" else tl.load(source + at, at < count)
    if FORM == "elements":
        tl.store(target + at, libdevice.tan(values.to(tl.float32)) / values, at < count)
    elif FORM == "chosen":
        tl.store(target, tl.sum(tl.where(at < count, values, 0)))
    elif FORM == "padded":
        tl.store(target + at, values)
    else:
        tl.store(target, tl.sum(values))


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.int8, torch.int64])
@pytest.mark.parametrize("form, count", [("other", 100), ("elements", 100), ("chosen", 100), ("sum", 256)])
def test_masked_elements_that_decide_nothing(form, count, dtype):
    ragged[(1,)](zeros(256, dtype=dtype) + 1, zeros(256), count, form)


@pytest.mark.parametrize("form", ["sum", "padded"])
def test_masked_elements_that_are_used(form):
    ragged[(1,)](zeros(256), zeros(256), 100, form)


@triton.jit
def product(left, right, target, rows, inner, SIZE: tl.constexpr):
    at = tl.arange(0, SIZE)
    tile = at[:, None] * SIZE + at
    part = tl.load(left + tile, (at[:, None] < rows) & (at < inner))
    tl.store(target + tile, tl.dot(part, tl.load(right + tile)), at[:, None] < rows)


@pytest.mark.parametrize("size", [16, 64])
def test_masked_rows_of_a_product(size):
    matrix = zeros(size, size, dtype=torch.float16)
    product[(1,)](matrix, matrix, zeros(size, size), 5, size, size)


@pytest.mark.parametrize("size", [16, 64])
def test_masked_terms_of_a_product(size):
    matrix = zeros(size, size, dtype=torch.float16)
    product[(1,)](matrix, matrix, zeros(size, size), size, 5, size)


@triton.autotune([triton.Config({"SIZE": size}) for size in (64, 128, 256)], key=[], reset_to_zero=["target"])
@triton.jit
def fill(target, runs, SIZE: tl.constexpr):
    tl.store(target + tl.arange(0, SIZE), 1.0)
    tl.atomic_add(runs, 1)


def test_every_configuration_runs_once():
    runs = zeros(1, dtype=torch.int32)
    fill[(1,)](zeros(256), runs)
    assert runs == 4 and fill.best_config.kwargs == {"SIZE": 64}


def test_configuration_that_loses():
    fill.cache.clear()
    fill[(1,)](zeros(200), zeros(1, dtype=torch.int32))


def test_pipelined_product_and_descriptor():
    @triton.jit
    def square(source, target):
        rows, inner = tl.arange(0, 64), tl.arange(0, 32)
        tiles = tl.make_tensor_descriptor(source, [64, 64], [64, 1], [32, 64])
        total = tl.zeros((64, 64), tl.float32)
        for start in range(0, 64, 32):
            total = tl.dot(tl.load(source + rows[:, None] * 64 + start + inner), tiles.load([start, 0]), total)
        tl.store(target + rows[:, None] * 64 + rows, total)
    triton.set_allocator(lambda size, alignment, stream: torch.empty(size, dtype=torch.int8, device="cuda"))
    matrix, product = torch.randint(4, (64, 64), device="cuda").half(), zeros(64, 64)
    square[(1,)](matrix, product, num_stages=2)
    assert torch.equal(product, matrix.float() @ matrix.float())


def test_graph():
    data, graph = zeros(8), torch.cuda.CUDAGraph()
    bump[(1,)](data, data, 8, "plain", 8)
    with torch.cuda.graph(graph):
        data.mul_(2)
        bump[(1,)](data, data, 8, "plain", 8)
        total = data.sum()
    assert data[0] == 1
    graph.replay(), graph.replay()
    assert total == 56


def test_compiled():
    def layer(x):
        return (x.sin() * x).softmax(-1)[:, 0].sum()
    x = torch.randn(5, 40, device="cuda", requires_grad=True)
    ours, theirs = (torch.autograd.grad(function(x), x)[0] for function in (torch.compile(layer), layer))
    assert torch.allclose(ours, theirs, atol=1e-5)
