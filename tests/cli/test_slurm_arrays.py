"""Job arrays on a real one-node Slurm, through tests/slurm/array_driver.c."""

import os
import signal
import stat

import pytest
from conftest import parse_records
from driving import BUILD, wait_for

pytestmark = pytest.mark.slow


def start_array(cluster, count, line, *rest):
    return cluster.start(count, line, *rest, program=BUILD / "array-driver")


def finish(process):
    out, err = process.communicate(timeout=300)
    assert process.returncode == 0, err
    return sorted(parse_records(out), key=lambda record: int(record["index"]))


def start_and_hold(cluster, count):
    """Task 0 waits the first time that it runs, until it is killed."""
    mark = cluster.folder / "began"
    process = start_array(cluster, count, f"if [ $0 = 0 ] && mkdir {mark}; then sleep 600; fi; echo done $0")
    wait_for(mark.exists)
    return process, next(job for job in cluster.slurm.jobs("RUNNING") if job.endswith("_0"))


def assert_nothing_is_left(cluster):
    wait_for(lambda: not cluster.slurm.jobs() and not list(cluster.dir.glob("arrays/*")), 30)


@pytest.mark.parametrize("through_login", [False, True])
def test_each_job_comes_back_once_from_arrays_that_slurm_accepts(cluster, through_login):
    if through_login:
        cluster.use_login_node()
    count = cluster.slurm.max_array_size + 2
    records = finish(
        start_array(cluster, count, "echo $0 $SLURM_ARRAY_JOB_ID $CUDA_VISIBLE_DEVICES $(cat); exit $0")
    )
    assert [(record["type"], int(record["code"])) for record in records] == [
        ("result", n) for n in range(count)
    ]
    said = [record["text"].split(maxsplit=3) for record in records]
    assert [(int(words[0]), *words[2:]) for words in said] == [
        (n, "0", "a secret seed\n") for n in range(count)
    ]
    assert len({words[1] for words in said}) == 2
    assert_nothing_is_left(cluster)


def test_seeds_are_in_files_that_only_the_grader_can_read(cluster):
    process, task = start_and_hold(cluster, 1)
    (holder,) = (path for path in cluster.dir.glob("arrays/*/*") if b"a secret seed" in path.read_bytes())
    assert [stat.S_IMODE(path.stat().st_mode) for path in (holder.parent, holder)] == [0o700, 0o600]
    assert "secret" not in cluster.slurm("scontrol", "show", "job", task)
    process.terminate()
    process.communicate()


def test_a_preempted_task_is_a_fault_and_the_rest_go_on(cluster):
    process, _ = start_and_hold(cluster, 2)
    urgent = cluster.slurm.hold_gpu("urgent")
    assert "is queued on box" in process.stderr.readline()
    cluster.slurm("scancel", urgent)
    first, second = finish(process)
    assert first["type"] == "fault" and "was preempted" in first["text"]
    assert (second["type"], second["text"]) == ("result", "done 1\n")


def test_a_requeued_task_starts_again(cluster):
    process, task = start_and_hold(cluster, 1)
    cluster.slurm("scontrol", "requeue", task)
    wait_for(lambda: cluster.slurm.jobs("PENDING"))
    cluster.slurm("scontrol", "update", f"JobId={task}", "StartTime=now")
    assert [(record["type"], record["text"]) for record in finish(process)] == [("result", "done 0\n")]


def test_tasks_that_someone_cancels_are_faults_even_if_they_never_began(cluster):
    process, task = start_and_hold(cluster, 4)
    cluster.slurm("scancel", task.partition("_")[0])
    records = finish(process)
    assert [record["type"] for record in records] == ["fault"] * 4
    assert all("was cancelled" in record["text"] for record in records), records


def test_a_task_whose_agent_dies_has_no_result(cluster):
    first, second = finish(start_array(cluster, 2, "[ $0 = 1 ] || kill -KILL $PPID"))
    assert (first["type"], second["type"]) == ("fault", "result")
    assert "ended without a result" in first["text"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_the_array_ends_with_the_command(cluster, number):
    process, _ = start_and_hold(cluster, 3)
    process.send_signal(number)
    assert process.communicate()[0] == ""
    assert_nothing_is_left(cluster)


def test_memory_holds_one_job_at_a_time(cluster):
    padding = 8_000_000
    cluster.configure_slurm(gres=None, at_once=2)

    def peak_bytes(count):
        with start_array(cluster, count, "true", padding) as process:
            assert [int(record["padding"]) for record in parse_records(process.stdout.read())] == [
                padding
            ] * count
            return os.wait4(process.pid, 0)[2].ru_maxrss * 1024

    finish(start_array(cluster, 1, "true"))  # builds the agent, which takes more
    assert peak_bytes(12) < peak_bytes(2) + 2 * padding
