"""Triton editions and scripts, in the real Triton's interpreter. tests/gpu has them on a card."""

import os
import shutil
import subprocess
import sys

import pytest
from driving import errors
from triton_setup import EDITIONS, PYTHON, SCRIPT, edition, give_triton, line_of, needs_triton


def in_interpreter(test):
    """Importing PyTorch takes seconds."""
    return pytest.mark.slow(needs_triton(test))


@pytest.fixture
def triton(lab):
    return give_triton(lab)


def link_unless_python(source, copy):
    (shutil.copy if source.endswith(".py") else os.symlink)(source, copy)


def run(lab, name, text, *options, status):
    lab.write("mine.py", text)
    return lab.json("run", name, "--file", "mine.py", *options, status=status)


def test_the_starter_is_written_beside_the_cuda_and_never_over_work(lab):
    assert lab("triton", status=0).stdout.split() == EDITIONS == ["vector-add", "reduce-sum", "softmax"]
    lab("init", status=0)
    assert "lab run softmax --file softmax/softmax.py" in lab("triton", "softmax", status=0).stdout
    assert "TODO" in (lab.folder / "softmax/softmax.py").read_text()
    lab.write("softmax/softmax.py", "mine")
    assert lab.json("triton", "softmax", status=0)["written"] is False
    assert (lab.folder / "softmax/softmax.py").read_text() == "mine"
    assert lab("triton", "softmax", "--solution", status=0).stdout == edition("softmax")
    assert "`lab triton` lists" in lab("triton", "transpose", status=2).stderr


def python_without_packages(lab, platform):
    python = lab.write(
        "python",
        f"#!{sys.executable} -S\nimport os, runpy, sys\nsys.argv = sys.argv[3:]\n"
        "sys.path[0] = os.path.dirname(sys.argv[0])\nimport ctypes, importlib.metadata\n"
        f"sys.platform = '{platform}'\nrunpy.run_path(sys.argv[0], run_name='__main__')\n",
    )
    python.chmod(0o755)
    lab.write("lab.yaml", "runners:\n  cpu: {python: ./python}\n")


@pytest.mark.parametrize(
    ("platform", "said"), [("linux", "pip install triton torch numpy"), ("darwin", "cannot be installed")]
)
def test_without_triton_a_remote_runner_is_suggested(lab, platform, said):
    python_without_packages(lab, platform)
    lab.write("add.py", edition("vector-add"))
    refusal = lab("run", "vector-add", "--file", "add.py", status=3).stderr
    assert said in refusal
    assert "lab runner add" in refusal


def test_what_cannot_be_is_refused(lab):
    lab.write("add.py", edition("vector-add"))
    lab.write("lab.yaml", "runners:\n  cpu: {python: no-such-python}\n  tri: {toolchain: triton}\n")
    assert "needs Python 3.9" in lab("run", "add.py", status=3).stderr
    assert "lab runner add" in lab("run", "add.py", "--on", "metal", status=3).stderr
    assert "whole program" in lab("run", "game-of-invasions", "--file", "add.py", status=2).stderr
    assert "runs alone" in lab("run", "add.py", "add.py", status=2).stderr
    assert "lab triton vector-add" in lab("run", "vector-add", "--on", "tri", status=2).stderr
    assert "absent.py" in lab("run", "vector-add", "--file", "absent.py", status=2).stderr


@in_interpreter
@pytest.mark.parametrize("name", EDITIONS)
def test_the_solution_passes_and_the_starter_fails(triton, name):
    env = {"TRITON_INTERPRET": 1}
    result = triton.json("run", name, "--solution", "--on", "triton", env=env, status=0)
    assert (result["toolchain"], result["device"]) == ("triton", "Triton interpreter")
    assert result["toolchain_version"].startswith("Triton 3")
    assert triton.json("show", status=0) == result
    triton("triton", name, status=0)
    starter = triton.json("run", name, "--on", "triton", env=env, status=1)
    assert (starter["findings"], {case["verdict"] for case in starter["cases"]}) == ([], {"fail"})


@in_interpreter
def test_it_meets_the_same_inputs_and_judge_as_cuda(triton):
    python = run(triton, "vector-add", edition("vector-add", ") + tl.load", ") - tl.load"), status=1)
    solution = triton("solution", "vector-add", status=0).stdout
    triton.write("mine.cu", solution.replace("a[i] + b[i]", "a[i] - b[i]"))
    assert python["cases"] == triton.json("run", "vector-add", "--file", "mine.cu", status=1)["cases"]


MISTAKES = {
    "unmasked load": (
        "vector-add",
        "b + offsets, mask=inside",
        "b + offsets",
        "out-of-bounds",
        "reads b[1], but",
    ),
    "plain add": (
        "reduce-sum",
        'tl.atomic_add(out, tl.sum(share, axis=0), sem="relaxed")',
        "tl.store(out, tl.load(out) + tl.sum(share, axis=0))",
        "race",
        "which another program of the launch writes",
    ),
    "error in solve": ("vector-add", "cdiv(n, BLOCK)", "cdiv(n, 0)", "crash", "ZeroDivisionError"),
    "syntax": ("vector-add", "inside = offsets < n", "inside = = n", "compile", "SyntaxError"),
    "import": ("vector-add", "import torch\n", "import nonesuch\n", "compile", "No module named 'nonesuch'"),
    "parameters": ("vector-add", ", n: int) -> None", ") -> None", "compile", "solve must take 4 arguments"),
}


@in_interpreter
@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_is_a_finding_at_its_line(triton, mistake):
    name, old, new, kind, message = MISTAKES[mistake]
    text = edition(name, old, new).replace("BLOCK = 8192", "BLOCK = 1024")
    [error] = errors(run(triton, name, text, status=1))
    assert (error["kind"], error["file"], error["line"]) == (kind, "mine.py", line_of(edition(name), old))
    assert message in error["message"]


@in_interpreter
def test_an_error_inside_a_triton_on_the_pythonpath_is_at_the_users_line(triton):
    find = "import importlib.util; print(importlib.util.find_spec('triton').submodule_search_locations[0])"
    installed = subprocess.check_output([PYTHON, "-c", find], text=True).strip()
    libraries = triton.folder.parent / "libraries"
    shutil.copytree(installed, libraries / "triton", copy_function=link_unless_python)
    triton.env["PYTHONPATH"] = str(libraries)
    text = edition("vector-add", "arange(0, BLOCK)", "arange(0, 1000)")
    [error] = errors(run(triton, "vector-add", text, status=1))
    assert (error["file"], error["line"]) == ("mine.py", line_of(text, "1000"))


@in_interpreter
def test_pytorch_alone_is_no_answer(triton):
    result = run(triton, "vector-add", "def solve(a, b, out, n):\n    out.copy_(a + b)\n", status=1)
    assert "launches no Triton kernel" in result["message"]


@in_interpreter
def test_a_module_beside_the_file_comes_along_over_ssh(remote):
    remote.configure(toolchain="triton", python=PYTHON, env={"TRITON_INTERPRET": "1"})
    remote.write("kernels.py", edition("vector-add"))
    assert (
        run(remote, "vector-add", "from kernels import solve\n", status=0)["device"] == "Triton interpreter"
    )
    remote.write("count.py", SCRIPT)
    assert remote("run", "count.py", "--", "3", status=0).stdout == "[0, 1, 2, 0, 0]\n"
    remote.write("mine.cu", "int main() {}")
    assert "is not Python" in remote("run", "mine.cu", status=2).stderr


@in_interpreter
def test_a_script_is_checked_too(triton):
    triton.write("count.py", SCRIPT)
    [error] = errors(triton.json("check", "count.py", "--", "6", status=1))
    assert (error["kind"], error["line"], error["kernel"]) == (
        "out-of-bounds",
        line_of(SCRIPT, "tl.store"),
        "count",
    )
    triton.write("count.py", SCRIPT.replace('"cpu"', '"cuda"') + "sys.exit(4)\n")
    result = triton.json("run", "count.py", "--", "3", env={"CUDA_VISIBLE_DEVICES": ""})
    assert [finding["kind"] for finding in result["findings"]] == ["unsupported"]


LAST_BLOCK = """import torch, triton, triton.language as tl

@triton.jit
def add_up(values, sums, done, out, n, BLOCK: tl.constexpr, PROGRAMS: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(sums + tl.program_id(0), tl.sum(tl.load(values + offsets, mask=offsets < n, other=0.0)))
    if tl.atomic_add(done, 1) == tl.num_programs(0) - 1:
        tl.store(out, tl.sum(tl.load(sums + tl.arange(0, PROGRAMS))))

def solve(values, out, n):
    programs = triton.cdiv(n, 1024)
    sums = values.new_zeros(triton.next_power_of_2(programs))
    add_up[(programs,)](values, sums, values.new_zeros(1, dtype=torch.int32), out, n, 1024, len(sums))
"""


@in_interpreter
def test_programs_that_meet_through_an_atomic_do_not_race(triton):
    assert run(triton, "reduce-sum", LAST_BLOCK, status=0)["findings"] == []


@in_interpreter
def test_a_benchmark_in_the_interpreter_is_no_gpus_time_and_has_no_cuda_rival(triton):
    triton.write("add.py", edition("vector-add"))
    arguments = ("bench", "vector-add", "--file", "add.py", "--size", "4096", "--on", "triton")
    result = triton.json(*arguments, env={"TRITON_INTERPRET": 1}, status=0)
    assert (result["device"], result["notes"]) == ("Triton interpreter", [])
    assert [(timing["role"], timing["emulated"]) for timing in result["timings"]] == [
        ("target", True),
        ("solution", True),
    ]
    triton.write("add.py", edition("vector-add", ") + tl.load", ") - tl.load"))
    assert triton.json(*arguments, env={"TRITON_INTERPRET": 1}, status=1)["verdict"] == "fail"


@in_interpreter
def test_an_exercise_without_an_edition_takes_triton_too_and_drops_its_demands(triton):
    text = (
        "\ufeffimport triton, triton.language as tl\r\n@triton.jit\r\ndef turn(a, out, rows, cols):\r\n"
        "    i = tl.program_id(0) * 4096 + tl.arange(0, 4096)\r\n    inside = i < rows * cols\r\n"
        "    tl.store(out + i % cols * rows + i // cols, tl.load(a + i, inside), inside)\r\n"
        "def solve(a, out, rows, cols):\r\n    turn[(triton.cdiv(rows * cols, 4096),)](a, out, rows, cols)"
    )
    assert any("demands" in note for note in run(triton, "transpose", text, status=0)["notes"])
