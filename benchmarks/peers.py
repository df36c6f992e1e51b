"""The other miners. Each is timed by its own timer, which leaves out starting the process."""

import os
import re
import shutil
import subprocess
from importlib.util import find_spec
from pathlib import Path

from benchmarks.bench import MissingError, check


def efim_program():
    program = shutil.which(os.environ.get("STREAMMINER_BENCH_EFIM", ""))
    if program is None:
        raise MissingError("set STREAMMINER_BENCH_EFIM to a build of Tarun-Sreepada/efim")
    return program


def spmf_jar():
    package = find_spec("spmf")
    if package is None or not shutil.which("java"):
        raise MissingError("SPMF needs Java and the `bench` extra")
    return Path(package.origin).parent / "binaries" / "spmf.jar"


def run_efim(bench, source, output, threshold):
    arguments = [efim_program(), source, output, threshold, "-s", "space", "-t", bench.threads]
    return _reported(bench, arguments, r"ExecutionTime in seconds: (\S+)")


def run_spmf(bench, source, output, value, algorithm, *more):
    # Java's usual sort throws on FHMDS's inconsistent comparator.
    java = ["java", f"-Djava.util.Arrays.useLegacyMergeSort={algorithm == 'FHMDS'}"]
    arguments = [*java, "-jar", spmf_jar(), "run", algorithm, source, output, value, *more]
    return _reported(bench, arguments, r"(?i)time[^\d\n]*([\d.]+) *ms") / 1000


def _reported(bench, arguments, timer):
    """Raises `subprocess.TimeoutExpired` once the peer has had its time."""
    arguments = list(map(str, arguments))
    done = subprocess.run(
        arguments, cwd=bench.scratch, capture_output=True, text=True, timeout=bench.timeout
    )
    found = re.search(timer, done.stdout)
    check(found and not done.returncode, f"no time from {arguments[0]}: {done.stderr[:200]!r}")
    return float(found[1])
