"""What every test of the built programs shares. LAB_BUILD names the build folder."""

import os
import re
import shutil
import subprocess
import sys
from collections import defaultdict
from dataclasses import dataclass

import pytest
from cluster import Cluster, Slurm
from driving import BUILD, CC_CACHE, QUEUES, ROOT, Lab, cards
from remote import SSHD, Remote

FIXTURES = ROOT / "tests" / "fixtures"


def pytest_configure():
    # So that an assertion in a helper shows its values too.
    helpers = {path.stem for path in (ROOT / "tests").glob("*.py")}
    pytest.register_assert_rewrite(*helpers - sys.modules.keys())


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    # So that `-m "not slow"` leaves out the deep tests too.
    for item in items:
        if item.get_closest_marker("deep"):
            item.add_marker(pytest.mark.slow)
        if needs_card(item) and not cards():
            item.add_marker(pytest.mark.skip(reason="this machine has no NVIDIA GPU"))
    if hasattr(config, "workerinput"):
        order_for_workers(items)


def needs_card(item):
    return item.path.parent.name == "gpu"


def order_for_workers(items):
    """Spreads each file over the whole run, so that workers that wait for Slurm or a VM do so while others
    compile. On a card the longest start first. The other folders stay in order, since their files build a
    program once for many tests."""
    files = defaultdict(list)
    for item in items:
        files[item.path].append(item)
    place = {item: (i + 0.5) / len(file) for file in files.values() for i, item in enumerate(file)}
    items.sort(key=lambda item: place[item] if item.path.parent.name == "cli" else 1)
    if all(map(needs_card, items)):
        items.sort(key=lambda item: item.path.stem in ("test_gpu", "test_hot"))
        items.sort(key=lambda item: not re.search("is_sound|notebook|invasions|test_run$", item.name))


@pytest.fixture(autouse=True)
def quick_contexts(request, monkeypatch):
    """The driver makes one context at a time, and that is most of the tests' time on a card. With one work
    queue in place of eight, it takes a third as long. Only streams can tell: see `Lab.allow_streams_of`."""
    if needs_card(request.node) and not request.node.get_closest_marker("timed"):
        monkeypatch.setenv(QUEUES, "1")


@pytest.fixture(params=["g++", pytest.param("clang++", marks=pytest.mark.slow)])
def cxx(request):
    """Each host compiler that the emulator supports."""
    if not shutil.which(request.param):
        pytest.skip(f"{request.param} is not installed")
    return request.param


def parse_records(text):
    """Each record as a dict, with its type under "type"."""
    escapes = {"t": "\t", "n": "\n"}

    def unescape(value):
        parts = value.split("\\\\")
        for letter, meaning in escapes.items():
            parts = [part.replace("\\" + letter, meaning) for part in parts]
        return "\\".join(parts)

    records = []
    for line in text.split("\n")[:-1]:
        kind, *fields = line.split("\t")
        pairs = (field.partition("=") for field in fields)
        records.append({"type": kind, **{key: unescape(value) for key, _, value in pairs}})
    return records


@dataclass
class Outcome:
    status: int
    stdout: str
    stderr: str
    records: list

    @property
    def findings(self):
        return list({record["id"]: record for record in self.records if record["type"] == "finding"}.values())

    @property
    def errors(self):
        return [finding for finding in self.findings if finding["severity"] == "error"]


class Emulator:
    """Builds with lab-cc and runs the program, without `lab` in between."""

    def __init__(self, folder):
        self.folder = folder

    def call(self, argv, env=None):
        with open(self.folder / "report", "w+") as report:
            settings = {
                "LAB_CC_CACHE": str(CC_CACHE),
                "LAB_REPORT_FD": str(report.fileno()),
            }
            done = subprocess.run(
                [str(argument) for argument in argv],
                cwd=self.folder,
                env={**os.environ, **settings, **(env or {})},
                pass_fds=[report.fileno()],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=600,
            )
            report.seek(0)
            return Outcome(done.returncode, done.stdout, done.stderr, parse_records(report.read()))

    def nvcc(self, *arguments, cxx="g++", mode="checked", env=None):
        return self.call(
            [BUILD / "lab-cc", *arguments], {"LAB_CC_CXX": cxx, "LAB_CC_MODE": mode, **(env or {})}
        )

    def run(self, *sources, cxx="g++", mode="checked", args=(), env=None):
        built = self.nvcc(*sources, "-o", "program", cxx=cxx, mode=mode)
        assert built.status == 0, built.stderr
        return self.call([self.folder / "program", *args], env)

    def run_text(self, source, **options):
        (self.folder / "main.cu").write_text(source)
        return self.run("main.cu", **options)


@pytest.fixture
def emulator(tmp_path):
    return Emulator(tmp_path)


@pytest.fixture
def lab(tmp_path, request):
    return Lab(tmp_path, runner="gpu" if needs_card(request.node) else "cpu")


@pytest.fixture
def remote(tmp_path):
    if not SSHD:
        pytest.skip("sshd is not installed")
    with Remote(tmp_path) as lab:
        yield lab


@pytest.fixture(scope="session")
def slurm():
    with Slurm() as running:
        yield running


@pytest.fixture
def cluster(tmp_path, slurm):
    with Cluster(tmp_path, slurm) as lab:
        yield lab
