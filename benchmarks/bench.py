"""What every suite shares: the settings of a run, and how things are timed."""

import gc
import statistics
import time
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from streamminer.cli import main


class WrongAnswerError(Exception):
    """A time does not count unless its answer is right."""


class MissingError(Exception):
    """This machine lacks something that a suite needs."""


@dataclass(frozen=True)
class Bench:
    scratch: Path
    data: Path | None = None
    only: tuple[str, ...] = ()
    repeats: int = 3
    spmf_repeats: int = 1
    timeout: float = 40
    threads: int = 2
    scale: float = 1
    slides: int = 100
    peer_every: int = 1
    seed: int = 0

    def wants(self, case):
        return not self.only or any(fnmatch(case, f"*{pattern}*") for pattern in self.only)

    def scaled(self, count):
        return max(1, round(count * self.scale))

    def medians(self, *contenders):
        """Each contender returns its seconds. They take turns, so that drift hits all alike."""
        rounds = [[contender() for contender in contenders] for _ in range(self.repeats)]
        return [statistics.median(times) for times in zip(*rounds, strict=True)]


def timed(function, *arguments, **options):
    """Seconds by the clock, and the call's value."""
    began = time.perf_counter()
    value = function(*arguments, **options)
    return time.perf_counter() - began, value


def command(*arguments):
    """The seconds that a command takes in this warm process."""
    gc.collect()
    seconds, status = timed(main, [*map(str, arguments), "--log-level", "error"])
    check(status == 0, f"streamminer {' '.join(map(str, arguments))} ended with status {status}")
    return seconds


def check(is_right, fault):
    if not is_right:
        raise WrongAnswerError(fault)
