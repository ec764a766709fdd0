"""`lab bench` on the emulator."""

import pytest
from benching import OnAnyRunner
from driving import Lab


@pytest.fixture
def lab(tmp_path):
    lab = Lab(tmp_path)
    lab.env["LAB_LOCK_DIR"] = tmp_path
    return lab


class TestOnCpu(OnAnyRunner):
    pass
