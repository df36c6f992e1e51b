"""Time streamminer and its peers in turn. A time counts only once its answer has been checked.

STREAMMINER_DATA names the folder of public data sets; without it the data is simulated.
STREAMMINER_BENCH_EFIM names the C++ EFIM program. Each suite's latest results are kept in
--output, and the chart there is drawn from all of them.
"""

import argparse
import json
import os
import platform
import sys
import tempfile
from pathlib import Path

from benchmarks.bench import Bench, MissingError, WrongAnswerError
from benchmarks.chart import chart
from benchmarks.results import Result
from benchmarks.suites import chain, files, ingest, intake, search, sliding, wide
from streamminer.model.threads import usable_cores

SUITES = {
    suite.__name__: suite
    for suite in (
        *(files.efim, files.spmf, files.namesakes, files.alone),
        *(search.months, search.threads, search.dask),
        *(intake.add, intake.memory, intake.csv, intake.startup, ingest.kafka),
        *(sliding.refresh, sliding.fallback, sliding.afresh, sliding.fhmds),
        *(chain.chain, wide.wide),
    )
}


def main(arguments=None):
    options = vars(_parser().parse_args(arguments))
    names, output = options.pop("suites") or list(SUITES), options.pop("output")
    data = os.environ.get("STREAMMINER_DATA")
    data = Path(data).resolve() if data else None
    if data and not (data / "expected.tsv").is_file():
        sys.exit(f"STREAMMINER_DATA is {data}, which has no expected.tsv")
    print(f"{platform.platform()}, {usable_cores()} cores, Python {platform.python_version()}")
    print("Public data sets" if data else "Simulated data: STREAMMINER_DATA is not set")
    output.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="streamminer-bench-") as scratch:
        bench = Bench(Path(scratch), data, **options)
        all_right = [_run(name, bench, output / f"{name}.json") for name in names]
    (output / "chart.svg").write_text(chart(dict(_kept(output))))
    return 0 if all(all_right) else 1


def _run(name, bench, path):
    print(f"\n{name}: {SUITES[name].__doc__}", flush=True)
    results = []
    try:
        for result in SUITES[name](bench):
            print(result.line(), flush=True)
            results.append(result)
    except MissingError as error:
        print(f"  skipped: {error}")
    except WrongAnswerError as error:
        print(f"  WRONG: {error}")
        path.unlink(missing_ok=True)
        return False
    if results:
        path.write_text(json.dumps([result._asdict() for result in results], indent=1))
    return True


def _kept(output):
    for name, suite in SUITES.items():
        if (path := output / f"{name}.json").exists():
            yield suite.__doc__, [Result(**fields) for fields in json.loads(path.read_text())]


def _suite(name):
    if name not in SUITES:
        raise argparse.ArgumentTypeError(f"choose from {', '.join(SUITES)}")
    return name


def _parser():
    parser = argparse.ArgumentParser(
        "python -m benchmarks",
        description=__doc__,
        epilog="suites:\n" + "\n".join(f"  {k:<11}{v.__doc__}" for k, v in SUITES.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("suites", nargs="*", type=_suite, metavar="SUITE", help="default: all")
    parser.add_argument(
        "--only", nargs="+", default=(), metavar="TEXT", help="cases whose name holds any of these"
    )
    for name, kind, default, about in (
        ("repeats", int, Bench.repeats, "runs to take a median of"),
        ("spmf-repeats", int, Bench.spmf_repeats, "the same, for SPMF"),
        ("timeout", float, Bench.timeout, "seconds after which a peer is stopped"),
        ("threads", int, usable_cores(), "for us and the C++ peer"),
        ("scale", float, Bench.scale, "multiplies the size of simulated data"),
        ("seed", int, Bench.seed, "of simulated data"),
        ("slides", int, Bench.slides, "of each window in the refresh suites"),
        ("peer-every", int, Bench.peer_every, "in `afresh`, run the peer on every Nth window"),
        ("output", Path, "benchmarks/results", "folder for the results and the chart"),
    ):
        parser.add_argument(f"--{name}", type=kind, default=default, help=f"{about} ({default})")
    return parser


if __name__ == "__main__":
    sys.exit(main())
