"""`lab runner`: the personal lab.yaml gains a runner, keeps all else, and the runner is tried."""

import os
import pwd
from pathlib import Path

import pytest


@pytest.fixture
def personal(remote):
    path = Path(remote.env["XDG_CONFIG_HOME"]) / "lab" / "lab.yaml"
    path.unlink()
    del remote.env["LAB_RUNNER"]
    return path


def add(remote, *more, name="homelab", status=0):
    return remote(
        "runner", "add", name, "box", "-F", remote.ssh_config, "--toolchain", "cpu", *more, status=status
    )


def test_a_first_runner_is_saved_tried_and_used(remote, personal):
    personal.parent.rmdir()
    remote.configure_ssh(IdentityFile="/absent", Port=None)
    key = remote.sshd.key.rename(remote.folder / "my key: #1")
    host = f"{pwd.getpwuid(os.getuid()).pw_name}@box"
    options = (
        "-i",
        key.name,
        "-p",
        remote.sshd.port,
        "-F",
        remote.ssh_config,
        "--toolchain=cpu",
        "--default",
    )
    done = remote("runner", "add", "homelab", host, *options, status=0)
    assert done.stdout == f"saved homelab in {personal}\nhomelab works: CPU emulator\n"
    assert remote.sshd.logins == 1
    remote("disconnect")
    elsewhere = remote.write("elsewhere/file", "").parent
    assert remote("exec", "--", "printenv", "HOME", cwd=elsewhere, status=0).stdout == f"{remote.sshd.home}\n"
    assert [(row["name"], row["host"]) for row in remote.json("runner") if row["default"]] == [
        ("homelab", host)
    ]
    assert f"> homelab          cpu on {host}\n" in remote("runner", status=0).stdout


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("# mine", "# mine\nrunners:\n  homelab: {NEW}\ndefault: homelab\n"),
        ("default: cpu\nrunners:\n", "default: homelab\nrunners:\n  homelab: {NEW}\n"),
        ("runners: {}\n# end\n", "runners:\n  homelab: {NEW}\n# end\ndefault: homelab\n"),
        (
            "runners: {\n  a: {flags: [-G, 'x y']}\n}\n",
            'runners:\n  a: {flags: ["-G", "x y"]}\n  homelab: {NEW}\ndefault: homelab\n',
        ),
        (
            "runners:\n    a:  # né\n\n        ssh: a\n\n# which\ndefault: a\n",
            "runners:\n    a:  # né\n\n        ssh: a\n    homelab: {NEW}\n\n# which\ndefault: homelab\n",
        ),
        (
            "runners:\n  homelab:\n    ssh: old\n    port: 9\n    env: {A: 'b\"'}\n  # next\n  z: {ssh: z}\n",
            'runners:\n  homelab: {NEW, env: {A: "b\\x22"}}\n  # next\n  z: {ssh: z}\ndefault: homelab\n',
        ),
    ],
)
def test_the_rest_of_the_file_is_kept(remote, personal, before, after):
    real = remote.sshd.folder / "dotfile.yaml"
    real.write_text(before)
    real.chmod(0o600)
    personal.symlink_to(real)
    add(remote, "--default")
    assert real.read_text() == after.replace(
        "NEW", f"ssh: box, ssh_config: {remote.ssh_config}, toolchain: cpu"
    )
    assert (personal.is_symlink(), real.stat().st_mode & 0o777) == (True, 0o600)


@pytest.mark.slow
def test_a_runner_that_does_not_work_yet_is_saved_and_explained(remote, personal):
    remote.known_hosts.write_text("")
    assert "host key is not known" in add(remote, status=3).stderr
    assert "homelab" in personal.read_text()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("words", "says"),
    [
        ("add homelab", "for example"),
        ("remove homelab box", "for example"),
        ("add me@box homelab", "name comes first"),
        ("add cpu box", "built-in"),
        ("add shared box", "taken by lab.yaml:2"),
        ("add homelab box -i absent", "no file absent"),
        ("add homelab box --port 65536", "--port"),
        ("add homelab box --toolchain nvc", "did you mean 'nvcc'"),
    ],
)
def test_bad_usage_saves_nothing(remote, personal, words, says):
    remote.write("lab.yaml", "runners:\n  shared: {toolchain: cpu}\n")
    assert says in remote("runner", *words.split(), "-F", remote.ssh_config, status=2).stderr
    assert not personal.exists()


@pytest.mark.slow
def test_a_file_that_cannot_be_edited_is_left_alone(remote, personal):
    personal.write_text("{default: cpu}\n")
    assert "braces" in add(remote, status=2).stderr
    assert personal.read_text() == "{default: cpu}\n"
