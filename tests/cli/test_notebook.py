"""The Colab notebook on a runtime with no GPU. tests/gpu has it on a card."""

import shutil

import pytest
from notebook_cells import assert_cells_did_their_work, run_notebook
from triton_setup import PYTHON, needs_triton


@pytest.mark.slow
@needs_triton
@pytest.mark.skipif(bool(shutil.which("nvidia-smi")), reason="this machine may have a GPU")
def test_every_cell_runs(lab):
    printed, statuses = run_notebook(lab, PYTHON)
    assert_cells_did_their_work(statuses)
    assert "This runtime has no GPU" in printed
    assert "Triton interpreter" in printed
