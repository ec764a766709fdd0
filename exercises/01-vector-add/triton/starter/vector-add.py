"""vector-add in Triton: out[i] = a[i] + b[i].

A Triton program is what CUDA calls a block, but it has no threads: it works on BLOCK elements at once.
tl.program_id(0) is blockIdx.x, and tl.arange(0, BLOCK) is every threadIdx.x together. A mask takes the place
of `if (i < n)`."""

import torch
import triton
import triton.language as tl

BLOCK = 1024


@triton.jit
def add(a, b, out, n, BLOCK: tl.constexpr):
    # TODO: work out this program's offsets, then tl.load, add and tl.store, with a mask.
    pass


def solve(a: torch.Tensor, b: torch.Tensor, out: torch.Tensor, n: int) -> None:
    programs = 1  # TODO: enough for n elements; triton.cdiv divides and rounds up.
    add[(programs,)](a, b, out, n, BLOCK=BLOCK)
