"""A program exercise on the user's own arguments."""

import pytest
from driving import EXERCISES

SAMPLES = EXERCISES["game-of-invasions"] / "starter" / "samples"
SHAPE = ["1", "1", "1", "32", "1", "1"]


def play(lab, world, output, *shape, options=("--solution",), status=0):
    return lab.json(
        "run", "game-of-invasions", *options, "--", world, output, *(shape or SHAPE), status=status
    )


@pytest.mark.parametrize("shape", ["1 1 1 32 1 1", "1 2 3 4 5 6"])
@pytest.mark.parametrize("sample", ["glider", "landing"])
def test_the_samples_answer_is_written_where_it_was_asked_for(lab, sample, shape):
    result = play(lab, SAMPLES / f"{sample}.in", "my toll.out", *shape.split())
    assert (lab.folder / "my toll.out").read_bytes() == (SAMPLES / f"{sample}.out").read_bytes()
    assert [case["verdict"] for case in result["cases"]] == ["pass"]


def test_a_wrong_toll_is_compared_with_the_reference(lab):
    lab("init", status=0)
    result = play(lab, SAMPLES / "landing.in", "toll.out", options=(), status=1)
    assert result["cases"][0]["expected"] == (SAMPLES / "landing.out").read_text()


@pytest.mark.parametrize("world", [None, "", "3\n2 2\n1 x\n"])
def test_a_missing_or_malformed_world_fails_with_the_programs_complaint(lab, world):
    if world is not None:
        lab.write("world.in", world)
    result = play(lab, "world.in", "toll.out", status=1)
    assert "world.in" in result["cases"][0]["message"]
    assert not (lab.folder / "toll.out").exists()


@pytest.mark.parametrize(
    ("encoding", "line_end"), [("utf-8-sig", "\n"), ("utf-8-sig", " \r\n"), ("utf-8", "\r")]
)
def test_a_world_reads_the_same_however_it_was_saved(lab, encoding, line_end):
    lab.write("world.in", (SAMPLES / "landing.in").read_text().replace("\n", line_end).encode(encoding))
    assert play(lab, "world.in", "toll.out")["cases"][0]["verdict"] == "pass"
    assert (lab.folder / "toll.out").read_bytes() == (SAMPLES / "landing.out").read_bytes()


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_bad_cell_is_named_by_its_line(lab, line_end):
    lab.write("world.in", line_end.join(["3", "", "2", "2", "1 1", "1 x"]).encode())
    assert "world.in:6: a cell" in play(lab, "world.in", "toll.out", status=1)["cases"][0]["message"]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
def test_a_world_in_utf_16_is_refused_as_that(lab, encoding):
    lab.write("world.in", (SAMPLES / "landing.in").read_text().encode(encoding))
    assert "is UTF-16" in play(lab, "world.in", "toll.out", status=1)["cases"][0]["message"]


def test_too_few_arguments_get_the_usage(lab):
    assert "INPUT OUTPUT GRID_X" in lab("run", "game-of-invasions", "--solution", "--", "in", status=2).stderr


def test_the_learners_makefile_is_what_builds(lab):
    lab("init", status=0)
    lab.write("game-of-invasions/Makefile", "build:\n\tnvcc missing.cu -o goi_cuda\n")
    result = lab.json("run", "game-of-invasions", status=1)
    assert "missing.cu" in result["findings"][0]["message"]
