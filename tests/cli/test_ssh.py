"""The kept connection: what it costs, how it is set up, and what is left when some part of it dies."""

import hashlib
import os
import random
import shutil
import signal
import socket
import stat
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
from driving import BUILD, errors, is_running, wait_for
from programs import ENDLESS


@pytest.fixture(params=["libssh2", "ssh"])
def each(request, remote):
    """`remote`, with each transport."""
    remote.configure(transport=request.param)
    return remote


def echo(remote, **options):
    done = remote("exec", "--", "echo", "here", status=0, **options)
    assert (done.stdout, done.stderr) == ("here\n", "")


def echo_after_loss(remote):
    done = remote("exec", "--", "echo", "here", status=0)
    (told,) = done.stderr.splitlines()
    assert done.stdout == "here\n" and told.endswith("was stopped with SIGTERM before it had finished")


def daemon_pid(remote):
    (lock,) = remote.runtime.glob("*/*.lock")
    return int(lock.read_text().rpartition("pid=")[2])


def descendants(pid):
    table = subprocess.run(["ps", "-A", "-o", "pid=,ppid="], capture_output=True, text=True).stdout.split()
    parents = dict(zip(map(int, table[::2]), map(int, table[1::2]), strict=True))
    found = [pid]
    for ancestor in found:
        found += [child for child, parent in parents.items() if parent == ancestor]
    return found[1:]


def command_of(pid):
    return subprocess.run(["ps", "-ww", "-o", "args=", "-p", str(pid)], capture_output=True, text=True).stdout


def wait_until_gone(pids):
    assert pids
    wait_for(lambda: not any(map(is_running, pids)))


@contextmanager
def long_job(remote):
    """Gives the client, and the job's processes, which are deaf to polite requests. Each start is noted."""
    script = 'trap "" TERM HUP; echo started >> "$HOME/starts"; sleep 600 & echo $$ $!; wait'
    with remote.start("exec", "--", "sh", "-c", script, start_new_session=True) as client:
        try:
            yield client, client.stdout.readline().split()
        finally:
            client.kill()


def assert_job_is_lost(remote, client, pids):
    assert client.wait(120) == 3
    assert "lost contact" in client.stderr.read()
    wait_until_gone(pids)
    echo_after_loss(remote)
    assert (remote.sshd.home / "starts").read_text() == "started\n"


def use_login_shell(remote, shell):
    """As sshd would run it, were it the account's."""
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    remote.sshd.start(ForceCommand=f'exec {shutil.which(shell)} -c "$SSH_ORIGINAL_COMMAND"')


def use_login_script(remote, script):
    (remote.sshd.home / "login").write_text(script)
    remote.sshd.start(ForceCommand='. "$HOME/login"; exec /bin/sh -c "$SSH_ORIGINAL_COMMAND"')


def write_program(path, script):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


def test_an_exercise_is_judged_there(remote):
    result = remote.json("run", "vector-add", "--solution", status=0)
    assert (result["runner"], result["verdict"], remote.sshd.logins) == ("box", "pass", 1)


def test_a_warm_command_is_one_round_trip(each):
    relay = each.through_relay(delay=0.02)
    assert relay.measure(lambda: echo(each)) > 5
    assert [relay.measure(lambda: echo(each)) for _ in range(2)] == [1, 1]
    assert each.sshd.logins == 1


@pytest.mark.skipif(sys.platform != "linux", reason="it needs LD_PRELOAD")
@pytest.mark.parametrize("period", range(3, 13))
def test_no_packet_is_left_waiting_whichever_read_takes_it(remote, period):
    remote.preload("late_packets.c", f"-DPERIOD={period}")
    # With no heartbeat to wake it, a packet that is overlooked stays so.
    remote.configure(transport="libssh2", link_timeout="1h")
    remote.configure_ssh(ConnectTimeout=15)
    use_login_script(remote, "sleep 0.2")  # so that the shell's first words come in a packet of their own
    for _ in range(3):
        echo(remote, seconds=60)


def test_commands_that_start_together_share_one_login(each):
    """Each waits for all the others, over a server that allows one session."""
    each.sshd.start(MaxSessions=1)
    script = 'touch "$HOME/at-$0"; until [ $(ls "$HOME" | grep -c ^at-) = 4 ]; do sleep 0.05; done; exit $0'
    with ExitStack() as stack:
        clients = [stack.enter_context(each.start("exec", "--", "sh", "-c", script, i)) for i in range(4)]
        assert [client.wait(120) for client in clients] == [0, 1, 2, 3]
    assert each.sshd.logins == 1


def test_a_stalled_reader_holds_up_its_own_job_alone(each):
    script = 'head -c 60000000 /dev/zero; touch "$HOME/all-written"'
    with each.start("exec", "--", "sh", "-c", script) as stalled:
        assert os.read(stalled.stdout.fileno(), 1) == b"\0"
        for _ in range(5):
            echo(each)
        assert not (each.sshd.home / "all-written").exists()
        assert sum(map(len, iter(lambda: os.read(stalled.stdout.fileno(), 1 << 20), b""))) == 60000000 - 1
        assert stalled.wait(120) == 0
    status = Path(f"/proc/{daemon_pid(each)}/status")
    if status.exists() and "libasan" not in status.with_name("maps").read_text():
        assert int(status.read_text().partition("VmHWM:")[2].split()[0]) < 24 * 1024


@pytest.mark.slow
def test_data_crosses_both_ways_at_once_while_keys_are_renewed(each):
    each.sshd.start(RekeyLimit="1M")
    sent = each.sshd.folder / "sent"
    sent.write_bytes(random.Random(1).randbytes(6 << 20))
    with open(sent) as source, open(sent.with_name("received"), "w+b") as sink:
        each("exec", "--", "cat", stdin=source, stdout=sink, status=0)
        sink.seek(0)
        assert hashlib.sha256(sink.read()).digest() == hashlib.sha256(sent.read_bytes()).digest()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_client_that_is_ended_takes_its_job_and_no_other(each, number):
    with long_job(each) as (client, pids), long_job(each) as (bystander, other_pids):
        os.killpg(client.pid, number)
        assert client.wait(120) in (-number, 128 + number)
        wait_until_gone(pids)
        (echo_after_loss if number == signal.SIGKILL else echo)(each)
        assert bystander.poll() is None and all(map(is_running, other_pids))
    assert each.sshd.logins == 1


def test_a_killed_daemon(each):
    with long_job(each) as (client, pids):
        daemon = daemon_pid(each)
        helpers = descendants(daemon) + descendants(each.sshd.process.pid)
        os.kill(daemon, signal.SIGKILL)
        assert_job_is_lost(each, client, pids)
        wait_until_gone(helpers)


@pytest.mark.slow
def test_a_killed_hub(remote):
    with long_job(remote) as (client, pids):
        hub = pids[0]
        for _ in range(2):
            hub = int(subprocess.run(["ps", "-o", "ppid=", "-p", str(hub)], capture_output=True).stdout)
        assert hub in descendants(remote.sshd.process.pid)
        os.kill(hub, signal.SIGKILL)
        assert_job_is_lost(remote, client, pids)


def test_a_cut_link(each):
    each.through_relay()
    with long_job(each) as (client, pids):
        each.relay.cut()
        assert_job_is_lost(each, client, pids)


@pytest.mark.slow
def test_a_frozen_link(each):
    each.configure(link_timeout="3s")
    each.through_relay()
    with long_job(each) as (client, pids):
        transport = descendants(daemon_pid(each))
        each.relay.freeze()
        assert_job_is_lost(each, client, pids)
        wait_until_gone(transport)


def test_after_a_sleep_the_first_command_reconnects(remote):
    remote.configure(link_timeout="2s")
    remote.through_relay()
    echo(remote)
    daemon = daemon_pid(remote)
    agents = [pid for pid in descendants(remote.sshd.process.pid) if "/agents/" in command_of(pid)]
    os.kill(daemon, signal.SIGSTOP)
    try:
        remote.relay.freeze()
        wait_until_gone(agents)
    finally:
        os.kill(daemon, signal.SIGCONT)
    echo(remote)
    assert remote.sshd.logins == 2


@pytest.mark.slow
def test_a_quiet_job_outlasts_the_timeouts(each):
    each.sshd.start(ClientAliveInterval=1, ClientAliveCountMax=2)
    each.configure(link_timeout="3s", idle_timeout="1s")
    each("exec", "--", "sleep", "7", status=0)


@pytest.mark.slow
def test_the_time_limit_needs_no_link(remote):
    remote.configure(link_timeout="1h")
    remote.through_relay()
    remote.write("endless.cu", ENDLESS)
    assert errors(remote.json("run", "endless.cu", "--time-limit", "1s", status=1))[0]["kind"] == "timeout"
    started = remote.sshd.home / "started"
    remote.write("endless.cu", ENDLESS.replace('"started', f'"{started}'))
    with remote.start("run", "endless.cu", "--time-limit", "3s") as client:
        wait_for(started.exists)
        remote.relay.freeze()
        wait_until_gone([started.read_text()])
        assert client.poll() is None
        client.kill()


@pytest.mark.slow
def test_an_idle_daemon_ends_and_leaves_nothing(each):
    each.configure(idle_timeout="200ms")
    with long_job(each):
        processes = [daemon_pid(each), *descendants(daemon_pid(each)), *descendants(each.sshd.process.pid)]
    wait_until_gone(processes)
    assert list(each.runtime.glob("*/*")) == []


def test_disconnect_ends_the_jobs(remote):
    assert remote("disconnect", status=0).stdout == "no connection was open\n"
    with long_job(remote) as (client, pids):
        assert remote.json("disconnect", "--on", "cpu", status=0) == []
        assert remote("disconnect", "--on", "box", status=0).stdout == "disconnected from box (libssh2)\n"
        assert_job_is_lost(remote, client, pids)


@pytest.mark.slow
def test_a_daemon_whose_folder_is_removed_ends(remote):
    echo(remote)
    old = daemon_pid(remote)
    shutil.rmtree(next(remote.runtime.iterdir()))
    echo(remote)
    wait_until_gone([old])
    echo(remote)
    assert remote.sshd.logins == 2


@pytest.mark.slow
def test_a_busy_daemon_replaces_its_socket(remote):
    with long_job(remote):
        next(remote.runtime.glob("*/*.sock")).unlink()
        echo(remote)
    assert remote.sshd.logins == 1


def test_only_its_owner_can_reach_the_daemon(remote):
    echo(remote, preexec_fn=lambda: os.umask(0))
    (folder,) = remote.runtime.iterdir()
    assert sorted(stat.S_IMODE(path.stat().st_mode) for path in [folder, *folder.iterdir()]) == [
        0o600,
        0o600,
        0o700,
    ]
    remote("disconnect")
    folder.chmod(0o770)
    assert "yours alone" in remote("exec", "--", "true", status=3).stderr
    folder.rmdir()
    folder.symlink_to(remote.sshd.home)
    remote.sshd.home.chmod(0o700)
    assert "yours alone" in remote("exec", "--", "true", status=3).stderr


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can be another user")
def test_another_user_gets_no_agent_even_past_the_permissions(remote):
    echo(remote)
    (path,) = remote.runtime.glob("*/*.sock")
    for opened in (remote.runtime, path.parent, path):
        opened.chmod(0o777)

    def greeting_for(user):
        with socket.socket(socket.AF_UNIX) as client:
            os.seteuid(user)
            try:
                client.connect(str(path))
            finally:
                os.seteuid(0)
            return client.recv(5)

    assert (greeting_for(65534), greeting_for(0)) == (b"", b"hello")
    path.parent.chmod(0o700)


@pytest.mark.slow
def test_an_edited_ssh_config_takes_effect_at_once(remote):
    echo(remote)
    remote.configure_ssh(HostKeyAlias="another")
    assert "not known" in remote("exec", "--", "true", status=3).stderr


@pytest.mark.slow
def test_an_upgrade_of_lab_under_a_running_job(remote):
    """The newer lab is this one with another version written into it."""
    remote.configure(dir=remote.sshd.home / "own")
    remote.program = Path(shutil.copy(BUILD / "lab", remote.sshd.folder))
    with long_job(remote) as (client, pids):
        (agent,) = (remote.sshd.home / "own" / "agents").iterdir()
        version = agent.name.partition("-")[0].encode()
        newer = remote.program.read_bytes().replace(version, version[::-1])
        remote.program.unlink()
        remote.program.write_bytes(newer)
        remote.program.chmod(0o755)
        if shutil.which("codesign"):
            subprocess.run(["codesign", "-f", "-s", "-", remote.program], check=True)
        echo(remote)
        assert len(list(agent.parent.iterdir())) == 2
        assert client.poll() is None and all(map(is_running, pids))
        assert len(remote.json("disconnect", status=0)) == 2
        wait_until_gone(pids)


def test_first_contact_builds_the_agent_and_a_wiped_folder_is_refilled(remote):
    folder = remote.sshd.home / "it's $a \\\\ folder!"
    remote.configure(dir=f"~/{folder.name}")
    use_login_script(remote, "printf 'no newline'; echo noise >&2")
    echo(remote)
    (agent,) = (folder / "agents").iterdir()
    built = agent.stat()
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    remote("disconnect")
    echo(remote)
    assert (agent.stat().st_ino, agent.stat().st_mtime_ns) == (built.st_ino, built.st_mtime_ns)

    wait_for(lambda: not list(folder.glob("jobs/*")))
    shutil.rmtree(folder)
    remote.write("kept.txt", "kept")
    assert remote("exec", "--", "cat", "kept.txt", status=0).stdout == "kept"
    assert list(folder.glob("kits/*/kit/agent/main.c")) and remote.sshd.logins == 2


@pytest.mark.slow
@pytest.mark.parametrize("harm", ["agents", "kits", "damage"])
def test_an_exercise_runs_after_its_tools_are_lost(remote, harm):
    folder = remote.sshd.home / "own"
    remote.configure(dir="own", transport="ssh")
    echo(remote)
    (folder / "cc").rmdir()
    (folder / "cc").symlink_to(remote.dir / "cc")
    if harm != "kits":
        remote("disconnect")
    if harm == "damage":
        (agent,) = (folder / "agents").iterdir()
        agent.unlink()
        write_program(agent, "exit 0")
    else:
        shutil.rmtree(folder / harm)
    if harm == "kits":
        assert remote.json("run", "vector-add", "--solution", status=0)["verdict"] == "pass"
    echo(remote)


@pytest.mark.parametrize("shell", ["fish", "tcsh", "zsh", "dash"])
def test_other_login_shells(remote, shell):
    use_login_shell(remote, shell)
    folder = remote.dir.rename(remote.sshd.home / "it's $a \\\\ folder!")
    remote.configure(dir=folder)
    assert remote("exec", "--", "printf", "%s", "it's $a\n\\\\!", status=0).stdout == "it's $a\n\\\\!"
    assert not remote.dir.exists()


def test_noisy_login_scripts(each):
    use_login_script(
        each,
        r"printf 'hello\tbytes=99999\n\000\377\033[1m'; "
        "head -c 300000 /dev/zero >&2; seq 5000; printf 'no newline'",
    )
    echo(each)


@pytest.mark.slow
def test_a_login_script_that_reads_its_input_is_named(remote):
    use_login_script(remote, "echo 'Load CUDA? [y/n]'; read answer")
    remote.configure(link_timeout="1s")
    said = remote("exec", "--", "true", status=3, start_new_session=True).stderr
    assert "Load CUDA?" in said and "login script" in said


@pytest.mark.slow
@pytest.mark.parametrize(
    ("compiler", "says"),
    [
        (None, "no cc, gcc or clang"),
        ("echo 'stdio.h: No such file' >&2; exit 1", "C library's headers"),
        ("echo 'ld: No space left on device' >&2; exit 1", "free some disk space"),
        ('cat > "$5"', "noexec"),
    ],
)
def test_a_host_that_cannot_build_the_agent(remote, compiler, says):
    tools = remote.sshd.home / "bin"
    tools.mkdir()
    for name in ("sh", "uname", "mkdir", "head", "rm", "cat"):
        (tools / name).symlink_to(shutil.which(name))
    if compiler:
        write_program(tools / "clang", compiler)
    use_login_script(remote, f"PATH={tools}")
    remote.configure(dir="own")
    assert says in remote("exec", "--", "true", status=3).stderr
    assert list(remote.sshd.home.glob("own/agents/*")) == []


@pytest.mark.slow
def test_a_folder_that_cannot_be_made(remote):
    remote.configure(dir="/dev/null/lab")
    assert "'dir:'" in remote("exec", "--", "true", status=3).stderr


def test_nvcc_is_found_in_the_folder_that_is_named(remote):
    """The stand-in answers wrongly, so that the error shows which one was run."""
    nvcc = remote.sshd.home / "cuda-12.4" / "bin" / "nvcc"
    write_program(nvcc, "echo I am the stand-in")
    remote.configure(toolchain="nvcc", cuda="~/cuda-12.4")
    said = remote("run", "vector-add", "--solution", "--no-emulator", status=3).stderr
    assert f"{nvcc} does not answer like nvcc: I am the stand-in" in said


@pytest.mark.slow
def test_nvcc_is_found_off_the_path_by_the_hosts_own_variable(remote):
    if shutil.which("nvcc", path="/usr/bin:/bin"):
        pytest.skip("this machine has an nvcc on every PATH")
    write_program(remote.sshd.home / "cuda" / "bin" / "nvcc", 'echo "$1" >> "$HOME/asked"')
    use_login_script(remote, 'export PATH=/usr/bin:/bin CUDA_HOME="$HOME/cuda"')
    remote.configure(toolchain="nvcc")
    remote("run", "vector-add", "--solution", "--no-emulator")
    assert "--version" in (remote.sshd.home / "asked").read_text()
