"""A user's shell, with the shims at the head of its PATH."""

import copy
import os
import pty
import select
import shutil
import subprocess
from contextlib import contextmanager, suppress

from driving import EXERCISES

TOOLS = ["nvcc", "nvidia-smi", "cuda-gdb", "compute-sanitizer", "ncu", "nsys", "nvprof", "gpu"]
INVASIONS = EXERCISES["game-of-invasions"]
GLIDER_TOLL = (INVASIONS / "starter" / "samples" / "glider.out").read_text()


class Shell:
    """Calling it runs one line, with the options of a `Lab`. `lab` has the shims on its PATH too."""

    def __init__(self, lab, *options):
        self.lab = lab
        self.folder = lab.folder
        self.shims = lab.folder.parent / "shims"
        lab("shims", self.shims, *options, status=0)
        self.lead_path(self.shims)
        for name in ("MAKEFLAGS", "MFLAGS", "MAKELEVEL"):
            lab.env.pop(name, None)
        self._sh = copy.copy(lab)
        self._sh.program = "/bin/sh"

    def __call__(self, line, status=0, **options):
        return self._sh("-c", line, status=status, **options)

    def start(self, line, **options):
        return self._sh.start("-c", f"exec {line}", **options)

    def lead_path(self, folder):
        self.lab.env["PATH"] = f"{folder}{os.pathsep}{self.lab.env['PATH']}"

    def act_as_a_mac(self):
        """As far as a Makefile can tell."""
        self.lead_path(write_script(self.folder.parent / "mac" / "uname", "echo Darwin").parent)

    def lay_out_invasions(self):
        """The five sources, solved, with the exercise's own Makefile."""
        for part in ("starter", "solution"):
            shutil.copytree(INVASIONS / part, self.folder, dirs_exist_ok=True, copy_function=shutil.copyfile)

    @property
    def last_run(self):
        return self.lab.json("show", status=0)

    @contextmanager
    def on_terminal(self, line):
        ours, theirs = pty.openpty()
        process = subprocess.Popen(
            ["/bin/sh", "-c", f'exec <>"$0" >&0 2>&0; exec {line}', os.ttyname(theirs)],
            cwd=self.folder,
            env={**self.lab.env, "TERM": "dumb"},
            start_new_session=True,
        )
        try:
            yield Terminal(ours, process)
        finally:
            process.kill()
            process.wait()
            os.close(ours)
            os.close(theirs)


class Terminal:
    def __init__(self, descriptor, process):
        self.descriptor = descriptor
        self.process = process
        self._unread = ""

    def type(self, keys):
        os.write(self.descriptor, keys.encode())

    def read_until(self, text, seconds=90):
        """What came before it. The limit only keeps a broken test from hanging."""
        while text not in self._unread:
            assert select.select([self.descriptor], [], [], seconds)[0], f"no {text!r} in {self._unread!r}"
            with suppress(OSError):
                self._unread += os.read(self.descriptor, 65536).decode(errors="replace")
        before, _, self._unread = self._unread.partition(text)
        return before


def write_script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def is_stand_in(path):
    """Whether it is a stub or a placeholder, and so no binary."""
    return path.read_bytes().startswith((b"#!/bin/sh\n# lab-stub", b"# lab-placeholder"))
