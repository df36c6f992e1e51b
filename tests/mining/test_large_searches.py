"""What small windows never reach: threads, wide tables, limits on huge answers, cancelling."""

import random
import sys
import threading
from itertools import islice
from math import comb
from traceback import extract_stack

import numpy as np
import pytest

from streamminer.mining.live import LiveWindow
from streamminer.model.errors import CancelledError, MoneyRangeError
from streamminer.model.execution import Execution
from streamminer.search import harvest, passes
from tests import oracle
from tests.mining.support import (
    batch_of,
    hard_rows,
    mine,
    plain,
    random_query,
    random_rows,
    window_of,
)

HUGE_BASKET = [{f"{item:02}": 10 for item in range(60)}]


@pytest.mark.parametrize("algorithm", ["chui-miner", "up-growth"])
def test_splitting_the_work_changes_nothing(algorithm, monkeypatch):
    monkeypatch.setattr(passes, "FIRST_STEP", 1)
    monkeypatch.setattr(passes, "LONGEST_STEP", 1)
    for seed in range(60):
        rng = random.Random(seed)
        rows = random_rows(rng, 30, 13)
        query = random_query(rng, rows)
        snapshot = mine(window_of(rows), Execution(threads=5), algorithm=algorithm, **query)
        assert plain(snapshot) == oracle.mine(rows, **query), (seed, query)


@pytest.mark.parametrize("kind", ["all", "closed", "maximal"])
def test_many_items_and_many_ties(kind):
    rng = random.Random(1)
    others = [f"i{item}" for item in range(300)]
    rows = [dict.fromkeys(["zz", *rng.sample(others, 5)], 1) | {"hub": 0} for _ in range(700)]
    rows += [{"zz": 1, item: 500} for item in rng.sample(others, 30)]
    expected = oracle.mine(rows, 6, kind=kind)
    assert len(expected) > 500
    assert plain(mine(window_of(rows), min_utility=6, kind=kind)) == expected


def test_long_rows_against_their_intersections():
    rng = random.Random(2)
    rows = [{f"{i}": rng.randint(1, 3) for i in rng.sample(range(400), 330)} for _ in range(8)]
    closed = set()
    for row in rows:
        closed |= {frozenset(row), *(other & frozenset(row) for other in closed)}
    expected = []
    for items in map(sorted, closed):
        holders = [row for row in rows if set(items) <= set(row)]
        units = tuple(sum(row[item] for row in holders) for item in items)
        expected.append((tuple(items), sum(units), len(holders), units))
    expected.sort(key=lambda itemset: (-itemset[1], len(itemset[0]), itemset[0]))
    assert plain(mine(window_of(rows), min_utility=1)) == expected


def test_a_large_answer_is_in_order():
    rows = [{f"{item:02}": 1 + item % 3 for item in range(17)}]
    found = [
        (-i.utility, len(i.items), i.items)
        for i in mine(window_of(rows), min_utility=1, kind="all")
    ]
    assert len(set(found)) == 2**17 - 1
    assert found == sorted(found)


def test_too_many_results_raise_the_threshold():
    snapshot = mine(window_of(HUGE_BASKET), min_utility=100, kind="all", max_results=2000)
    assert (snapshot.complete, snapshot.min_utility, len(snapshot)) == (False, 580, 1831)


def test_too_many_items_in_all_raise_the_threshold(monkeypatch):
    monkeypatch.setattr(harvest, "MAX_LETTERS", 50_000)
    snapshot = mine(window_of(HUGE_BASKET), min_utility=100, kind="all")
    assert (snapshot.complete, snapshot.min_utility, len(snapshot)) == (False, 590, 61)


def test_up_growth_gives_up_on_too_many_candidates():
    snapshot = mine(
        window_of(HUGE_BASKET), min_utility=100, algorithm="up-growth", max_results=2000
    )
    assert not snapshot.complete
    assert [(len(itemset.items), itemset.utility) for itemset in snapshot] == [(60, 600)]


def test_a_time_limit_gives_the_answer_at_a_higher_threshold():
    window = window_of(hard_rows(60))
    snapshot = mine(window, min_utility=100, time_limit=1.5)
    assert not snapshot.complete
    assert snapshot.min_utility > 100
    assert plain(snapshot) == plain(mine(window, min_utility=snapshot.min_utility))


def test_items_worth_nothing_do_not_drown_the_top():
    rows = [{"a": 9} | {f"free{item:02}": 0 for item in range(60)}]
    snapshot = mine(window_of(rows), top=3, kind="all")
    assert snapshot.complete
    assert [itemset.items for itemset in snapshot] == [("a",), ("a", "free00"), ("a", "free01")]


def test_a_length_limit_prunes_a_huge_basket():
    rows = [{f"{item:04}": 1 + item for item in range(2000)}]
    snapshot = mine(window_of(rows), top=1, kind="all", max_length=5)
    assert snapshot[0].items == ("1995", "1996", "1997", "1998", "1999")


def test_expanding_is_lazy_and_limited():
    closed = mine(window_of(HUGE_BASKET), min_utility=100)
    assert [itemset.utility for itemset in islice(closed.expand(), 3)] == [600, 590, 590]
    limited = closed.expand(max_results=40_000)
    assert (limited.complete, limited.min_utility) == (False, 570)
    assert len(limited) == sum(comb(60, dropped) for dropped in range(4))


def test_cancelling_stops_the_search_and_its_threads():
    cancel, shares = threading.Event(), []

    def progress(_activity, share):
        shares.append(share)
        if len(shares) > 3:
            cancel.set()

    with pytest.raises(CancelledError):
        mine(window_of(hard_rows(60)), Execution(cancel=cancel, progress=progress), min_utility=100)
    for frame in sys._current_frames().values():
        assert not any("streamminer/search" in call.filename for call in extract_stack(frame))
    assert 0 <= shares[0] <= shares[-1] < 1


def test_an_empty_answer_knows_the_best_utility():
    assert mine(window_of(HUGE_BASKET), min_utility=10**30).best_units == 600


def test_an_overflowing_batch_is_refused_whole():
    window = window_of([{"a": 2**61}])
    with pytest.raises(MoneyRangeError, match="--decimals"):
        window.add(batch_of([{"b": 1}, {"a": -(2**61)}]))
    assert plain(mine(window)) == [(("a",), 2**61, 1, (2**61,))]


def test_an_expired_burst_is_dropped():
    window = window_of([{"a": 1}] * 5000)
    window.remove(np.arange(4990))
    window.add(batch_of([{"a": 1}]))
    assert window.index.stored_rows == 11


def test_sliding_reranks_only_now_and_then_and_forgets_old_names():
    window = LiveWindow(0)
    for slide in range(400):
        first = window.add(batch_of([{f"{slide}-{row}": 1, "bag": 1} for row in range(10)]))
        window.remove(np.arange(first - 1000, first - 990))
        rankings = window.index.rankings
        assert len(mine(window, top=1, algorithm="up-growth")) == 1
        assert window.index.rankings == rankings
    assert window.index.rankings < 20
    assert len(window.index.names) < 1700
