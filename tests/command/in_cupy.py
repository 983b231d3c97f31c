"""CuPy and cuda-bindings' runtime, for pytest under heddle. test_python_triton.py says what each must find."""
import cupy
import numpy
import pytest
from cuda.bindings import runtime
from cupyx import jit

VALUES = numpy.random.default_rng(0).standard_normal((7, 33)).astype("f")
FILL = cupy.RawKernel(r"""
#include <cuda/std/type_traits>
extern "C" __global__ void fill(float* data) {
  for (int value : {1, 2}) data[threadIdx.x] = value;
}""", "fill")


@pytest.mark.parametrize("work", [
    lambda xp, x: x.sum(0), lambda xp, x: x @ x.T, lambda xp, x: x[x > 0], lambda xp, x: xp.sort(x, 0),
    lambda xp, x: x.argsort(), lambda xp, x: xp.lexsort(x), lambda xp, x: (x.astype("e") + 1j).conj()])
def test_as_numpy(work):
    numpy.testing.assert_allclose(work(cupy, cupy.asarray(VALUES)).get(), work(numpy, VALUES), atol=1e-4)


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_kernel_in_python():
    @jit.rawkernel()
    def number(data):
        data[jit.threadIdx.x] = jit.threadIdx.x
    data = cupy.empty(4)
    number[1, 4](data)
    assert data.tolist() == [0, 1, 2, 3]


def test_pool_counts_and_has_a_limit():
    pool = cupy.cuda.MemoryPool()
    pool.set_limit(1024)
    with cupy.cuda.using_allocator(pool.malloc):
        data = cupy.empty(600, "b")
        assert pool.used_bytes() == 1024
        with pytest.raises(cupy.cuda.memory.OutOfMemoryError):
            cupy.empty(1)
    del data
    assert pool.used_bytes() == 0


def test_graph_keeps_its_temporaries():
    with cupy.cuda.Stream(non_blocking=True) as stream:
        data = cupy.ones(4)
        stream.begin_capture()
        result = (data + 1) + 1
        stream.end_capture().launch(stream)
        assert result.tolist() == [3] * 4


def test_overrun():
    FILL((1,), (64,), (cupy.empty(60, "f"),))


def test_reused_memory_is_unset():
    cupy.ones(8)
    cupy.empty(8) + 1


def test_sort_in_another_stream():
    data = cupy.ones(8)
    with cupy.cuda.Stream(non_blocking=True):
        data.sort()


def test_runtime_of_cuda_bindings():
    assert runtime.cudaGetDeviceProperties(0)[1].major == 9
    runtime.cudaMemset(runtime.cudaMalloc(16)[1], 0, 17)
