"""Finds a Python that has Triton: LAB_TRITON_PYTHON, the one that `.ci/run` installs, or this one."""

import importlib.util
import json
import os
import sys
from pathlib import Path

import pytest
from driving import EXERCISES

INSTALLED = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "lab-ci/triton/bin/python"
PYTHON = (
    os.environ.get("LAB_TRITON_PYTHON")
    or (INSTALLED.exists() and str(INSTALLED))
    or (importlib.util.find_spec("triton") and sys.executable)
)
EDITIONS = [name for name, folder in EXERCISES.items() if (folder / "triton").exists()]
needs_triton = pytest.mark.skipif(
    not PYTHON, reason="Triton is not installed; LAB_TRITON_PYTHON names its Python"
)


def give_triton(lab):
    """Also adds the runner `triton`."""
    runners = {name: {"python": PYTHON} for name in ("cpu", "gpu", "triton")}
    runners["triton"]["toolchain"] = "triton"
    lab.write("lab.yaml", json.dumps({"runners": runners}))
    return lab


def edition(name, *changes):
    """The Triton solution, with each pair of texts replaced."""
    text = (EXERCISES[name] / "triton" / "solution" / f"{name}.py").read_text()
    for old, new in zip(changes[::2], changes[1::2]):
        assert old in text
        text = text.replace(old, new)
    return text


def line_of(text, part):
    return text[: text.index(part)].count("\n") + 1


SCRIPT = """import sys
import torch
import triton
import triton.language as tl

@triton.autotune([triton.Config({"BLOCK": 16}), triton.Config({"BLOCK": 32})], key=["n"])
@triton.jit
def count(out, n, BLOCK: tl.constexpr):
    offsets = tl.arange(0, BLOCK)
    tl.store(out + offsets, offsets, mask=offsets < n)

out = torch.zeros(5, dtype=torch.int32, device="cuda" if torch.cuda.is_available() else "cpu")
count[(1,)](out, int(sys.argv[1]))
print(out.tolist())
"""
