"""Builds the emulator's programs for arm64, and runs them under qemu-user."""

import shutil
import subprocess
from pathlib import Path

import pytest

COMPILER, QEMU = "aarch64-linux-gnu-g++", "qemu-aarch64"
# qemu keeps a record of each page that a program reserves, so a reservation that is free natively can fill
# the machine's memory.
MEMORY_CAP = 4 << 30


def run_on_arm64(emulator, source, *arguments, mode="checked"):
    for tool in (COMPILER, QEMU, "prlimit"):
        if not shutil.which(tool):
            pytest.skip(f"{tool} is not installed")
    libc = subprocess.check_output([COMPILER, "-print-file-name=libc.so.6"], text=True)
    libraries = Path(libc.strip()).resolve().parent.parent
    built = emulator.nvcc(source, "-o", "program", cxx=COMPILER, mode=mode)
    assert built.status == 0, built.stderr
    return emulator.call(["prlimit", f"--as={MEMORY_CAP}", QEMU, "-L", libraries, "./program", *arguments])
