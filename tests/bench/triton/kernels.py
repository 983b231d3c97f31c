"""Times four Triton kernels, under heddle or under TRITON_INTERPRET=1. Each line has a name, a checksum and seconds."""
import os
import time

import torch
import triton
import triton.language as tl

DEVICE = "cpu" if os.environ.get("TRITON_INTERPRET") else "cuda"


@triton.jit
def add(left, right, out, SIZE: tl.constexpr):
    at = tl.program_id(0) * SIZE + tl.arange(0, SIZE)
    tl.store(out + at, tl.load(left + at) + tl.load(right + at))


@triton.jit
def softmax(rows, out, width, SIZE: tl.constexpr):
    columns = tl.arange(0, SIZE)
    at = tl.program_id(0) * width + columns
    row = tl.load(rows + at, mask=columns < width, other=-float("inf"))
    powers = tl.exp(row - tl.max(row))
    tl.store(out + at, powers / tl.sum(powers), mask=columns < width)


@triton.jit
def product(left, right, out, SIDE: tl.constexpr):
    rows = tl.program_id(0) * 64 + tl.arange(0, 64)[:, None]
    columns = tl.program_id(1) * 64 + tl.arange(0, 64)[None, :]
    total = tl.zeros((64, 64), tl.float32)
    for start in range(0, SIDE, 32):
        inner = start + tl.arange(0, 32)
        total = tl.dot(tl.load(left + rows * SIDE + inner[None, :]), tl.load(right + inner[:, None] * SIDE + columns),
                       total)
    tl.store(out + rows * SIDE + columns, total)


def measure(name, launch, out):
    times = []
    for _ in range(4):
        start = time.perf_counter()
        launch()
        checksum = out[0].sum().item()
        times.append(time.perf_counter() - start)
    print(name, round(checksum, 2), min(times), flush=True)


data = (torch.arange(1 << 20) % 5).float().reshape(1024, 1024).to(DEVICE)
halves, out, square = data.half(), torch.zeros_like(data), torch.zeros(512, 512, device=DEVICE)
measure("add", lambda: add[(1024,)](data, data, out, 1024), out)
measure("softmax", lambda: softmax[(1024,)](data, out, 1000, 1024), out)
measure("dot-half", lambda: product[(8, 8)](halves, halves, square, 512), square)
measure("dot-float", lambda: product[(8, 8)](data, data, square, 512), square)
