"""A measured figure beside its target."""

import math
import statistics
from typing import NamedTuple

FASTER = "x faster"


class Result(NamedTuple):
    case: str
    value: float
    unit: str
    detail: str = ""
    least: float = -math.inf
    most: float = math.inf
    is_bound: bool = False
    """The peer ran out of time, so the true figure is higher."""

    @property
    def figure(self):
        return f"{'>' * self.is_bound}{number(self.value)} {self.unit}"

    @property
    def verdict(self):
        if self.least == -math.inf and self.most == math.inf:
            return ""
        target = f">= {self.least:,g}" if self.most == math.inf else f"<= {self.most:,g}"
        failed = "UNKNOWN" if self.is_bound else "MISSED"
        return f"{'met' if self.least <= self.value <= self.most else failed} {target}"

    def line(self):
        return f"  {self.case:<44} {self.figure:<24} {self.verdict:<18} {self.detail}".rstrip()


def number(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def faster(case, ours, theirs, peer, **more):
    detail = f"{number(ours)} s; {peer} {number(theirs)} s"
    return Result(case, theirs / ours, FASTER, detail, **more)


def with_mean(results, least, case="geometric mean"):
    """The results as they come, then their mean."""
    seen = []
    for result in results:
        seen.append(result)
        yield result
    if seen:
        mean = statistics.geometric_mean(result.value for result in seen)
        is_bound = any(result.is_bound for result in seen)
        yield Result(case, mean, FASTER, f"of {len(seen)}", least, is_bound=is_bound)
