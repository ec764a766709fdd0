"""Each program adds BLOCK neighbouring elements. The mask leaves out those past the end."""

import torch
import triton
import triton.language as tl

BLOCK = 1024


@triton.jit
def add(a, b, out, n, BLOCK: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    inside = offsets < n
    total = tl.load(a + offsets, mask=inside) + tl.load(b + offsets, mask=inside)
    tl.store(out + offsets, total, mask=inside)


def solve(a: torch.Tensor, b: torch.Tensor, out: torch.Tensor, n: int) -> None:
    add[(triton.cdiv(n, BLOCK),)](a, b, out, n, BLOCK=BLOCK)
