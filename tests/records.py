"""Records made without running anything, by walking the schema."""

import sqlite3
from contextlib import closing

from programs import FIXTURES

STORED = sorted((FIXTURES / "records").glob("*.db"))


def install(lab, stored):
    lab.database.parent.mkdir(parents=True, exist_ok=True)
    lab.database.write_bytes(stored.read_bytes())


def make_empty(lab):
    """At the newest version."""
    install(lab, STORED[0])
    lab("history", status=0)
    with closing(sqlite3.connect(lab.database)) as db:
        db.executescript("PRAGMA foreign_keys = ON; DELETE FROM runs; DELETE FROM sqlite_sequence")


def tables(lab):
    """The columns of each, as (name, type)."""
    names = lab.query("SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'")
    return {name: lab.query(f"SELECT name, type FROM pragma_table_info('{name}')") for (name,) in names}


def insert(lab, table, **values):
    with closing(sqlite3.connect(lab.database)) as db, db:
        blanks = ", ".join("?" * len(values))
        return db.execute(
            f"INSERT INTO {table} ({', '.join(values)}) VALUES ({blanks})", [*values.values()]
        ).lastrowid


def add_run(lab, **values):
    plain = {
        "started_at": "2020-01-01T00:00:00Z",
        "command": "run",
        "target": "a.cu",
        "version": "sources",
        "source_hash": "0",
        "runner": "cpu",
        "toolchain": "cpu",
        "verdict": "pass",
    }
    return insert(lab, "runs", **{**plain, **values})


def add_full_run(lab, mark, earlier=0):
    """A run with a row in every table and a value of its own in every column."""
    run = None
    for table, columns in tables(lab).items():
        values = {}
        for index, (name, kind) in enumerate(columns):
            own = {"TEXT": f"{table}.{name} '{mark}' é", "INTEGER": 2**53 + index, "REAL": index + 1 / 3}[
                kind
            ]
            fixed = {"id": None, "run": run, "parent": 1, "position": 1, "grading_key": None}
            values[name] = earlier if name.endswith("_run") else fixed.get(name, own)
        number = insert(lab, table, **values)
        run = run or number
    return run


def contents(lab):
    """Every row of every table, with uids in place of the numbers of runs."""
    uids = dict(lab.query("SELECT id, uid FROM runs"))
    whole = {}
    for table, columns in tables(lab).items():
        rows = [dict(zip(dict(columns), row, strict=True)) for row in lab.query(f"SELECT * FROM {table}")]
        for row in rows:
            row.update(
                {name: uids.get(row[name]) for name in row if name in ("id", "run") or name.endswith("_run")}
            )
        whole[table] = sorted(rows, key=repr)
    return whole
