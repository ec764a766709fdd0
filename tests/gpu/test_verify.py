"""`lab verify` on a real card."""

import pytest
from driving import EXERCISES, Lab
from test_gpu import pytestmark  # noqa: F401


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path, runner="gpu")


@pytest.mark.parametrize("name", EXERCISES)
def test_the_course_is_sound_on_a_card(lab, name):
    assert "emulator" not in lab("verify", name, status=0).stdout.splitlines()[-1]
