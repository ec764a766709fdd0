"""`init`, `list`, and the current exercise."""

import json
import shutil
import subprocess

import pytest
from driving import EXERCISES
from programs import vector_add


def statuses(lab):
    return {exercise["name"]: exercise["status"] for exercise in lab.json("list", status=0)}


def test_init_lays_out_lessons_and_starters_but_no_solution(lab):
    lab("init", "mon cours/é", status=0)
    workspace = lab.folder / "mon cours" / "é"
    for name, folder in EXERCISES.items():
        assert (workspace / name / "lesson.md").read_bytes() == (folder / "lesson.md").read_bytes()
        for starter in (folder / "starter").glob("*.cu"):
            assert (workspace / name / starter.name).read_bytes() == starter.read_bytes()
    assert "*.cu" in json.loads((workspace / ".vscode" / "settings.json").read_text())["files.associations"]
    lab("run", "vector-add", cwd=workspace, status=1)
    assert (workspace / ".lab" / "lab.db").exists()


def test_init_never_overwrites_and_restores_what_is_gone(lab):
    lab("init", status=0)
    edited = [lab.write(name, "# mine\n") for name in ("vector-add/vector-add.cu", "lab.yaml", ".clangd")]
    (lab.folder / "transpose" / "transpose.cu").unlink()
    (lab.folder / "transpose" / "lesson.md").unlink()
    (lab.folder / "transpose" / "lesson.md").symlink_to("elsewhere")
    assert lab.json("init", status=0)["written"] == ["transpose/transpose.cu"]
    assert [path.read_text() for path in edited] == ["# mine\n"] * 3
    assert not (lab.folder / "transpose" / "elsewhere").exists()


def test_init_refuses_a_file(lab):
    lab.write("taken", "mine")
    assert "not a folder" in lab("init", "taken", status=2).stderr


@pytest.mark.skipif(not shutil.which("clangd"), reason="clangd is not installed")
@pytest.mark.slow
def test_clangd_understands_cuda_with_no_toolkit(lab):
    lab("init", status=0)

    def check(source):
        path = lab.write("vector-add/vector-add.cu", source)
        argv = ["clangd", f"--check={path}", "--check-lines=1"]
        return subprocess.run(argv, capture_output=True, text=True, env=lab.env)

    sound = check(
        vector_add("__shared__ float s[4]; atomicAdd(out, __shfl_down_sync(~0u, s[0], 1)); __syncthreads();")
    )
    assert sound.returncode == 0, sound.stderr
    assert "undeclared" in check(vector_add("__syncthreds();")).stderr


def test_the_list_and_the_current_exercise_follow_the_learner(lab):
    lab("init", status=0)
    assert statuses(lab) == dict.fromkeys(EXERCISES, "todo")
    lab("run", "vector-add", "--solution", status=0)
    assert statuses(lab)["vector-add"] == "todo"
    assert lab.json("run", status=1)["target"] == "vector-add"
    assert statuses(lab)["vector-add"] == "failed"
    lab.write("vector-add/vector-add.cu", vector_add())
    lab("run", status=0)
    assert statuses(lab)["vector-add"] == "passed"
    assert lab.json("run", status=1)["target"] == list(EXERCISES)[1]
    assert lab.json("run", cwd=lab.folder / "transpose", status=1)["target"] == "transpose"
    lab.write("vector-add/vector-add.cu", vector_add(""))
    assert statuses(lab)["vector-add"] == "changed"


@pytest.mark.parametrize("word", ["vector-add/", "./vector-add", "vector-add/vector-add.cu"])
def test_an_exercises_folder_or_file_means_the_exercise(lab, word):
    lab("init", status=0)
    lab.write("vector-add/vector-add.cu", vector_add())
    assert lab.json("run", word, status=0)["target"] == "vector-add"
