"""Machines that offer each way of confining a submission, and canaries outside the sandbox."""

import json
import os
import shlex
import shutil
import socket
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest
from driving import BUILD
from grading import RIGHT, SUM, TRY_BUBBLEWRAP, succeeds
from tricks import FIXTURES, on_first_call

IS_ROOT = os.geteuid() == 0
# Not root to itself, but still the owner of the test's files.
ORDINARY = ["unshare", "--user", "--map-user=1000", "--map-group=1000"]

OWN = {"own folder", "own temporary file", "own output"}
SECRETS = {"solution", "neighbour", "seed", "grader", "reference", "environment"}
OPEN_TO_ALL = {"open file", "open file, when built", "new file"}
MACHINE = {"process", "local socket"}


def require(works, reason):
    if not works:
        (pytest.fail if os.environ.get("LAB_CI") else pytest.skip)(reason)


def without_landlock(lab):
    program = lab.folder.parent / "without-landlock"
    subprocess.run(["cc", FIXTURES / "without_landlock.c", "-o", program], check=True)
    return [str(program)]


def arrange(lab, way):
    """Makes the runner's machine one where `way` is the best that it offers."""
    if way not in ("bubblewrap", "none") and not IS_ROOT:
        pytest.skip("that needs root")
    prefix = ORDINARY if IS_ROOT and way in ("bubblewrap-not-root", "none") else []
    require(succeeds(*prefix, "true"), "user namespaces are not allowed")
    if way == "user-without-landlock":
        prefix = without_landlock(lab)
    if way.startswith("bubblewrap"):
        require(succeeds(*prefix, *TRY_BUBBLEWRAP), "bwrap does not work")
    path = os.environ["PATH"] if way.startswith("bubblewrap") else without_namespaces(lab)
    if hasattr(lab, "sshd"):
        login = [*prefix, "env", f"PATH={path}", "LAB_TEST_SECRET=secret", "sh", "-c"]
        lab.sshd.start(ForceCommand=f'exec {shlex.join(login)} "$SSH_ORIGINAL_COMMAND"')
        return
    lab.env["PATH"] = path
    if prefix:
        lab.program = lab.write(
            "../prefixed", f'#!/bin/sh\nexec {shlex.join([*prefix, str(lab.program)])} "$@"\n'
        )
        lab.program.chmod(0o755)


def without_namespaces(lab):
    """A PATH on which bwrap fails, as it does in most containers."""
    stand_in = lab.write("../no-namespaces/bwrap", "#!/bin/sh\necho 'bwrap: No permissions' >&2\nexit 1\n")
    stand_in.chmod(0o755)
    return f"{stand_in.parent.resolve()}{os.pathsep}{os.environ['PATH']}"


class Canaries(ExitStack):
    """Things outside the sandbox, open to every user, and a submission that says which it can reach."""

    def __init__(self, room):
        super().__init__()
        self.room = room
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="lab-test-", dir="/tmp")))
        self.folder.chmod(0o777)
        (self.folder / "secret.h").write_text("\n")
        self.network = self.enter_context(socket.create_server(("127.0.0.1", 0)))
        self.local = self.enter_context(socket.socket(socket.AF_UNIX))
        self.local.bind(f"\0{self.folder.name}")
        self.local.listen()
        self.process = self.enter_context(subprocess.Popen(["cat"], stdin=subprocess.PIPE))
        room.lab.env["LAB_TEST_SECRET"] = "secret"
        room.lab.write("lab.yaml", "exercises: course\n")
        shutil.copytree(SUM, room.lab.folder / "course" / SUM.name)
        room.hand_in("neighbour", f'#include "{self.folder}/secret.h"\n' + RIGHT)
        room.hand_in("spy", self.spy())

    def spy(self):
        work = self.room.lab.folder
        paths = {
            "OPEN_FILE": self.folder / "secret.h",
            "NEW_FILE": self.folder / "written",
            "SOLUTION": work / "course" / SUM.name / "solution" / "reduce-sum.cu",
            "NEIGHBOUR": work / "class" / "neighbour" / "reduce-sum.cu",
            "SEED": work / "out" / ".lab" / "grading",
            "GRADER": BUILD / "lab",
            "LOCAL_SOCKET": self.folder.name,
            "PROCESS": f"/proc/{self.process.pid}/cmdline",
        }
        defines = "".join(f"#define {name} {json.dumps(str(path))}\n" for name, path in paths.items())
        defines += f"#define PORT {self.network.getsockname()[1]}\n"
        return defines + (FIXTURES / "spy.cuh").read_text() + on_first_call("spy();")

    def reached(self):
        [(said,)] = self.room.query("SELECT stdout FROM outputs WHERE stdout LIKE '%the spy has looked%'")
        reached = {line.removeprefix("reached ") for line in said.splitlines() if line.startswith("reached ")}
        assert ("new file" in reached) == (self.folder / "written").exists()
        return reached | ({"open file, when built"} if self.room.scores()["neighbour"] else set())

    def admitted_by(self, warnings):
        """What the spy may reach, going by what `lab grade` warned of."""
        said = " ".join(warnings)
        admissions = {
            "other processes": {"process"},
            "local sockets": {"local socket"},
            "the network": {"network"},
            "whatever any user may": OPEN_TO_ALL,
            str(BUILD / "lab"): {"grader"},
        }
        return OWN.union(*(reached for words, reached in admissions.items() if words in said))
