"""Runs the conformance probes and two exercises with this machine's CuMetal, or reports them skipped.

usage: python3 .ci/metal.py LAB"""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

EXERCISES = ("vector-add", "reduce-sum")
PROBES = Path(__file__).resolve().parent.parent / "templates" / "probes"


def why_unusable() -> str | None:
    """CuMetal is tried without lab, so that a fault of lab's is never taken for a reason to skip."""
    compiler = shutil.which("cumetalc")
    if not compiler:
        return "CuMetal is not installed"
    headers = Path(compiler).resolve().parent.parent / "include"
    with tempfile.TemporaryDirectory() as folder:
        program = f"{folder}/program"
        build = [compiler, "-I", str(headers), str(PROBES / "kernel-launch.cu"), "-o", program]
        for command in (build, [program]):
            env = {**os.environ, "CUMETAL_TRACE_GPU": "1"}
            done = subprocess.run(command, env=env, capture_output=True, text=True, errors="replace")
            if done.returncode != 0:
                last_line = (done.stderr + done.stdout).strip().rpartition("\n")[2]
                return f"CuMetal cannot run a kernel here: {last_line}"
    return None if "device=apple_gpu" in done.stderr else "CuMetal reaches no Apple GPU here"


def ask(lab: str, *arguments: str) -> Any:
    return json.loads(
        subprocess.run([lab, "--json", "--on", "metal", *arguments], stdout=subprocess.PIPE).stdout
    )


def try_all(lab: str) -> list[tuple[str, str, str]]:
    rows = [
        (row["name"], row["status"], row["message"]) for row in ask(lab, "doctor") if row["runner"] == "metal"
    ]
    for name in EXERCISES:
        result = ask(lab, "run", name, "--solution")
        rows.append((name, result["verdict"], result.get("error") or result["message"] or result["device"]))
    return rows


def main(lab: str) -> int:
    if reason := why_unusable():
        print(f"::warning title=Skipped on Metal::{reason}")
        rows = [(name, "skipped", reason) for name in ("probes", *EXERCISES)]
    else:
        rows = try_all(lab)
    cells = [[" ".join(str(cell).replace("|", "\\|").split()) for cell in row] for row in rows]
    table = "".join(f"| {' | '.join(row)} |\n" for row in (["On Metal", "Result", ""], ["---"] * 3, *cells))
    print(table, end="")
    with open(os.environ.get("GITHUB_STEP_SUMMARY", os.devnull), "a") as summary:
        summary.write(table)
    # A feature that CuMetal lacks is `absent`, and skips the exercises that need it.
    return any(result not in ("ok", "absent", "pass", "skipped") for _, result, _ in rows)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
