"""Namespaces for servers that the tests start: a network with nothing but loopback. They need root."""

import copy
import os
import shutil
import subprocess

import pytest
from driving import Lab
from remote import SSHD, Remote

SEARCHED = os.pathsep.join([os.environ.get("PATH", ""), "/usr/sbin", "/sbin"])


def require(*programs):
    """Skips the test unless namespaces can be made and the programs are there; in CI, fails it."""
    missing = [
        name for name in ("unshare", "nsenter", "ip", *programs) if not shutil.which(name, path=SEARCHED)
    ]
    if missing or not SSHD:
        reason = f"{', '.join(missing) or 'sshd'} is not installed (see .ci/run)"
    elif subprocess.run(["unshare", "--net", "--uts", "--mount", "--pid", "--fork", "true"]).returncode:
        reason = "namespaces cannot be made here: that needs root"
    else:
        return
    (pytest.fail if os.environ.get("LAB_CI") else pytest.skip)(reason)


class Network:
    """`prefix` runs a command in it, as the same process.

    With `hidden`, no program of those names can be run there, and `prefix` leaves a command in `/`.
    """

    def __init__(self, hidden=()):
        script = (
            "ip link set lo up && ip addr add 127.0.0.2/8 dev lo && hostname localhost && "
            'for path; do mount --bind /dev/null "$path" || exit; done && echo up && cat'
        )
        found = (os.path.join(folder, name) for folder in SEARCHED.split(os.pathsep) for name in hidden)
        self.hidden = sorted({os.path.realpath(path) for path in found if os.path.isfile(path)})
        kinds = ["--net", "--uts", *(["--mount"] if hidden else [])]
        self.holder = subprocess.Popen(
            ["unshare", *kinds, "sh", "-c", script, "sh", *self.hidden],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, "PATH": SEARCHED},
        )
        assert self.holder.stdout.readline() == b"up\n"
        self.prefix = [shutil.which("nsenter"), f"--target={self.holder.pid}", *kinds, "--"]

    def close(self):
        self.holder.communicate()


class Isolated(Remote):
    """A `Remote` whose `lab` and sshd are both in `network`."""

    def __init__(self, private, network):
        super().__init__(private)
        self.network = network
        self.sshd.prefix = network.prefix

    def start(self, *arguments, **options):
        entering = copy.copy(self)
        entering.program, *rest = self.network.prefix
        rest += ["env", "-C", options.get("cwd") or self.folder]
        return Lab.start(entering, *rest, self.program, *arguments, **options)
