"""Runs templates/colab.ipynb in IPython, as Colab would for a user who uploads lab's source."""

import json
import os
import subprocess
import sys
import types
import zipfile
from pathlib import Path

from driving import ROOT


def run_notebook(lab, python):
    """Gives what it printed, and the exit status of each `!lab` cell."""
    if subprocess.run([python, "-c", "import IPython"], capture_output=True).returncode != 0:
        import pytest  # which the Python that runs main() lacks

        pytest.skip(f"IPython is not installed for {python}")
    with zipfile.ZipFile(lab.folder / "lab.zip", "w") as archive:
        for part in ROOT.iterdir():
            for path in () if part.name.startswith((".", "build")) else (part, *part.rglob("*")):
                archive.write(path, path.relative_to(ROOT))
    path = f"{Path(python).parent}{os.pathsep}{lab.env['PATH']}"
    env = {**lab.env, "HOME": str(lab.folder), "PATH": path, "CFLAGS": "-O0", "MAKEFLAGS": ""}
    env.pop("BUILD", None)
    done = subprocess.run([python, __file__], cwd=lab.folder, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout, json.loads((lab.folder / "statuses.json").read_text())


def assert_cells_did_their_work(statuses):
    starters = [command for command in statuses if command.startswith("!lab run")]
    assert len(starters) == 2
    assert statuses == {command: int(command in starters) for command in statuses}


def main():
    from IPython.core.interactiveshell import InteractiveShell

    here, shell, statuses = Path.cwd(), InteractiveShell.instance(), {}
    sys.modules["google.colab"] = types.ModuleType("google.colab")
    sys.modules["google.colab"].files = types.SimpleNamespace(upload=lambda: {"lab.zip": b""})
    for cell in json.loads((ROOT / "templates" / "colab.ipynb").read_text())["cells"]:
        text = "".join(cell["source"]).replace("/content", str(here))
        if cell["cell_type"] == "code" and not shell.run_cell(text).success:
            sys.exit(1)
        if text.startswith("!"):
            statuses[text] = shell.user_ns["_exit_code"]
    (here / "statuses.json").write_text(json.dumps(statuses))


if __name__ == "__main__":
    main()
