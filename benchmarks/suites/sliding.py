"""A standing query on a sliding window: refreshing against searching afresh."""

import re
import subprocess
from collections import Counter
from dataclasses import dataclass, replace
from functools import cache
from itertools import product

import msgspec
import numpy as np

from benchmarks.answers import Checker, read_answer, same_itemsets
from benchmarks.bench import check, timed
from benchmarks.peers import efim_program, run_efim, run_spmf, spmf_jar
from benchmarks.results import Result, faster, with_mean
from benchmarks.workloads import data_sets, large_shop, read_batch, window_of, write_spmf
from streamminer.formats.writing.snapshots import write_snapshot
from streamminer.model.batch import Batch
from streamminer.model.execution import Execution
from streamminer.model.query import Query
from streamminer.simulator.simulation import Simulation

_SPARSE = ("retail", "fruithut", "t10", "eshop")
_HOSTILE = ("chess", "mushroom", "online_retail")
_SHARE_ITEMSETS = 3000
_FHMDS_STEP, _FHMDS_STEPS = 250, 4
_AFRESH = Execution(refresh=False)


@dataclass
class Slides:
    """A window of half the data, which wraps round so that any number of slides fits."""

    data: Batch
    step: int

    def __post_init__(self):
        self.size, self.start = len(self.data) // 2, 0
        self.window = window_of(self.rows(0, self.size))

    def rows(self, start, count):
        return self.data.take(np.arange(start, start + count) % len(self.data))

    def slide(self):
        """The seconds that the indexes take."""
        arriving = self.rows(self.start + self.size, self.step)
        leaving = np.arange(self.start, self.start + self.step)
        self.start += self.step
        return timed(self.window.add, arriving)[0] + timed(self.window.remove, leaving)[0]


def refresh(bench):
    """Refreshing against our own full search, index updates counted in"""
    for share, least in ((0.01, 4), (0.001, 15)):
        cases = product([*data_sets(bench, _SPARSE), "large shop"], ("top", "share"), [share])
        races = filter(None, (_against_full(bench, *case, bench.slides) for case in cases))
        yield from with_mean(races, least, f"geometric mean, slide {share:.1%}")


def fallback(bench):
    """Refreshing where it cannot pay: dense data and tumbling windows"""
    hostile, sparse = data_sets(bench, _HOSTILE), data_sets(bench, _SPARSE)
    cases = [*product(hostile, [0.01]), *product(dict.fromkeys(hostile + sparse), [1])]
    for (name, share), asked in product(cases, ("top", "share")):
        # Two tumbles see all the data, so more of them would only repeat it.
        slides = min(bench.slides, 10) if share == 1 else bench.slides
        if result := _against_full(bench, name, asked, share, slides):
            yield result


def afresh(bench):
    """Refreshing all itemsets at slides of 1%, against the C++ EFIM run on each window"""
    efim_program()
    names = filter(bench.wants, [*data_sets(bench, _SPARSE), "large shop"])
    yield from with_mean((_against_efim(bench, name) for name in names), least=10)


def fhmds(bench):
    """Top 100 on a small sliding window, against SPMF's FHMDS"""
    spmf_jar()
    name = data_sets(bench, ["fruithut"])[0]
    data = read_batch(bench, name)
    for windows in (1, 17):
        stream = data.slice(0, _FHMDS_STEP * (_FHMDS_STEPS + windows - 1))
        yield _against_fhmds(bench, f"{name}, {windows} x 1,000 baskets", stream)


def _against_fhmds(bench, case, data):
    source, output = bench.scratch / "stream.txt", bench.scratch / "windows.txt"
    write_spmf(data, source)
    query = Query(kind="all", top=100)
    # Ties may be cut differently, so only the utilities are compared.
    expected = [each.itemsets.utilities.tolist() for each in _slide_through(data, query)]
    (ours,) = bench.medians(lambda: timed(_slide_through, data, query)[0])
    try:
        theirs = run_spmf(bench, source, output, query.top, "FHMDS", _FHMDS_STEPS, _FHMDS_STEP)
    except subprocess.TimeoutExpired:
        return Result(case, ours, "s", f"FHMDS was stopped after {bench.timeout:g} s")
    parts = (re.findall(r"#UTIL: (\d+)", part) for part in output.read_text().split("@NEXT_BATCH"))
    found = [sorted(map(int, utilities), reverse=True) for utilities in parts]
    if (right := sum(map(list.__eq__, found, expected))) == len(expected):
        return faster(case, ours, theirs, "FHMDS")
    detail = f"no ratio: FHMDS took {theirs:g} s, and matched in {right} of {len(expected)} windows"
    return Result(case, ours, "s", detail)


def _slide_through(data, query):
    step, steps = _FHMDS_STEP, _FHMDS_STEPS
    window, snapshots = window_of(data.slice(0, step * (steps - 1))), []
    for end in range(step * steps, len(data) + 1, step):
        window.add(data.slice(end - step, end))
        snapshots.append(window.mine(query))
        window.remove(np.arange(end - step * steps, end - step * (steps - 1)))
    return snapshots


def _against_full(bench, name, asked, share, count):
    case = f"{name} {asked}, slide {share:.1%}"
    if not bench.wants(case):
        return None
    slides = _slides(bench, name, share)
    # A window of its own, so that neither search can gain from the other's work.
    twin = Slides(slides.data, slides.step)
    query = _query(twin.window, asked, "closed")
    sides = {"refresh": (slides, Execution()), "full": (twin, _AFRESH)}
    for side, execution in sides.values():
        side.window.mine(query, execution)
    seconds, found, refreshed = Counter(), {}, 0
    for number in range(count):
        # Whichever goes second finds the processor's caches warm, so they swap each time.
        for way in sorted(sides, reverse=number % 2):
            side, execution = sides[way]
            seconds[way] += side.slide()
            took, found[way] = timed(side.window.mine, query, execution)
            seconds[way] += took
        check(same_itemsets(*found.values()), f"{case}: slide {number} differs")
        refreshed += found["refresh"].effort.refreshed
    ours, full = seconds["refresh"], seconds["full"]
    result = faster(case, ours / count, full / count, "full", least=round(1 / 1.15, 2))
    return result._replace(detail=f"{result.detail}; {refreshed} of {count} refreshed")


def _against_efim(bench, name):
    slides = _slides(bench, name, 0.01)
    query, execution = _query(slides.window, "share", "all"), Execution(threads=bench.threads)
    slides.window.mine(query, execution)
    source, output = bench.scratch / "window.txt", bench.scratch / "found.txt"
    ours, theirs = [], []
    for number in range(bench.slides):
        moving = slides.slide()
        seconds, snapshot = timed(slides.window.mine, query, execution)
        with output.open("wb") as file:
            ours.append(moving + seconds + timed(write_snapshot, snapshot, "spmf", file)[0])
        if number % bench.peer_every == 0:
            checker = Checker(read_answer(output))
            rows = slides.rows(slides.start, slides.size)
            write_spmf(rows, source, rows.names)
            theirs.append(run_efim(bench, source, output, snapshot.min_units))
            checker.check(output, f"{name}: the C++ EFIM")
    return faster(name, np.mean(ours), np.mean(theirs), f"C++ ({len(theirs)} windows)")


@cache
def _load_kernels():
    slides = Slides(Simulation().baskets(20_000).to_batch(decimals=2), step=20)
    for kind, _ in product(("closed", "all"), range(4)):
        slides.slide()
        slides.window.mine(Query(kind=kind))


def _slides(bench, name, share):
    _load_kernels()
    if name == "large shop":
        count = bench.scaled(1_000_000)
        data = large_shop(bench, count).baskets(count).to_batch(decimals=2)
        # The C++ miner's names cannot hold spaces.
        data = replace(data, names=[str(number) for number in range(len(data.names))])
    else:
        data = read_batch(bench, name)
    return Slides(data, max(1, round(len(data) // 2 * share)))


def _query(window, asked, kind):
    """The top 1,000, or the share of the total that about 3,000 itemsets reach at first."""
    top = Query(kind=kind, top=1000)
    if asked == "top":
        return top
    least = window.mine(msgspec.structs.replace(top, top=_SHARE_ITEMSETS), _AFRESH).min_units
    return Query(kind=kind, min_utility=f"{100 * least / window.total_units:.3g}%")
