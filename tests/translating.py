"""Gives a `lab` the stand-in for CuMetal in tests/fixtures/cumetal."""

import json
import os
import sys

import pytest
from driving import BUILD, ROOT

CUMETAL = ROOT / "tests" / "fixtures" / "cumetal"
STAND_IN_ENV = {"STAND_IN_LAB_CC": str(BUILD / "lab-cc")}
needs_stand_in = pytest.mark.skipif(sys.platform != "linux", reason="the stand-in needs GNU ld's --wrap")


def install_cumetal(lab):
    """As Homebrew does, by a link from a folder on the PATH. `metal` becomes the runner."""
    links = lab.folder.parent / "brew" / "bin"
    links.mkdir(parents=True)
    for name in ("cumetalc", "cudametalcc"):
        (links / name).symlink_to(CUMETAL / "bin" / "cumetalc")
    lab.env |= STAND_IN_ENV | {
        "PATH": f"{links}{os.pathsep}{lab.env['PATH']}",
        "LAB_RUNNER": "metal",
        "STAND_IN_LOG": str(lab.folder.parent / "translations"),
    }
    return lab


def translations(lab):
    """The command lines that have built something, without the first kernel that lab tries."""
    with open(lab.env["STAND_IN_LOG"]) as log:
        commands = [json.loads(line) for line in log]
    return [words for words in commands if "-o" in words and "-proof" not in words[-1]]
