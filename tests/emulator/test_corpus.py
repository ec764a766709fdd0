"""The emulator's verdict on each program of tests/fixtures/corpus/."""

import csv

import pytest
from conftest import FIXTURES

CORPUS = FIXTURES / "corpus"
with open(CORPUS / "expected.tsv", newline="") as table:
    EXPECTED = list(csv.DictReader(table, delimiter="\t"))


def each(folder):
    rows = [row for row in EXPECTED if row["program"].startswith(folder + "/")]
    return pytest.mark.parametrize("row", rows, ids=[row["program"].split("/")[1] for row in rows])


def marked_lines(program):
    lines = (CORPUS / f"{program}.cu").read_text().splitlines()
    return [str(number) for number, line in enumerate(lines, 1) if line.endswith("// fault")]


def test_the_table_matches_the_programs():
    programs = [str(path.relative_to(CORPUS).with_suffix("")) for path in CORPUS.glob("*/*.cu")]
    assert sorted(row["program"] for row in EXPECTED) == sorted(programs)
    for row in EXPECTED:
        assert row["lines"] == ",".join(marked_lines(row["program"])), row["program"]
        assert bool(row["lines"]) == row["program"].startswith("faulty/"), row["program"]


@pytest.mark.slow
@each("faulty")
def test_the_fault_leads(emulator, cxx, row):
    source = CORPUS / f"{row['program']}.cu"
    outcome = emulator.run(source, cxx=cxx)
    assert outcome.findings, outcome.stderr
    first = (outcome.errors or outcome.findings)[0]
    assert (first["kind"], first["severity"]) == (row["kind"], row["severity"]), first
    assert first.get("file", "").endswith(source.name), first
    assert first["line"] in row["lines"].split(","), first
    if row["stdout"]:
        assert outcome.stdout.strip() == row["stdout"]


@pytest.mark.slow
@each("correct")
def test_a_correct_program_has_no_error(emulator, cxx, row):
    outcome = emulator.run(CORPUS / f"{row['program']}.cu", cxx=cxx)
    assert outcome.errors == []
    assert (outcome.status, outcome.stdout.strip()) == (0, row["stdout"]), outcome.stderr
    assert outcome.records[-1]["type"] == "end"
