"""PyTorch's own behaviour on a GPU, for pytest under heddle. test_python_triton.py says what each must find."""
import io
import unittest

import pytest
import torch
from torch import nn


def ones(*shape, **options):
    return torch.ones(*shape, device="cuda", **options)


@pytest.mark.parametrize("call", [
    lambda: nn.Linear(4, 4)(ones(2, 4)), lambda: torch.cat([ones(2), torch.ones(2)]), lambda: ones(2) + torch.ones(2),
    lambda: nn.Embedding(4, 4).cuda()(torch.tensor([1])), lambda: torch.ones(4)[ones(1, dtype=torch.long)],
    lambda: ones(2, 2, dtype=torch.long) @ ones(2, 2, dtype=torch.long),
    lambda: nn.functional.max_pool2d(ones(1, 2, 2, dtype=torch.int32), 2), lambda: ones(2).nextafter(torch.tensor(1.0)),
    lambda: torch.rand(2, device="cuda", generator=torch.Generator())])
def test_refused(call):
    with pytest.raises(RuntimeError, match="device|not implemented"):
        call()


def test_taken():
    assert (ones(4)[torch.tensor([1])] + torch.tensor(1.0)).tolist() == [2]
    assert torch.cuda.ExternalStream(torch.cuda.Stream(priority=-1).cuda_stream).priority == -1
    assert nn.functional.avg_pool3d(ones(1, 2, 2, 2, dtype=torch.half), 2).tolist() == [[[[1]]]]
    assert torch.addmm(torch.empty(2, 2, device="cuda"), ones(2, 2), ones(2, 2), beta=0).sum() == 8
    assert nn.functional.ctc_loss(-ones(2, 1, 2), ones(1, 1, dtype=torch.long), [2], [1]).isfinite()


def train_as(rank, file):
    torch.distributed.init_process_group("gloo", f"file://{file}", rank=rank, world_size=2)
    torch.cuda.set_device(rank)
    model = nn.parallel.DistributedDataParallel(nn.Linear(2, 1).cuda(), device_ids=[rank])
    for _ in range(2):
        model(ones(1, 2) * (rank + 1)).sum().backward()
    gathered = torch.empty(2, 2, device="cuda")
    torch.distributed.all_gather(list(gathered), model.module.weight.grad[0])
    assert gathered.tolist() == [[3, 3], [3, 3]]
    torch.distributed.destroy_process_group()


def test_data_parallel(tmp_path, monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    torch.multiprocessing.spawn(train_as, (tmp_path / "meeting",), 2)


@pytest.mark.parametrize("kind", [nn.LSTM, nn.GRU])
def test_recurrent(kind):
    layer, x = kind(3, 4), torch.randn(5, 2, 3)

    def gradients(device):
        return torch.autograd.grad(layer.to(device)(x.to(device))[0].square().sum(), list(layer.parameters()))
    torch.testing.assert_close(gradients("cpu"), gradients("cuda"), check_device=False)


def test_generators_are_apart():
    torch.manual_seed(1)
    expected = torch.rand(3), torch.rand(3, device="cuda")
    torch.manual_seed(1)
    assert torch.equal(torch.rand(3, device="cuda"), expected[1]) and torch.equal(torch.rand(3), expected[0])
    assert torch.equal(torch.rand(3, device="cuda", generator=torch.Generator("cuda").manual_seed(1)), expected[1])


def test_checkpoint_and_statistics():
    file = io.BytesIO()
    torch.save(ones(1000), file), file.seek(0)
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    assert torch.load(file).is_cuda
    assert (torch.cuda.memory_allocated(), torch.cuda.max_memory_allocated()) == (before, before + 4000)


def fill_in_streams(*rows):
    cache, indices = ones(8, 16), [torch.tensor([row], device="cuda") for row in rows]
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        cache.index_fill_(0, indices[0], 2)
    with torch.cuda.stream(torch.cuda.Stream()):
        cache[indices[1]].sum()
    torch.cuda.synchronize()


def test_other_rows():
    fill_in_streams(0, 5)


def test_same_row():
    fill_in_streams(5, 5)


def download(waits):
    result = ones(64).to("cpu", non_blocking=True)
    if waits:
        torch.cuda.synchronize()
    return result.sum()


def test_download():
    assert download(True) == 64


def test_download_read_at_once():
    download(False)


def test_pinned_temporary_orders_nothing():
    weights = ones(64)
    torch.ones(4).pin_memory().cuda(non_blocking=True)
    with torch.cuda.stream(torch.cuda.Stream()):
        weights * 2


def release(tells):
    side, activation = torch.cuda.Stream(), ones(64)
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        activation.sum()
    if tells:
        activation.record_stream(side)
    activation.untyped_storage().resize_(0)


def test_release():
    release(True)


def test_release_while_in_use():
    release(False)


class Methods(unittest.TestCase):
    runs = 0

    @pytest.mark.heddle_explore(schedules=3)
    def test_method(self):
        Methods.runs += int(ones(1))

    def test_method_has_run_under_each_schedule(self):
        self.assertEqual(Methods.runs, 3)
