import os
import shutil
from pathlib import Path

import pytest

from streamminer.cli import main
from tests.cli.calls import ROOT, Result


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    """A folder with `sales.csv` in it, and none of the caller's options in the environment."""
    for name in os.environ:
        if name.startswith("STREAMMINER_") and name.split("_")[1] not in ("CACHE", "DATA"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.chdir(tmp_path)
    shutil.copy(ROOT / "examples" / "sales.csv", Path("sales.csv"))


@pytest.fixture
def cli(capfd):
    """Runs a command in this process."""

    def call(*arguments):
        status = main([str(argument) for argument in arguments])
        return Result(status, *capfd.readouterr())

    return call
