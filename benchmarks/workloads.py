"""The data and queries to time: the public data sets if they are there, else simulated ones."""

import csv
import gzip
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from benchmarks.answers import Answer, Checker, read_answer
from benchmarks.bench import command
from streamminer.formats.reading.reader import Reader
from streamminer.mining.live import LiveWindow
from streamminer.model.input_options import InputOptions
from streamminer.simulator.clickstream import clickstream
from streamminer.simulator.shop import shop
from streamminer.simulator.simulation import Simulation

# Each simulated data set's scenario and baskets.
_SIMULATED = {
    "shop": (lambda: shop(items=5000, mean_lines=10), 100_000),
    "clicks": (lambda: replace(clickstream(), mean_lines=12), 20_000),
}


@dataclass(frozen=True)
class Workload:
    data: str
    kind: str
    option: str
    value: int
    expected: Answer | None = None

    @property
    def name(self):
        return f"{self.data} {'top' if self.option == 'top' else self.kind}"


class Trial:
    """One workload's file, and the check that each miner's output must pass."""

    def __init__(self, bench, workload):
        self.bench, self.workload = bench, workload
        self.source, self.output = spmf_file(bench, workload.data), bench.scratch / "found.txt"
        # This first run also warms the process. Where no answer is on record, peers must match it.
        self._mine()
        self.checker = Checker(workload.expected or read_answer(self.output))
        self.checker.check(self.output, f"{workload.name}: streamminer")

    def ours(self, *options):
        seconds = self._mine(*options)
        self.checker.check(self.output, f"{self.workload.name}: streamminer")
        return seconds

    def peer(self, run, name, *more):
        self.output.unlink(missing_ok=True)
        seconds = run(self.bench, self.source, self.output, self.workload.value, *more)
        self.checker.check(self.output, name)
        return seconds

    def _mine(self, *options):
        # As for the peers: freeing the last answer's file is no part of the job.
        self.output.unlink(missing_ok=True)
        query = ["--kind", self.workload.kind, f"--{self.workload.option}", self.workload.value]
        output = ["--format", "spmf", "-o", self.output]
        threads = ["--threads", self.bench.threads]
        return command("mine", self.source, *query, *output, *threads, *options)


def timed_workloads(bench):
    workloads = _simulated(bench) if bench.data is None else _recorded(bench.data)
    return [workload for workload in workloads if bench.wants(workload.name)]


def data_sets(bench, public):
    """The names of these public data sets, or of what stands in for them."""
    return list(_SIMULATED) if bench.data is None else list(public)


def spmf_file(bench, name):
    """Uncompressed, as the peers need it."""
    path = bench.scratch / f"{name}.txt"
    if path.exists():
        return path
    if name in _SIMULATED:
        write_spmf(_simulated_batch(bench, name), path)
    else:
        path.write_bytes(gzip.decompress((bench.data / f"{name}.txt.gz").read_bytes()))
    return path


def read_batch(bench, name):
    if name == "online_retail":
        options = InputOptions.of(transaction="InvoiceNo", item="StockCode")
        return Reader(options).read(bench.data / f"{name}.csv.gz").batch
    return Reader(InputOptions(decimals=0)).read(spmf_file(bench, name)).batch


def window_of(batch):
    """Both indexes, as the service keeps them. Thresholds are in the batch's own units."""
    window = LiveWindow(decimals=0)
    window.add(batch)
    return window


def write_spmf(batch, path, names=None):
    """Utilities are written as whole units. Without `names`, items are numbered from 1."""
    items = batch.items + 1 if names is None else pl.Series(names).gather(batch.items)
    rows = np.repeat(np.arange(len(batch)), np.diff(batch.offsets))
    lines = pl.DataFrame({"row": rows, "item": items, "utility": batch.utilities})
    item, utility = (pl.col(name).cast(pl.String).str.join(" ") for name in ("item", "utility"))
    table = lines.group_by("row", maintain_order=True).agg(
        item, pl.col("utility").sum().alias("total"), utility
    )
    table.drop("row").write_csv(path, include_header=False, separator=":")


def large_shop(bench, count, items=50_000, **options):
    """Baskets of about 10 items, with a promotion from midway."""
    scenario = shop(items=items, mean_lines=9.5, **options)
    return Simulation(scenario, bench.seed, promotion_at=count // 2, rate=10)


def threshold_for(batch, share):
    """That share of the total, but no less than one basket, which has too many subsets."""
    worths = np.add.reduceat(batch.utilities, batch.offsets[:-1])
    return int(max(worths.sum() * share, worths.max()))


def _recorded(data):
    with open(data / "expected.tsv", newline="") as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["timed"] == "yes"]
    for row in rows:
        name, expected = row["file"].partition(".")[0], Answer(int(row["itemsets"]), row["digest"])
        yield Workload(name, row["kind"], row["option"], int(row["value"]), expected)


def _simulated(bench):
    for name in _SIMULATED:
        threshold = threshold_for(_simulated_batch(bench, name), 0.001)
        yield Workload(name, "all", "min-utility", threshold)
        yield Workload(name, "closed", "min-utility", threshold)
        yield Workload(name, "all", "top", 100)


def _simulated_batch(bench, name):
    scenario, count = _SIMULATED[name]
    return Simulation(scenario(), bench.seed).baskets(bench.scaled(count)).to_batch(decimals=2)
