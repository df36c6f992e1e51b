"""Getting transactions in: frames, files, memory and starting up."""

import gc
import os
import subprocess
import sys
import tempfile
import tracemalloc
from functools import partial

import numpy as np
import polars as pl

from benchmarks.bench import check, timed
from benchmarks.results import Result, number
from benchmarks.workloads import large_shop, window_of
from streamminer import Miner
from streamminer.formats.reading.reader import Reader
from streamminer.model.input_options import InputOptions
from streamminer.simulator.simulation import Simulation

_BATCH = 10_000


def add(bench):
    """`Miner.add` of data frames, with the window full and expiring"""
    sizes = [bench.scaled(100_000), bench.scaled(1_000_000)]
    small, large = (_seconds_a_basket(bench, size) for size in sizes)
    for size, seconds in zip(sizes, (small, large), strict=True):
        yield Result(f"window of {size:,}", 1 / seconds, "baskets/s", least=300_000)
    yield Result("the larger window's cost", large / small, "x the smaller's", most=1.5)


def memory(bench):
    """Memory for both indexes, after the window has turned over once"""
    window_of(Simulation().baskets(100).to_batch()).remove(np.arange(50))
    for size in (bench.scaled(100_000), bench.scaled(1_000_000)):
        simulation, step = large_shop(bench, 2 * size), max(1, size // 20)
        lines = len(simulation.baskets(size, size).items)
        tracemalloc.start()
        window = window_of(simulation.baskets(size).to_batch())
        for start in range(0, size, step):
            window.add(simulation.baskets(step, size + start).to_batch())
            window.remove(np.arange(start, start + step))
        gc.collect()
        held, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        detail = f"{held / 1e6:,.0f} MB; {peak / 1e6:,.0f} MB at the peak"
        yield Result(f"window of {size:,}", held / lines, "bytes/line", detail, most=100)


def csv(bench):
    """Reading a CSV of line items into a batch, against `polars.read_csv` alone"""
    count, path = bench.scaled(300_000), bench.scratch / "lines.csv"
    baskets = large_shop(bench, count).baskets(count)
    baskets.to_frame().write_csv(path, datetime_format="%F %T")
    expected = (count, baskets.to_batch().utilities.sum())

    def read():
        seconds, decoded = timed(Reader(InputOptions.of(id_scope="all")).read, path)
        found = (len(decoded.batch), decoded.batch.utilities.sum())
        check(found == expected, f"read {found}, not {expected}")
        return seconds

    read()
    ours, bare = bench.medians(read, lambda: timed(pl.read_csv, path)[0])
    detail = f"{number(ours)} s; polars {number(bare)} s"
    yield Result(f"{len(baskets.items):,} lines", ours / bare, "x polars' time", detail, most=4)


def startup(bench):
    """Whole processes"""
    path = bench.scratch / "tiny.csv"
    Simulation().baskets(20).to_frame().write_csv(path)
    mine = partial(_process, "mine", path, shows="whole milk")
    mine()
    for case, run, most in (
        ("--help", partial(_process, "--help", shows="usage"), 0.25),
        ("a tiny mine", mine, 1),
    ):
        if bench.wants(case):
            yield Result(case, *bench.medians(run), "s", most=most)
    if bench.wants("the first run ever"):
        with tempfile.TemporaryDirectory(dir=bench.scratch) as cache:
            seconds = mine(says="compiling", STREAMMINER_CACHE_DIR=cache)
        yield Result("the first run ever", seconds, "s", most=25)


def _process(*arguments, shows, says="", **environment):
    seconds, done = timed(
        subprocess.run,
        [sys.executable, "-m", "streamminer", *arguments],
        capture_output=True,
        text=True,
        env=os.environ | environment,
    )
    is_right = not done.returncode and shows in done.stdout and says in done.stderr.lower()
    check(is_right, f"streamminer {arguments[0]} lacks {shows!r} or {says!r}: {done.stderr}")
    return seconds


def _seconds_a_basket(bench, size):
    """The mean over a whole turn of the window, so that occasional upkeep is counted in."""
    step = min(_BATCH, size)
    count = max(size, bench.scaled(500_000)) // step * step
    simulation, miner = large_shop(bench, size + count), Miner(window=size, id_scope="all")
    miner.add(simulation.baskets(size + step).to_frame())
    starts = range(size + step, size + step + count, step)
    seconds = sum(timed(miner.add, simulation.baskets(step, at).to_frame())[0] for at in starts)
    expected = simulation.baskets(size, step + count).to_batch().utilities.sum()
    check(miner.mine(top=1).window.total_units == expected, "the window's total is wrong")
    return seconds / count
