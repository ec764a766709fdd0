"""Includes point downward only (docs/architecture.md)."""

import re

from driving import ROOT

GROUND = ["lab/base/", "lab/course/", "lab/run/", "lab/store/", "lab/grading/"]
MAY_INCLUDE = {
    **{folder: GROUND[: i + 1] for i, folder in enumerate(GROUND)},
    "reports/": [*GROUND, "reports/"],
    "runners/": [*GROUND[:3], "runners/"],
}


def test_no_include_points_upward():
    upward = [
        f"{path.relative_to(ROOT)} includes {name}"
        for folder, allowed in MAY_INCLUDE.items()
        for path in (ROOT / folder).rglob("*")
        if path.suffix in (".c", ".h", ".cu")
        for name in re.findall(r'^#include "(.+)"', path.read_text(), re.MULTILINE)
        if (ROOT / name).exists() and not name.startswith(tuple(allowed))
    ]
    assert upward == []
