"""`lab latency`: what it measures and records, never how long that takes."""

import shutil

import pytest
from programs import HELLO

EDITS = ["cold", "no change", "kernel edit", "host edit", "header edit"]


def test_each_edit_is_timed_and_its_phases_add_up(lab):
    [result] = lab.json("latency", "--repeat", "3", status=0)
    assert (result["target"], result["version"], result["runner"]) == ("reduce-sum", "solution", "cpu")
    assert [(loop["edit"], loop["count"]) for loop in result["loops"]] == [(edit, 3) for edit in EDITS]
    for turn in result["turns"]:
        *parts, total = turn["phases_ms"].values()
        assert min(parts) >= 0 and sum(parts) == pytest.approx(total, abs=0.1)
    for loop in result["loops"]:
        totals = sorted(
            turn["phases_ms"]["total"] for turn in result["turns"] if turn["edit"] == loop["edit"]
        )
        assert [loop["median_ms"], loop["p95_ms"]] == totals[1:]
    assert lab.json("history") == [result]
    assert "kernel edit" in lab("show", status=0).stdout


def test_each_edit_is_new_and_the_users_files_are_untouched(lab, tmp_path):
    log = tmp_path / "seen"
    files = {
        "util.h": "#define ANSWER 42\n",
        "src/in put.txt": "x",
        "src/kernel.cu": "__global__ void k() {}\n",
        "src/main.cu": '#include <cstdlib>\n#include "../util.h"\n'
        "int main(int, char **argv) { return system(argv[1]) || ANSWER != 42; }\n",
    }
    for name, text in files.items():
        lab.write(name, text)
    note = f"echo $(cksum < kernel.cu) , $(cksum < main.cu) , $(cksum < ../util.h) >> {log} && cat in*"
    arguments = ["main.cu", "kernel.cu", "--repeat", "2", "--", note, "in put.txt"]
    [result] = lab.json("latency", *arguments, cwd=lab.folder / "src", status=0)
    assert result["notes"] == []
    seen = [line.split(",") for line in log.read_text().splitlines()]
    changes = [
        "".join("kmh"[i] for i in range(3) if seen[n][i] not in [old[i] for old in seen[:n]])
        for n in range(1, 11)
    ]
    assert changes == ["kmh", "kmh", "", "", "k", "k", "m", "m", "h", "h"]
    assert {name: (lab.folder / name).read_text() for name in files} == files


def test_code_that_does_not_build_is_not_timed(lab):
    lab.write("bad.cu", "int main() { nope; }\n")
    [result] = lab.json("latency", "bad.cu", status=1)
    assert "nope" in result["message"] and result["turns"] == []


def test_one_runner_that_is_down_does_not_spoil_the_rest(lab):
    lab.write("lab.yaml", "runners:\n  down: {cuda: ./absent}\n  up: {toolchain: cpu}\n")
    lab.write("hello.cu", HELLO)
    assert [
        run["runner"] for run in lab.json("latency", "hello.cu", "--on", "down,up", "--repeat", "1", status=2)
    ] == ["up"]
    assert "did you mean 'up'" in lab("latency", "hello.cu", "--on", "cpu,upp", status=2).stderr


@pytest.mark.skipif(not shutil.which("rsync"), reason="rsync is not installed")
@pytest.mark.parametrize("target", ["reduce-sum", pytest.param("game-of-invasions", marks=pytest.mark.slow)])
def test_the_script_method_alternates_over_one_connection_and_leaves_nothing(remote, target):
    [result] = remote.json("latency", target, "--baseline", "--repeat", "1", status=0)
    assert [(turn["edit"], turn["method"]) for turn in result["turns"]] == [
        (edit, method) for edit in EDITS for method in ("lab", "script")
    ]
    ours, script = result["loops"][4:6]
    assert ours["speedup"] == pytest.approx(script["median_ms"] / ours["median_ms"], rel=0.01)
    assert all(script["phases_ms"][phase] > 0 for phase in ("sync", "compile", "execute", "fetch"))
    # Getting ready, finding the compiler, lab's cold turn, and the script's master.
    assert remote.sshd.logins == 4
    assert not list((remote.dir / "jobs").glob("lab-latency-*"))


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("rsync"), reason="rsync is not installed")
def test_an_rsync_that_does_not_quote_reaches_a_folder_with_any_name(remote):
    folder = remote.sshd.home / "my lab's"
    remote.dir = folder
    remote.share_builds()
    remote.configure(dir=f'"{folder}"')
    remote("latency", "reduce-sum", "--baseline", "--repeat", "1", env={"RSYNC_OLD_ARGS": "1"}, status=0)


@pytest.mark.parametrize("has_workspace", [False, True])
def test_a_runner_from_a_further_configuration_is_timed(lab, has_workspace):
    lab.write("further.yaml", "runners:\n  mine: {toolchain: cpu}\n")
    lab.write("broken.cu", "oops\n")
    if has_workspace:
        lab.write("lab.yaml", "")
    (run,) = lab.json("latency", "broken.cu", "--on", "mine", env={"LAB_CONFIG": "further.yaml"}, status=1)
    assert (run["runner"], "oops" in run["message"]) == ("mine", True)


def test_the_runner_and_the_exercise_may_come_from_different_files(lab):
    lab("new", "ours", status=0)
    lab.write("further.yaml", "runners:\n  mine: {toolchain: cpu}\n")
    lab.write("broken.cu", "oops\n")
    arguments = ["ours", "--file", "broken.cu", "--on", "mine"]
    (run,) = lab.json("latency", *arguments, env={"LAB_CONFIG": "further.yaml"}, status=1)
    assert (run["target"], "oops" in run["message"]) == ("ours", True)


@pytest.mark.parametrize("target", [["script.py"], ["vector-add", "--file", "script.py"]])
def test_python_is_refused_and_not_given_edits_of_cuda(lab, target):
    lab.write("script.py", "print(1)\n")
    assert "edits of CUDA alone" in lab("latency", *target, status=2).stderr
