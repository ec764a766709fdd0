"""Drives the built `lab` as a user does, with settings and a record of its own."""

import functools
import json
import os
import shutil
import sqlite3
import subprocess
import time
from contextlib import closing
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / os.environ.get("LAB_BUILD", "build")
# Shared by all tests, with or without `lab`: building the kit and the emulator takes seconds.
CACHE = BUILD / "test-cache"
CC_CACHE = CACHE / "lab" / "cc"
QUEUES = "CUDA_DEVICE_MAX_CONNECTIONS"
EXERCISES = {folder.name[3:]: folder for folder in sorted((ROOT / "exercises").iterdir())}


class Lab:
    def __init__(self, private, runner="cpu"):
        self.program = BUILD / "lab"
        self.folder = private / "work"
        self.folder.mkdir()
        self.env = {
            **os.environ,
            "XDG_CONFIG_HOME": str(private / "config"),
            "XDG_STATE_HOME": str(private / "state"),
            "XDG_CACHE_HOME": str(CACHE),
            "LAB_RUNNER": runner,
            "LAB_HOT_IDLE": "10",
        }

    def start(self, *arguments, cwd=None, env=None, **options):
        """A value of None in `env` removes the variable."""
        settings = {
            name: str(value) for name, value in {**self.env, **(env or {})}.items() if value is not None
        }
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(
            [str(word) for word in (self.program, *arguments)],
            cwd=cwd or self.folder,
            env=settings,
            encoding="utf-8",
            errors="replace",
            **{**pipes, **options},
        )

    def __call__(self, *arguments, status=None, input=None, seconds=600, **options):
        if input is not None:
            options["stdin"] = subprocess.PIPE
        with self.start(*arguments, **options) as process:
            try:
                stdout, stderr = process.communicate(input, timeout=seconds)
            except subprocess.TimeoutExpired:
                process.kill()
                raise
        assert status in (None, process.returncode), f"status {process.returncode}\n{stdout}\n{stderr}"
        return subprocess.CompletedProcess(arguments, process.returncode, stdout, stderr)

    def json(self, *arguments, **options):
        return json.loads(self("--json", *arguments, **options).stdout)

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return path

    def preload(self, fixture, *flags):
        """Builds a C file of tests/fixtures, and loads it into every later command."""
        source, library = ROOT / "tests" / "fixtures" / fixture, self.folder.parent / f"{fixture}.so"
        subprocess.run(["cc", "-shared", "-fPIC", *flags, source, "-o", library], check=True)
        self.env["LD_PRELOAD"] = str(library)
        self.env["ASAN_OPTIONS"] = self.env.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"

    def allow_streams_of(self, path):
        """If the source, or one in the folder, has streams, the card runs them side by side as usual."""
        if any(
            "cudaStream" in source.read_text() for source in (path.rglob("*.cu") if path.is_dir() else [path])
        ):
            self.env.pop(QUEUES, None)

    @property
    def database(self):
        if (self.folder / "lab.yaml").exists():
            return self.folder / ".lab" / "lab.db"
        return Path(self.env["XDG_STATE_HOME"]) / "lab" / "lab.db"

    def query(self, sql):
        with closing(sqlite3.connect(self.database)) as connection, connection:
            return connection.execute(sql).fetchall()


@functools.cache
def cards():
    """nvidia-smi's list of this machine's, or nothing."""
    listed = shutil.which("nvidia-smi") and subprocess.run(["nvidia-smi", "-L"], capture_output=True).stdout
    return listed.decode() if b"GPU 0" in (listed or b"") else ""


def errors(result):
    return [finding for finding in result["findings"] if finding["severity"] == "error"]


def wait_for(condition, seconds=120):
    """The limit only keeps a broken test from hanging."""
    give_up = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < give_up, "gave up waiting"
        time.sleep(0.01)
    return value


def process_state(pid):
    return subprocess.run(
        ["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True
    ).stdout.strip()


def is_running(pid):
    state = process_state(pid)
    return bool(state) and not state.startswith("Z")
