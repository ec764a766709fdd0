"""Reads the manual's pages, and types their commands as a reader would."""

import copy
import re
import signal

from driving import BUILD, ROOT

PAGES = {path.name: path for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}
FENCED = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def blocks(page, language):
    return [body for kind, body in FENCED.findall(PAGES[page].read_text()) if kind == language]


def prose(page):
    return FENCED.sub("", PAGES[page].read_text())


def commands(page):
    lines = (re.sub(r"\s+# .*", "", line) for block in blocks(page, "sh") for line in block.splitlines())
    return [line for line in lines if line]


def anchors(page):
    """As GitHub names them."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


class Reader:
    """A shell that keeps its folder and its PATH from one line to the next."""

    def __init__(self, lab):
        self.shell = copy.copy(lab)
        self.shell.program = "/bin/bash"
        self.shell.env = {**lab.env, "HOME": str(lab.folder.parent), "PATH": f"{BUILD}:{lab.env['PATH']}"}
        self.state = lab.folder.parent / "shell-state"

    def type(self, line, status=0):
        script = f'set -o pipefail\n{line}\nstatus=$?\nprintf "%s\\n" "$PWD" "$PATH" >"$0"\nexit $status'
        done = self.shell("-c", script, self.state)
        assert done.returncode == status, f"{line}\n{done.stdout}\n{done.stderr}"
        self.shell.folder, self.shell.env["PATH"] = self.state.read_text().splitlines()
        return done

    def interrupt(self, line, once_it_says):
        with self.shell.start("-c", f"exec {line} 2>&1") as process:
            assert any(once_it_says in said for said in process.stdout), line
            process.send_signal(signal.SIGINT)
            process.communicate()
