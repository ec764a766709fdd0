"""Times `lab report` over a record and over one ten times as large, turn and turn about.

From the project's root, after `make`: python3 tests/bench/reporting_scale.py [RUNS]
RUNS is the smaller record's, 10,000 by default. The exit status is 1 if the ratio is above ten.
"""

import importlib
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

ROUNDS = 7
PARTS = (
    "flags",
    "notes",
    "cases",
    "findings",
    "turns",
    "timings",
    "kernels",
    "kernel_lines",
    "sides",
    "agreements",
)


def make_record(private: Path, runs: int) -> Any:
    """Real runs of every command, over and over: each round an hour earlier, and of other sources."""
    reporting = importlib.import_module("reporting")
    private.mkdir()
    lab = reporting.give_runs(importlib.import_module("driving").Lab(private))
    ((last,),) = lab.query("SELECT max(id) FROM runs")
    changes = {
        "id": f"id + round * {last}",
        "run": f"run + round * {last}",
        "started_at": "strftime('%Y-%m-%dT%H:%M:%SZ', started_at, -round || ' hours')",
        "source_hash": "printf('%064x', round)",
        "comparison": "comparison || round",
    }
    for table in ("runs", *PARTS):
        key = "id" if table == "runs" else "run"
        columns = [column[1] for column in lab.query(f"PRAGMA table_info({table})") if column[1] != "uid"]
        values = ", ".join(changes.get(column, column) for column in columns)
        reporting.execute(
            lab,
            "WITH RECURSIVE rounds(round) AS "
            f"(SELECT 1 UNION ALL SELECT round + 1 FROM rounds LIMIT {runs // last}) "
            f"INSERT INTO {table} ({', '.join(columns)}) SELECT {values} "
            f"FROM rounds CROSS JOIN {table} WHERE {key} <= {last} AND {changes[key]} <= {runs}",
        )
    assert lab.query("SELECT count(*) FROM runs") == [(runs,)]
    return lab


def measure(lab: Any, out: str) -> tuple[float, float]:
    """Milliseconds, and the peak in MB."""
    started = time.perf_counter()
    process = lab.start("report", "--out", out, stdout=subprocess.DEVNULL, stderr=None)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = status
    if status:
        sys.exit("lab report failed")
    return (time.perf_counter() - started) * 1e3, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def main() -> int:
    sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
    runs = int(sys.argv[1]) if len(sys.argv) > 1 else 10_000
    worst = 0.0
    with tempfile.TemporaryDirectory() as private:
        labs = [make_record(Path(private) / str(size), size) for size in (runs, 10 * runs)]
        print(f"{'':<12} {runs:>12,} {10 * runs:>12,} runs  ratio  peak")
        for out in ("report.html", "report.csv"):
            rounds = [[measure(lab, out) for lab in labs] for _ in range(ROUNDS)]
            small, large = (statistics.median(taken[i][0] for taken in rounds) for i in (0, 1))
            peak = max(taken[1][1] for taken in rounds)
            print(f"{out:<12} {small:9.0f} ms {large:9.0f} ms {large / small:11.1f}  {peak:.0f} MB")
            worst = max(worst, large / small)
    return int(worst > 10)


if __name__ == "__main__":
    sys.exit(main())
