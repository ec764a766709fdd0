"""`lab grade` over a real sshd, and as arrays on a real one-node Slurm."""

import shutil

import pytest
from driving import EXERCISES, wait_for
from grading import RIGHT, Class, right_but

pytestmark = pytest.mark.slow


def array_tasks(cluster):
    return {job for job in cluster.slurm.jobs("all") if "_" in job}


def test_over_ssh_and_with_the_host_down(remote):
    room = Class(remote)
    expected = room.fill(4)
    assert [room.grade()["run_now"] for _ in range(2)] == [4, 0]
    assert room.scores() == expected
    remote("disconnect", status=0)
    remote.sshd.stop()
    room.hand_in("student-1", RIGHT)
    assert "error" in room.grade(status=3)
    assert room.scores() == expected


def test_a_class_is_graded_as_arrays(cluster):
    room = Class(cluster)
    expected = room.fill(cluster.slurm.max_array_size + 1)
    room.hand_in("crashes-once", right_but("if (n == 31) abort();"))
    room.hand_in("nothing", "", file="notes.txt")
    earlier = array_tasks(cluster)
    assert room.grade("--seed", 1)["run_now"] == len(expected) + 1
    assert room.scores() == {**expected, "crashes-once": 55.71, "nothing": 0}
    tasks = array_tasks(cluster) - earlier
    assert len(tasks) == len(expected) + 1 and not cluster.slurm.jobs()
    room.hand_in("student-1", RIGHT)
    assert (room.grade()["run_now"], room.scores()["student-1"]) == (1, 80)
    assert len(array_tasks(cluster) - earlier - tasks) == 1


def test_a_cancelled_task_is_run_again_and_costs_no_marks(cluster):
    room = Class(cluster, rubric="time_limit: 10m")
    expected = room.fill(2)
    once = cluster.write("once", "")
    room.hand_in("held-up", right_but(f'if (unlink("{once}") == 0) sleep(600);'))
    with cluster.start(*room.command("--no-sandbox")) as grader:
        wait_for(lambda: not once.exists())
        cluster.slurm("scancel", cluster.slurm.jobs("RUNNING")[0].partition("_")[0])
        _, stderr = grader.communicate()
    assert grader.returncode == 0, stderr
    assert (room.scores(), room.runs()) == ({**expected, "held-up": 80}, 3)


def test_a_programs_public_and_hidden_cases_are_one_task(cluster):
    room = Class(cluster, exercise="game-of-invasions")
    room.hand_in(
        "student", (EXERCISES["game-of-invasions"] / "solution/goi_cuda.cu").read_text(), "goi_cuda.cu"
    )
    room.grade()
    earlier = set(cluster.slurm.jobs("all"))
    shutil.copytree(cluster.folder / "class/student", cluster.folder / "class/another")
    room.grade()
    assert room.scores() == {"another": 80, "student": 80}
    # One allocation to look at the node, and the array.
    assert sorted("_" in job for job in set(cluster.slurm.jobs("all")) - earlier) == [False, True]
