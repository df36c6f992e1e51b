"""Each feature through each interface, on simulated shops of three sizes.

Every answer must equal the first interface's. Each figure after the smallest size also says how
its time grew against the data: above 1, it grows faster than the job.
"""

import json
import shutil
from functools import partial

import msgspec
import pandas as pd

from benchmarks.bench import check, command, timed
from benchmarks.interfaces import command_line, essence, python, service
from benchmarks.results import Result
from benchmarks.workloads import large_shop, threshold_for, write_spmf
from streamminer import Miner, mine

_SIZES = {"small": 10_000, "medium": 100_000, "large": 1_000_000}
_BASKET = ["red wine", "brie"]
# A workbook holds about a million rows.
_XLSX_LINES = 200_000


def wide(bench):
    """Each feature through each interface, small to large"""
    earlier = {}
    for size, count in _SIZES.items():
        count = bench.scaled(count)
        for feature, measure in _features(bench, size, count):
            (seconds,) = bench.medians(measure)
            detail = ""
            if feature in earlier:
                before_count, before = earlier[feature]
                detail = f"growth {seconds / before / (count / before_count):.2f}"
            earlier[feature] = count, seconds
            yield Result(f"{size} {feature}", seconds, "s", detail)


def _features(bench, size, count):
    """Each group is set up only if it is wanted: name a size, a group, or both ("large http")."""
    groups = {
        "python": _python,
        "cli": _command_line,
        "input": _inputs,
        "output": _outputs,
        "stream": _streams,
        "http+kafka": _service,
    }
    wanted = [name for name in groups if bench.wants(f"{size} {name}")]
    shop = Shop(bench, count) if wanted else None
    for name in wanted:
        yield from groups[name](shop)


def _questions(threshold):
    least = {"min_utility": threshold}
    return {
        "default": ("query", {}),
        "closed": ("query", least),
        "all": ("query", {**least, "kind": "all"}),
        "maximal": ("query", {**least, "kind": "maximal"}),
        "up-growth": ("query", {"min_utility": threshold * 20, "algorithm": "up-growth"}),
        "top 10,000": ("query", {"top": 10_000}),
        "min-length": ("query", {"min_length": 4}),
        "max-length": ("query", {"max_length": 2}),
        "min-support": ("query", {"min_support": 50}),
        "min-bond": ("query", {"top": 20, "min_length": 2, "min_bond": 0.2}),
        "with": ("query", {"with_items": ["brie"]}),
        "without": ("query", {"without_items": ["whole milk", "red wine"]}),
        "measures": ("query", {"top": 1000, "measures": True}),
        "explain": ("explain", {"items": _BASKET}),
        "suggest": ("suggest", {"items": _BASKET}),
    }


class Shop:
    def __init__(self, bench, count):
        self.bench, self.count, self.answers = bench, count, {}
        self.simulation = large_shop(bench, count, items=max(2000, count // 20), stores=100)
        self.baskets = self.simulation.baskets(count)
        self.threshold = threshold_for(self.baskets.to_batch(decimals=2), 0.0002) // 100
        self.frame = self.baskets.to_frame()
        self.path = bench.scratch / "shop.parquet"
        self.frame.write_parquet(self.path)
        self.output = bench.scratch / "answer.json"

    def agree(self, feature, answer):
        first = self.answers.setdefault(feature, essence(answer))
        check(essence(answer) == first, f"{feature} differs between interfaces")

    def questions(self, interface, ask, verbs=("query", "explain", "suggest")):
        def measure(feature, verb, options):
            seconds, answer = ask(verb, options)
            self.agree(feature, answer)
            return seconds

        for feature, (verb, options) in _questions(self.threshold).items():
            if verb in verbs:
                yield f"{interface} {feature}", partial(measure, feature, verb, options)

    def mine_file(self, path, *options):
        seconds = command("mine", path, *options, "--format", "json", "-o", self.output)
        self.agree("default", self.output.read_text().splitlines()[0])
        return seconds


def _python(shop):
    miner = Miner(refresh=False)
    miner.add(shop.frame)
    yield from shop.questions("python", partial(python, miner))
    closed = miner.mine(min_utility=shop.threshold)
    everything = len(miner.mine(min_utility=shop.threshold, kind="all"))

    def expand():
        seconds, found = timed(lambda: closed.expand().snapshot)
        check(len(found) == everything, "expand differs from --kind all")
        return seconds

    yield "python expand", expand
    for name in ("to_polars", "to_pandas"):
        yield f"python {name}", lambda name=name: timed(getattr(closed, name))[0]


def _command_line(shop):
    yield from shop.questions("cli", partial(command_line, shop.path, shop.output))
    closed = shop.bench.scratch / "closed.json"
    command_line(shop.path, closed, "query", {"min_utility": shop.threshold})

    def expand():
        seconds = command("expand", closed, "--format", "json", "-o", shop.output)
        shop.agree("all", shop.output.read_bytes())
        return seconds

    yield "cli expand", expand
    yield "cli keys", partial(shop.mine_file, shop.path, "--key-by", "store")


def _inputs(shop):
    def from_python(source):
        seconds, snapshot = timed(mine, source)
        shop.agree("default", snapshot)
        return seconds

    folder, frame = shop.bench.scratch, shop.frame
    yield "input polars", partial(from_python, frame)
    columns = {name: frame[name].to_numpy() for name in frame.columns}
    yield "input pandas", partial(from_python, pd.DataFrame(columns))
    yield "input parquet", partial(shop.mine_file, shop.path)
    writers = {
        "csv": frame.write_csv,
        "csv.gz": partial(frame.write_csv, compression="gzip"),
        "jsonl": partial(_write_transactions, shop),
    } | ({"xlsx": frame.write_excel} if len(frame) <= _XLSX_LINES else {})
    for suffix, write in writers.items():
        write(path := folder / f"shop.{suffix}")
        yield f"input {suffix}", partial(shop.mine_file, path)
        path.unlink()
    frame.write_ndjson(path := folder / "events.jsonl")
    yield "input events", partial(shop.mine_file, path, "--events", "--transaction", "receipt")
    path.unlink()
    batch = shop.baskets.to_batch(decimals=2)
    write_spmf(batch, path := folder / "shop.txt")

    def numbered():
        seconds = command("mine", path, "--format", "json", "-o", shop.output)
        total = json.loads(shop.output.read_bytes())["window"]["total_utility"]
        check(total == batch.utilities.sum(), "the SPMF file's total is wrong")
        return seconds

    yield "input spmf", numbered


def _outputs(shop):
    for form in ("table", "json", "msgpack", "csv", "spmf", "html"):
        output = ["--format", form, "-o", shop.bench.scratch / f"answer.{form}"]
        yield f"output {form}", partial(command, "mine", shop.path, "--top", 100_000, *output)


def _streams(shop):
    state, sink = shop.bench.scratch / "state", shop.bench.scratch / "snapshots.jsonl"

    def run(*options):
        shutil.rmtree(state, ignore_errors=True)
        sink.unlink(missing_ok=True)
        seconds = command("run", shop.path, "--state", state, "--to", sink, *options)
        whole = [line for line in sink.read_bytes().splitlines() if not json.loads(line)["key"]]
        shop.agree("default", whole[-1])
        return seconds

    def restart():
        seconds = command("query", "--state", state, "--format", "json", "-o", shop.output)
        shop.agree("default", shop.output.read_bytes())
        return seconds

    def reopen():
        seconds, miner = timed(Miner, state=state)
        with miner:
            check(len(miner) == shop.count, "the restarted window is not whole")
        return seconds

    yield "stream keys", partial(run, "--key-by", "store")
    yield "stream 10 triggers", partial(run, "--every", shop.count // 10)
    yield "stream query --state", restart
    yield "stream restart", reopen


def _service(shop):
    with service(shop.bench.scratch, shop.simulation, shop.count) as running:
        yield "kafka ingest, 100 a message", lambda: running.ingest_seconds
        yield from shop.questions("http", running.over_http)
        yield from shop.questions("kafka", running.over_kafka, verbs=["query"])


def _write_transactions(shop, path):
    with path.open("wb") as file:
        for baskets in shop.simulation.stream(shop.count):
            file.write(msgspec.json.Encoder().encode_lines(baskets.to_transactions()))
