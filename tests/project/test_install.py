"""An installed copy does the main job, away from the checkout.

To stay quick, it takes its dependencies from the environment that runs the tests.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import streamminer

ROOT = Path(__file__).parents[2]
PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
OFFLINE = ["--no-deps", "--no-build-isolation", "--no-index"]


def wheel(folder):
    subprocess.run([*PIP, "wheel", *OFFLINE, "--wheel-dir", folder, ROOT], check=True)
    (built,) = folder.glob("streamminer-*-py3-none-any.whl")
    return built


def git_address(folder):
    """A repository of the files as they are now, less what git ignores."""
    if not shutil.which("git"):
        pytest.skip("needs git")
    repository = folder / "repository.git"
    subprocess.run(["git", "init", "--quiet", "--bare", repository], check=True)
    git = ["git", f"--git-dir={repository}", f"--work-tree={ROOT}"]
    author = ["-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "commit.gpgsign=0"]
    subprocess.run([*git, "add", "--all"], cwd=ROOT, check=True)
    subprocess.run([*git, *author, "commit", "--quiet", "--message=All"], cwd=ROOT, check=True)
    return f"git+{repository.as_uri()}"


def files_in(package):
    files = (path for path in package.rglob("*") if path.is_file() and path.suffix != ".pyc")
    return {path.relative_to(package) for path in files if "__pycache__" not in path.parts}


@pytest.mark.parametrize("requirement", [wheel, git_address])
def test_an_installed_copy_mines_a_stream(requirement, tmp_path):
    site = tmp_path / "site"
    install = [*PIP, "install", *OFFLINE, "--no-compile", "--target", site, requirement(tmp_path)]
    subprocess.run(install, check=True)
    assert files_in(site / "streamminer") == files_in(ROOT / "streamminer")

    sales = shutil.copy(ROOT / "examples" / "sales.csv", tmp_path)
    run = [site / "bin" / "streamminer", "run", sales, "--state", "state", "--every", "500"]
    environment = os.environ | {"PYTHONPATH": str(site)}
    printed = subprocess.check_output(run, cwd=tmp_path, env=environment)
    _, last = map(json.loads, printed.splitlines())
    expected = [list(itemset.items) for itemset in streamminer.mine(sales)]
    assert [itemset["items"] for itemset in last["itemsets"]] == expected
    # Bytecode shows that it was this copy that ran.
    assert list((site / "streamminer").rglob("*.pyc")) or sys.dont_write_bytecode
