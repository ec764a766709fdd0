"""`lab verify` on a real card."""

import json

import pytest
from driving import EXERCISES

PARTS = 3  # each command tries four claims at once


@pytest.mark.parametrize("part", range(PARTS))
def test_the_course_is_sound_on_a_card(lab, part):
    names = list(EXERCISES)[part::PARTS]
    answer = lab.json("verify", *names, seconds=None)
    unsound = [claim for claim in answer["claims"] if claim["verdict"] != "pass"]
    assert unsound == [], json.dumps(unsound, indent=1)  # pytest would cut the notes short
    assert {claim["exercise"] for claim in answer["claims"]} == set(names)
    assert "emulator" not in answer["device"]
