"""The slurm place, against a real one-node Slurm."""

import json
import os
import random
import shutil
import signal

import pytest
from driving import errors, is_running, process_state, wait_for
from programs import ENDLESS, vector_add

slow = pytest.mark.slow


@pytest.fixture(params=["here", pytest.param("login", marks=slow)])
def each(request, cluster):
    """`cluster`, on this machine and through a login node."""
    if request.param == "login":
        cluster.use_login_node()
    return cluster


def ask(cluster, line, **options):
    return cluster("exec", "--", "sh", "-c", line, status=0, **options).stdout.strip()


def job_id(cluster):
    return ask(cluster, "echo $SLURM_JOB_ID")


def start_sleeper(cluster):
    process = cluster.start("exec", "--", "sh", "-c", "echo $SLURM_JOB_ID; exec sleep 600")
    return process, process.stdout.readline().strip()


def start_endless_run(cluster, *options):
    """Returns once the learner's program is running, with its process id."""
    cluster.write("endless.cu", ENDLESS)
    process = cluster.start("run", "endless.cu", "--json", *(options or ("--time-limit", "10m")))
    started = wait_for(
        lambda: next(cluster.dir.glob("projects/**/started"), None) or process.poll() is not None
    )
    assert process.poll() is None, process.communicate()
    return process, int(started.read_text())


def assert_not_blamed(cluster, process, words):
    result = json.loads(process.communicate(timeout=120)[0])
    assert (process.returncode, result["verdict"], result["findings"]) == (3, "inconclusive", []), result
    assert words in result["message"] and "says nothing about the code" in result["message"]
    assert not [run for run in cluster.json("history") if run["verdict"] == "fail"]


def test_right_and_wrong_answers_are_judged_in_one_allocation(each):
    result = each.json("run", "vector-add", "--solution", status=0)
    assert (result["verdict"], result["runner"]) == ("pass", "box")
    (first,) = each.slurm.jobs()
    each.write("bad.cu", vector_add(kernel="out[i] = a[i] + b[i];"))
    result = each.json("run", "vector-add", "--file", "bad.cu", status=1)
    assert (errors(result)[0]["kind"], errors(result)[0]["line"]) == ("out-of-bounds", 3)
    assert each.slurm.jobs() == [first]
    assert "disconnected from box (slurm)" in each("disconnect", "--on", "box", status=0).stdout
    assert each.slurm.jobs() == []


def test_the_request_is_that_of_lab_yaml(cluster):
    cluster.configure_slurm(
        partition="urgent",
        account="course",
        gres=None,
        gpus=1,
        cpus=2,
        memory="300M",
        time="0:20:00",
        options=["--comment=a fixture"],
    )
    shown = cluster.slurm("scontrol", "show", "job", job_id(cluster))
    for part in (
        "Partition=urgent",
        "Account=course",
        "TimeLimit=00:20:00",
        "CPUs/Task=2",
        "MinMemoryNode=300M",
        "TresPerNode=gres:gpu:1",
        "Comment=a fixture",
    ):
        assert part in shown


def test_modules_are_loaded_and_no_login_script_chooses_the_gpu(each):
    (each.sshd.home / ".bash_profile").write_text(
        "echo welcome; read -r ignored; export CUDA_VISIBLE_DEVICES=5\n"
        'module() { [ "$*" = "load gcc cuda/12.4" ] && export LOADED="$*"; }\n'
    )
    each.configure_slurm(modules=["gcc", "cuda/12.4"])
    line = 'echo "$LOADED, $CUDA_VISIBLE_DEVICES"'
    assert ask(each, line, env={"CUDA_VISIBLE_DEVICES": "3"}) == "load gcc cuda/12.4, 0"
    each("disconnect")
    each.configure_slurm(modules=["cuda/99"])
    assert "check 'modules:'" in each("exec", "--", "true", status=2).stderr
    assert each.slurm.jobs() == []


def test_exec_carries_files_bytes_and_the_status(each):
    data = random.Random(1).randbytes(3_000_000)
    each.write("in.bin", data)
    with open(each.folder / "in.bin") as given, open(each.folder.parent / "out.bin", "w") as taken:
        each("exec", "--", "sh", "-c", "cp in.bin copy.bin; cat; exit 7", stdin=given, stdout=taken, status=7)
    assert (each.folder / "copy.bin").read_bytes() == (each.folder.parent / "out.bin").read_bytes() == data


@slow
def test_an_unused_allocation_is_released_and_one_login_serves_the_next(cluster):
    cluster.use_login_node()
    cluster.configure_slurm(idle="1s")
    first = job_id(cluster)
    wait_for(lambda: not cluster.slurm.jobs())
    assert job_id(cluster) != first
    assert cluster.sshd.logins == 1


def test_the_reason_is_shown_while_queued_and_ctrl_c_cancels(each):
    each.slurm.hold_gpu()
    with each.start("exec", "--", "true") as process:
        line = process.stderr.readline()
        assert f"job {each.slurm.jobs('PENDING')[0]} is queued on box: Resources" in line
        process.send_signal(signal.SIGINT)
        assert process.wait() == -signal.SIGINT
    wait_for(lambda: not each.slurm.jobs())
    assert each.slurm.jobs("CANCELLED")


@slow
def test_commands_share_a_wait_and_go_on_when_the_gpu_is_free(cluster):
    other = cluster.slurm.hold_gpu()
    waiting = [cluster.start("exec", "--", "printenv", "SLURM_JOB_ID") for _ in range(2)]
    for process in waiting:
        assert "is queued on box: Resources" in process.stderr.readline()
    (queued,) = cluster.slurm.jobs()
    cluster.slurm("scancel", other)
    assert [process.communicate()[0] for process in waiting] == [f"{queued}\n"] * 2


@slow
def test_a_time_above_the_limit_is_explained(cluster):
    cluster.configure_slurm(time="2h")
    with cluster.start("exec", "--", "true") as process:
        assert "'time:'" in process.stderr.readline()
        process.terminate()


def test_ctrl_c_ends_the_program_and_the_allocation(each):
    process, program = start_endless_run(each)
    process.send_signal(signal.SIGINT)
    process.communicate()
    assert process.returncode == -signal.SIGINT
    wait_for(lambda: not each.slurm.jobs() and not is_running(program), 30)


@slow
def test_ctrl_c_spares_an_allocation_that_another_command_uses(cluster):
    (first, job), (second, _) = start_sleeper(cluster), start_sleeper(cluster)
    first.send_signal(signal.SIGINT)
    first.communicate()
    assert job_id(cluster) == job and second.poll() is None
    second.send_signal(signal.SIGINT)
    second.communicate()
    wait_for(lambda: not cluster.slurm.jobs(), 30)


@slow
@pytest.mark.parametrize("is_queued", [False, True])
def test_a_job_is_cancelled_when_the_laptop_has_gone(cluster, is_queued):
    cluster.use_login_node()
    if is_queued:
        cluster.slurm.hold_gpu()
    with cluster.start("exec", "--", "sleep", "600") as process:
        wait_for(lambda: cluster.slurm.jobs("PENDING" if is_queued else "RUNNING"))
        (login,) = (lock for lock in cluster.runtime.glob("*/*.lock") if "slurm" not in lock.name)
        os.kill(int(login.read_text().rpartition("pid=")[2]), signal.SIGKILL)
        assert process.wait() == 3
    wait_for(lambda: not cluster.slurm.jobs(), 30)


def test_a_preemption_is_not_the_learners_fault(each):
    process, _ = start_endless_run(each)
    urgent = each.slurm.hold_gpu("urgent")
    assert_not_blamed(each, process, "was preempted")
    each.slurm("scancel", urgent)
    assert job_id(each)


@slow
def test_a_preemption_with_a_grace_time_is_named_too(cluster):
    cluster.configure_slurm(partition="patient")
    process, _ = start_endless_run(cluster)
    cluster.slurm.hold_gpu("urgent")
    assert_not_blamed(cluster, process, "was preempted")


@slow
def test_a_node_failure_is_not_the_learners_fault(cluster):
    process, _ = start_endless_run(cluster)
    cluster.slurm("scontrol", "update", "NodeName=localhost", "State=DOWN", "Reason=test")
    assert_not_blamed(cluster, process, "its node failed")


@slow
def test_the_allocations_time_running_out_is_not_the_learners_fault(cluster):
    process, _ = start_endless_run(cluster)
    cluster.slurm("scontrol", "update", f"JobId={cluster.slurm.jobs()[0]}", "EndTime=now+2")
    assert_not_blamed(cluster, process, "ran out of its time")


@slow
def test_a_time_limit_met_while_suspended_is_not_the_learners_fault(cluster):
    cluster.configure(link_timeout="5m")
    process, pid = start_endless_run(cluster, "--time-limit", "8s")
    (job,) = cluster.slurm.jobs()
    cluster.slurm("scontrol", "suspend", job)
    # A resume that is sent at once may overtake it, and Slurm then leaves the job stopped for good.
    wait_for(lambda: process_state(pid).startswith("T"))
    cluster.slurm("scontrol", "resume", job)
    assert_not_blamed(cluster, process, "was suspended")


@slow
@pytest.mark.parametrize(
    "controller, counters, job, kills, status",
    [
        ("", "memory.events", "job_$SLURM_JOB_ID", 1, 3),
        ("memory", "memory.oom_control", "job_$SLURM_JOB_ID", 1, 3),
        ("", "memory.events", "job_$SLURM_JOB_ID", 0, 1),
        ("", "memory.events", "job_0", 1, 1),
        ("", "memory.events", "sEKNKTV3WPV500", 1, 3),
    ],
)
def test_a_kill_at_the_allocations_memory_limit_is_not_the_learners_fault(
    cluster, tmp_path, controller, counters, job, kills, status
):
    """This Slurm has no control groups, so a stand-in for grep shows the job those of either version."""
    grep = cluster.write(
        "bin/grep",
        f"""#!/bin/bash
group=/slurm/{job}/step_0/user && folder={tmp_path}/sys/fs/cgroup/{controller}$group
mkdir -p $folder {tmp_path}/proc/self
echo 0:{controller}:$group >{tmp_path}/proc/self/cgroup
printf 'oom_kill_disable 1\\noom_kill {kills}\\n' >$folder/{counters}
exec {shutil.which("grep")} "${{@/#\\//{tmp_path}/}}"
""",
    )
    grep.chmod(0o755)
    cluster.env["PATH"] = f"{grep.parent}:{cluster.env['PATH']}"
    process, pid = start_endless_run(cluster)
    os.kill(pid, signal.SIGKILL)
    result = json.loads(process.communicate()[0])
    assert (process.returncode, "ran out of its memory" in result["message"]) == (status, status == 3), result


@slow
def test_an_endless_program_is_still_the_learners_fault(cluster):
    process, _ = start_endless_run(cluster, "--time-limit", "2s")
    assert errors(json.loads(process.communicate()[0]))[0]["kind"] == "timeout"
    assert process.returncode == 1


@slow
def test_an_allocation_near_its_end_takes_no_new_command(cluster):
    cluster.configure_slurm(time=1, gres=None)
    process, first = start_sleeper(cluster)
    wait_for(lambda: not list(cluster.runtime.glob("*/*.sock")))
    assert job_id(cluster) != first and process.poll() is None
    assert cluster("disconnect").stdout.count("(slurm)") == 2
    process.communicate()
    assert cluster.slurm.jobs() == []


@slow
def test_inside_an_allocation_lab_takes_one_of_its_own(cluster):
    outer = cluster.slurm.hold_gpu()
    cluster.configure_slurm(gres=None)
    inherited = {"SLURM_JOB_ID": outer, "SLURM_JOBID": outer, "SLURM_CPUS_PER_TASK": "64"}
    assert ask(cluster, "echo $SLURM_JOB_ID", env=inherited) == cluster.slurm.jobs()[0]


@slow
def test_doctor_examines_a_node(cluster):
    checks = [check for check in cluster.json("doctor", "--on", "box", status=0) if check["runner"] == "box"]
    assert "builds and runs CUDA" in [check["name"] for check in checks if check["status"] == "ok"]


@pytest.mark.parametrize(
    ("keys", "advice"),
    [
        ({"partition": "nowhere"}, "check 'partition:'"),
        ({"gres": "gpu:9"}, "check the GPUs"),
        ({"gres": "fpga:1"}, "check 'gres:'"),
        ({"memory": "lots"}, "write 'memory:' as"),
        ({"options": ["--no-such-option"]}, "check 'options:'"),
    ],
)
def test_a_refusal_names_the_key(cluster, keys, advice):
    cluster.configure_slurm(**keys)
    assert advice in cluster("exec", "--", "true", status=2).stderr


@pytest.mark.parametrize(
    ("keys", "complaint"),
    [
        ("slurm: {partiton: gpu}", "partition"),
        ("slurm: gpu", "slurm"),
        ("slurm: {time: soon}", "not a time limit"),
        ("slurm: {time: '1:2:3:4'}", "not a time limit"),
        ("slurm: {time: 0}", "not a time limit"),
        ("slurm: {gres: 'gpu:1', gpus: 1}", "keep one"),
        ("slurm: {account: -x}", "one word"),
        ("slurm: {options: [--ntasks=4]}", "lab sets it"),
        ("slurm: {options: [-n4]}", "--NAME=VALUE"),
        ("slurm: {}, env: {CUDA_VISIBLE_DEVICES: 1}", "Slurm's to set"),
    ],
)
def test_bad_settings_are_refused_with_their_line(lab, keys, complaint):
    lab.write("lab.yaml", f"runners:\n  cluster: {{{keys}}}\n")
    said = lab("exec", "--on", "cluster", "--", "true", status=2).stderr
    assert "lab.yaml:2" in said and complaint in said
