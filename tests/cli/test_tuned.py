"""The tuned solutions on the emulator. `lab verify` runs them on their exercises' cases; these go further."""

import pytest
from driving import EXERCISES
from tuned import KERNEL_CASES, WORLDS, assert_plays_as_the_reference, checker, game_sources


def tuned_source(name):
    return EXERCISES[name] / "tuned" / f"{name}.cu"


@pytest.mark.parametrize("name", KERNEL_CASES)
def test_whole_tiles_ragged_ends_and_unaligned_arrays(emulator, name):
    outcome = emulator.run(tuned_source(name), *checker(name), args=KERNEL_CASES[name])
    assert (outcome.stdout, outcome.findings) == ("ok\n", [])


@pytest.mark.slow
@pytest.mark.parametrize(("name", "case"), [("reduce-sum", "0,17000003"), ("histogram", "0,600011")])
def test_a_block_takes_several_tiles(emulator, name, case):
    assert emulator.run(tuned_source(name), *checker(name), mode="plain", args=[case]).stdout == "ok\n"


@pytest.mark.parametrize("layer", ["tuned", pytest.param("peer", marks=pytest.mark.slow)])
def test_the_game_across_blocks_and_launches(emulator, tmp_path, layer):
    built = emulator.nvcc(*game_sources(tmp_path, layer), "-o", "program")
    assert built.status == 0, built.stderr

    def play(arguments):
        outcome = emulator.call([tmp_path / "program", *arguments])
        assert (outcome.status, outcome.findings) == (0, [])

    assert_plays_as_the_reference(tmp_path, WORLDS, play)
