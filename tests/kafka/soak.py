"""Kill `streamminer run` at random while it works: `python -m tests.kafka.soak`.

The output must equal an uninterrupted run's, and each window must add up to what was sent.
"""

import argparse
import json
import random
import sys
import tempfile
import threading
import time
from pathlib import Path

from streamminer.service.folder import StateFolder
from tests.kafka.broker import Broker, missing_tools
from tests.kafka.runs import Process, catch_up, sales, worth
from tests.kafka.topics import Topics, eventually

SNAPSHOTS_A_LIFE = 10


def soak(topics, folder, *, kills, transactions, to_file=False, seed=0, say=lambda line: None):
    """Gives the number of kills that left work undone."""
    draw, source, output = random.Random(seed), topics.new(), topics.new()
    every = max(transactions // kills // SNAPSHOTS_A_LIFE, 1)
    windows = {"window": 4 * every, "every": every, "top": 10}
    to = folder / "out.jsonl" if to_file else output.address
    arguments = [source.address, "--to", to, "--state", folder / "state"]
    arguments += [text for name, value in windows.items() for text in (f"--{name}", value)]
    worths, in_mid_work = [], 0
    for life in range(kills):
        feed = sales(transactions * (life + 1) // kills - len(worths), draw.random(), step=0)
        worths += [worth([sale]) for sale in feed]
        live_and_die(source, feed, folder, arguments, draw)
        status = status_of(folder)
        in_mid_work += status.snapshots - status.unpublished < len(worths) // every
        say(f"kill {life + 1}: {len(worths):,} sent, {in_mid_work} kills with work undone")

    status = catch_up(source, str(to), state=folder / "state", **windows)
    assert (status.transactions, status.rejected) == (transactions, 0)
    catch_up(source, str(folder / "calm.jsonl"), state=folder / "calm", **windows)
    expected = lines_of(folder / "calm.jsonl")
    found = lines_of(to) if to_file else output.documents(len(expected))
    assert [each["sequence"] for each in found] == list(range(1, -(-transactions // every) + 1))
    for each in found:
        end = min(each["sequence"] * every, transactions)
        assert each["window"]["total_utility"] == sum(worths[max(end - 4 * every, 0) : end]), each
    assert found == expected
    return in_mid_work


def live_and_die(source, feed, folder, arguments, draw):
    """Half of the feed is waiting, and the rest arrives as it runs. The kill falls at random
    after its start, its first input or its first snapshot, so every phase meets some."""
    half, count = len(feed) // 2, draw.choice([None, "transactions", "snapshots", "snapshots"])
    source.send(feed[:half])
    before = count and (folder / "state").exists() and getattr(status_of(folder), count)
    with Process(folder / "run.log", *arguments) as process:
        process.wait_for("started")
        if count:
            eventually(lambda: getattr(status_of(folder), count) > before, 120)
        trickle = threading.Thread(target=source.send, args=[feed[half:]])
        trickle.start()
        time.sleep(draw.uniform(0, 0.4))
        assert process.poll() is None, process.log.read_text()
    trickle.join()


def status_of(folder):
    with StateFolder(folder / "state") as state:
        return state.status()


def lines_of(path):
    return list(map(json.loads, path.read_bytes().splitlines()))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--transactions", type=int, default=1_000_000)
    parser.add_argument("--to-file", action="store_true", help="publish to a file, not a topic")
    parser.add_argument("--seed", type=int, default=0)
    options = vars(parser.parse_args())
    if reason := missing_tools():
        sys.exit(reason)
    with Broker() as broker, tempfile.TemporaryDirectory() as folder:
        soak(Topics(broker), Path(folder), **options, say=lambda line: print(line, flush=True))
    print("nothing was lost or doubled")


if __name__ == "__main__":
    main()
