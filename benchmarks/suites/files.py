"""File in, results written, against the other miners."""

import statistics
import subprocess
from dataclasses import replace
from functools import partial

from benchmarks.bench import WrongAnswerError
from benchmarks.peers import efim_program, run_efim, run_spmf, spmf_jar
from benchmarks.results import Result, faster, with_mean
from benchmarks.workloads import Trial, Workload, timed_workloads

# SPMF's algorithms for each kind of query. HMinerClosed is left out: it writes no file to check.
_BY_KIND = {
    "all": ("EFIM", "D2HUP", "HMiner"),
    "closed": ("EFIM-Closed", "CHUI-Miner"),
    "top": ("THUI",),
}
# On the public data, those in contention: the others that were tried took a third longer or more.
# Nothing that was tried finished `eshop all`, so it has no short list.
_CONTENDERS = {
    "foodmart all": ("FHM", "ULB-Miner", "D2HUP"),
    "foodmart closed": ("EFIM-Closed", "CHUI-Miner"),
    "bms all": ("HMiner",),
    **{f"{data} all": ("EFIM",) for data in ("mushroom", "chess", "connect")},
    **{f"{data} all": ("D2HUP",) for data in ("retail", "t10", "fruithut")},
    **{
        f"{data} closed": ("EFIM-Closed",)
        for data in ("mushroom", "chess", "connect", "retail", "fruithut", "eshop")
    },
}
# Where SPMF's versions of the papers' algorithms finish in seconds.
_CHUI_MINER = ("foodmart closed", "mushroom closed", "fruithut closed")
_UP_GROWTH = {"foodmart": 2403, "fruithut": 13_000, "retail": 95_000, "t10": 100_000}
_JVM_START_SECONDS = 1


def efim(bench):
    """All itemsets, against the C++ EFIM on as many threads"""
    efim_program()
    workloads = [each for each in timed_workloads(bench) if each.name.endswith(" all")]
    yield from with_mean((_against_efim(bench, workload) for workload in workloads), least=2)


def spmf(bench):
    """Against SPMF's best algorithm for each workload"""
    spmf_jar()
    races = (
        _against_spmf(bench, workload, _contenders(workload), least=5)
        for workload in timed_workloads(bench)
    )
    yield from with_mean(filter(None, races), least=20)


def namesakes(bench):
    """CHUI-Miner and UP-Growth against SPMF's of the same name"""
    spmf_jar()
    closed = [each for each in timed_workloads(bench) if each.kind == "closed"]
    if bench.data is None:
        higher = [replace(each, kind="all", value=each.value * 20) for each in closed]
    else:
        closed = [each for each in closed if each.name in _CHUI_MINER]
        higher = [Workload(data, "all", "min-utility", at) for data, at in _UP_GROWTH.items()]
    races = [(each, "CHUI-Miner", "chui-miner", 50) for each in closed]
    races += [(each, "UPGrowth", "up-growth", 10) for each in higher if bench.wants(each.name)]
    for workload, theirs, ours, least in races:
        if result := _against_spmf(bench, workload, [theirs], least, "--algorithm", ours):
            yield result._replace(case=f"{ours}, {workload.data} at {workload.value:,}")


def alone(bench):
    """The timed workloads with no peer"""
    for workload in timed_workloads(bench):
        (seconds,) = bench.medians(Trial(bench, workload).ours)
        yield Result(workload.name, seconds, "s")


def _contenders(workload):
    return _CONTENDERS.get(workload.name) or _BY_KIND[workload.name.split()[-1]]


def _against_efim(bench, workload):
    trial = Trial(bench, workload)
    ours, theirs = bench.medians(trial.ours, partial(trial.peer, run_efim, "the C++ EFIM"))
    return faster(workload.name, ours, theirs, "C++", least=1)


def _against_spmf(bench, workload, algorithms, least, *options):
    trial, times, timed_out = Trial(bench, workload), {}, set()
    (ours,) = bench.medians(partial(trial.ours, *options))
    for algorithm in algorithms:
        run = partial(trial.peer, run_spmf, algorithm, algorithm)
        try:
            times[algorithm] = statistics.median(run() for _ in range(bench.spmf_repeats))
        except subprocess.TimeoutExpired:
            times[algorithm] = bench.timeout - _JVM_START_SECONDS
            timed_out.add(algorithm)
        except WrongAnswerError as error:
            print(f"  {workload.name}: not counted, as {error}")
    if not times:
        return None
    best = min(times, key=times.get)
    return faster(workload.name, ours, times[best], best, least=least, is_bound=best in timed_out)
