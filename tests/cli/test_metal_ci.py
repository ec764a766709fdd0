"""What the GitHub workflow runs on a Mac, here against the stand-in."""

import subprocess
import sys

import pytest
from driving import ROOT
from translating import install_cumetal, needs_stand_in

pytestmark = [needs_stand_in, pytest.mark.slow]


def report(lab, **env):
    summary = install_cumetal(lab).folder / "summary.md"
    done = subprocess.run(
        [sys.executable, ROOT / ".ci" / "metal.py", lab.program],
        cwd=lab.folder,
        env={**lab.env, "GITHUB_STEP_SUMMARY": str(summary), **env},
        capture_output=True,
        text=True,
    )
    assert summary.exists(), done.stderr
    rows = [line.split(" | ") for line in summary.read_text().splitlines()[2:]]
    return done, {name.removeprefix("| "): result for name, result, *_ in rows}


def test_the_probes_and_two_exercises_run(lab):
    done, results = report(lab)
    assert done.returncode == 0, done.stdout
    assert results["vector-add"] == results["reduce-sum"] == "pass"
    assert (results["probe: shuffles"], results["probe: barrier-counts"]) == ("ok", "absent")


@pytest.mark.parametrize(
    ("env", "reason"),
    [
        ({"PATH": "/usr/bin:/bin"}, "not installed"),
        ({"STAND_IN_FAIL": "missing Metal Toolchain"}, "missing Metal Toolchain"),
        ({"STAND_IN_DEVICE": "cpu"}, "no Apple GPU"),
    ],
)
def test_they_are_reported_skipped_where_cumetal_does_not_work(lab, env, reason):
    done, results = report(lab, **env)
    assert (done.returncode, results) == (0, dict.fromkeys(("probes", "vector-add", "reduce-sum"), "skipped"))
    assert reason in done.stdout.partition("\n")[0].partition("::warning")[2]


def test_they_fail_where_cumetal_works_and_lab_does_not(lab):
    done, results = report(lab, STAND_IN_VERSION="0.1.3")
    assert (done.returncode, results["vector-add"]) == (1, "inconclusive")
