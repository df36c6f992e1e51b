"""Every `python` and `console` block of the README and the docs runs, in order, page by page."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from streamminer.cli import main

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(python|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)", re.MULTILINE)
NEEDS_SHELL = re.compile(r"[|<>;&$*`]")


def run_command(line):
    """A plain call of ours stays in this process, which saves a second."""
    if line.startswith("streamminer ") and not NEEDS_SHELL.search(line):
        return main(shlex.split(line, comments=True)[1:])
    return subprocess.run(["bash", "-o", "pipefail", "-c", line], timeout=120).returncode


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda page: page.name
)
def test_examples_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    text, names = page.read_text(), {"__name__": "__main__"}
    for block in BLOCK.finditer(text):
        if block[1] == "python":
            # Padded, so that a traceback gives the page's own line number.
            padding = "\n" * text.count("\n", 0, block.start(2))
            exec(compile(padding + block[2], page, "exec"), names)
            continue
        commands = COMMAND.findall(block[2])
        assert commands, f"a console block has no line that starts with $: {block[2]}"
        for line in commands:
            assert run_command(line.replace("\\\n", " ")) == 0, line


def test_links_between_pages_lead_somewhere():
    broken = [
        f"{page.name}: {target}"
        for page in PAGES
        for target in re.findall(r"\]\((?!\w+:)([^)#\s]+)", page.read_text())
        if not (page.parent / target).exists()
    ]
    assert broken == []
