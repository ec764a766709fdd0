"""The edit-compile-run loop on a GPU behind SSH on loopback, beside the script method in the same run.

From the project's root, after `make`, on a machine with an NVIDIA card: python3 tests/bench/loop.py [ROUNDS]
"""

import importlib
import statistics
import subprocess
import sys
import time
from functools import partial
from typing import Any

from syncing import server

SOURCES = "main.cu simulation.cu cycle.cu goi_cuda.cu input.c"
PLAY = "./goi_cuda samples/glider.in out.out 1 1 1 32 1 1"


def exercise(lab: Any, rounds: int) -> None:
    for options in (["--no-emulator", "--baseline"], []):
        print("reduce-sum", *options, flush=True)
        print(lab("latency", "reduce-sum", "--repeat", rounds, *options, status=0).stdout, flush=True)


def project(lab: Any, rounds: int, has_objects: bool = False) -> None:
    shimmed = importlib.import_module("shimmed")
    shell = shimmed.Shell(lab)
    shell.lay_out_invasions()
    if not has_objects:
        lab.write("Makefile", lab("makefile", status=0).stdout)
    source = lab.folder / "goi_cuda.cu"
    original = source.read_text()
    query = ["nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader"]
    arch = "sm_" + subprocess.check_output(query, text=True).split()[0].replace(".", "")
    ssh, there = f"ssh -F {lab.ssh_config} -S {lab.runtime}/master", lab.sshd.home / "copy"
    rsync = f"rsync -azc -e '{ssh}' --exclude=goi_cuda"
    lines = {
        "lab: make, and run": f"make build && {PLAY}",
        "lab: make -B, nothing changed": "make -B build",
        "script": f"{rsync} ./ box:{there}/ && "
        f"{ssh} box 'cd {there} && nvcc -O3 -arch={arch} {SOURCES} -o goi_cuda' && "
        f"{ssh} box 'cd {there} && {PLAY}' && {rsync} box:{there}/ ./",
    }
    times: dict[str, list[float]] = {name: [] for name in lines}
    subprocess.run([*ssh.split(), "-MNf", "box"], check=True, stdin=subprocess.DEVNULL)
    try:
        for _ in range(1 + rounds):
            source.write_text(f"{original}\n__global__ void edit(long *out) {{ *out = {time.time_ns()}; }}\n")
            for name, line in lines.items():
                time.sleep(1)
                started = time.perf_counter()
                shell(line)
                times[name].append((time.perf_counter() - started) * 1e3)
                if (lab.folder / "out.out").read_text() != shimmed.GLIDER_TOLL:
                    sys.exit(f"{name}: the toll is wrong")
    finally:
        subprocess.run([*ssh.split(), "-q", "-O", "exit", "box"], check=False)
    medians = {name: statistics.median(taken[1:]) for name, taken in times.items()}
    print("five sources, the kernel's edited;", "an object for each" if has_objects else "one nvcc command")
    for name, median in medians.items():
        print(f"{name:<30} {median:6.0f} ms  {medians['script'] / median:6.1f} times as fast as the script")


if __name__ == "__main__":
    for measure in (exercise, project, partial(project, has_objects=True)):
        with server() as box:
            box.configure(toolchain="nvcc")
            measure(box, int(sys.argv[1]) if len(sys.argv) > 1 else 7)
