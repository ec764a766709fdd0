"""A record of real runs for reports to be made of, and a report's tables as data."""

import csv
import io
import sqlite3
from contextlib import closing

from programs import FIXTURES

# It would be markup in a page, a command in gnuplot, a formula in a spreadsheet, and a link in Markdown.
AWKWARD = "=1+1 <i id=x>&amp;'\"; `touch ran`\nsystem('touch ran') @x {/y} a_b^c |[a](b) \\ labtext0 %s"

# Every column of anyone's text that a report reads.
TEXTS = {
    "runs": "target file source_hash runner device toolchain toolchain_version message counted_by",
    "flags": "text",
    "notes": "text",
    "cases": "name message",
    "findings": "kind tool message cure kernel case_name file excerpt other_message other_file other_excerpt",
    "turns": "edit method",
    "timings": "size name",
    "kernels": "name",
    "kernel_lines": "file excerpt",
    "sides": "misses unchecked untimed",
    "probes": "runner device probe message",
}


def execute(lab, script):
    with closing(sqlite3.connect(lab.database)) as record:
        record.executescript(f"PRAGMA foreign_keys = ON; BEGIN; {script}; COMMIT")


def give_runs(lab):
    lab("import", FIXTURES / "records" / "version-1.db", status=0)  # only to make the tables
    execute(lab, "DELETE FROM runs; " + (FIXTURES / "reports" / "runs.sql").read_text())
    return lab


def make_awkward(lab):
    text = AWKWARD.replace("'", "''")
    for table, columns in TEXTS.items():
        changes = ", ".join(f"{column} = '{text}' || {column}" for column in columns.split())
        execute(lab, f"UPDATE {table} SET {changes}")


def copy_run(lab, run, **changes):
    """Gives the copy's id. The values are SQL."""
    ((copy,),) = lab.query("SELECT max(id) + 1 FROM runs")
    tables = {"runs": "id"} | dict.fromkeys(("timings", "findings", "cases", "turns"), "run")
    for table, key in tables.items():
        columns = [column[1] for column in lab.query(f"PRAGMA table_info({table})") if column[1] != "uid"]
        values = ", ".join(str({**changes, key: copy}.get(column, column)) for column in columns)
        execute(
            lab,
            f"INSERT INTO {table} ({', '.join(columns)}) SELECT {values} FROM {table} WHERE {key} = {run}",
        )
    return copy


def cells(lab, *arguments, **wanted):
    """The lines of the report as CSV that have those values."""
    printed = lab("report", *arguments, "--format", "csv", "--out", "-", status=0).stdout
    return [line for line in csv.DictReader(io.StringIO(printed)) if wanted.items() <= line.items()]
