"""Databases that released versions of lab wrote, each beside what that version showed of its runs."""

import json

import pytest
from records import STORED, install, make_empty

SCHEMA = "SELECT name, sql FROM sqlite_master ORDER BY name"


def without_new_keys(now, then):
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: without_new_keys(now[key], then[key]) for key in then if key in now}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return [without_new_keys(*pair) for pair in zip(now, then, strict=True)]
    return now


@pytest.mark.parametrize("stored", STORED, ids=lambda path: path.stem)
def test_a_released_record_opens_whole(lab, stored):
    lab("run", "vector-add", "--solution", status=0)
    newest = lab.query(SCHEMA), lab.query("PRAGMA user_version")
    install(lab, stored)
    runs = json.loads(stored.with_suffix(".json").read_text())
    for run in runs:
        assert without_new_keys(lab.json("show", run["id"], status=0), run) == run
    assert (lab.query(SCHEMA), lab.query("PRAGMA user_version")) == newest
    assert lab.json("run", "vector-add", "--solution", status=0)["id"] > runs[-1]["id"]
    assert len(lab.json("history", status=0)) == len(runs) + 1


def test_each_version_has_a_stored_record(lab):
    make_empty(lab)
    ((newest,),) = lab.query("PRAGMA user_version")
    for version in range(1, newest + 1):
        install(lab, STORED[version - 1])
        assert lab.query("PRAGMA user_version") == [(version,)]


def test_an_upgrade_that_fails_changes_nothing(lab):
    install(lab, STORED[0])
    lab.query("CREATE INDEX runs_by_runner ON runs (device)")
    before = lab.query(SCHEMA)
    assert "left as it is" in lab("history", status=3).stderr
    assert (lab.query(SCHEMA), lab.query("PRAGMA user_version")) == (before, [(1,)])
