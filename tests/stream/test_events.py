"""Baskets of events under triggers."""

import random

import pytest

from streamminer.formats.reading.reader import Reader
from streamminer.miner.once import admit
from streamminer.model.input_options import InputOptions
from streamminer.model.query import Query
from streamminer.model.times import SECOND
from streamminer.service.options import StreamOptions
from streamminer.service.setup import plan_of
from streamminer.windows.intake import Intake
from streamminer.windows.stream import Stream
from tests import oracle
from tests.stream.reference import Row, baskets_of
from tests.stream.support import EVERYTHING, START, itemsets, sale

READING = InputOptions(events=True, gap="8s", max_events=5)
SEEDS = range(9)


def clicks(rng, disorder):
    now, events = 0, []
    for _ in range(60):
        now += rng.choice([0, 1, 1, 3, 9, 30])
        lines = {rng.choice("abcd"): rng.randint(1, 5)}
        events.append(Row(rng.choice("123"), None, now - rng.choice(disorder), lines))
    return events


def triggers(messages, size, **options):
    """Each trigger with its itemsets, for input that comes `size` messages at a time."""
    plan = plan_of(StreamOptions(grace="3s", **options), READING)
    intake, stream, reader = Intake(READING, grace=plan.grace), Stream(plan), Reader(READING)
    fired = []
    for start in range(0, len(messages) + size, size):
        signal = "end" if start >= len(messages) else None
        for record in admit(
            intake, reader.read(messages[start : start + size]), signal=signal
        ).records:
            for trigger in stream.apply(record):
                live = None if trigger.revised else stream.ledger.window(*trigger[:3]).live
                found = live is not None and itemsets(live.mine(Query.of(**EVERYTHING)))
                fired.append((trigger, stream.state.serial, found))
    return fired


@pytest.mark.parametrize("seed", SEEDS)
def test_windows_wait_for_their_baskets(seed):
    events, windows = clicks(random.Random(seed), [0]), {}
    closed, still_open = baskets_of(events, gap=8, cap=5)
    for basket in closed + still_open:
        windows.setdefault((basket.time // 20 + 1) * 20, []).append(basket.lines)
    fired = triggers([sale(e.lines, e.time, e.id) for e in events], 7, window="20s")
    assert {t.end // SECOND - START: found for t, _, found in fired if found != []} == {
        end: oracle.mine(rows, **EVERYTHING) for end, rows in windows.items()
    }


@pytest.mark.parametrize("seed", SEEDS)
def test_batching_changes_nothing_under_disorder_and_voids(seed):
    rng = random.Random(seed)
    options = [{"window": "20s"}, {"window": "30s", "every": "10s"}, {"window": 4, "every": 3}]
    messages = [sale(e.lines, e.time, e.id) for e in clicks(rng, [0, 0, 0, 2, 7, 15, 90])]
    for _ in range(6):
        messages.insert(rng.randrange(len(messages)), {"void": rng.choice("123")})
    whole = triggers(messages, len(messages), **options[seed % 3])
    assert whole
    assert triggers(messages, 1, **options[seed % 3]) == whole
