"""Streams built to defeat refreshing, and the choice between it and a full search."""

import random
import threading

import numpy as np
import pytest

from streamminer.mining.refresh import standing, watch
from streamminer.model.errors import CancelledError
from streamminer.model.execution import Execution
from tests import oracle
from tests.mining.support import (
    always_refresh,
    batch_of,
    mine,
    plain,
    random_query,
    random_rows,
    window_of,
)

FILLER = [{"y": 1, "z": 1}, {"y": 1}, {"z": 1}] * 60


class Stream:
    """A window beside its plain rows. Every answer is compared with the oracle."""

    def __init__(self, rows, **query):
        self.window, self.rows, self.query = window_of(rows), dict(enumerate(rows)), query
        self.check()

    def add(self, *rows):
        self.rows |= dict(enumerate(rows, self.window.add(batch_of(rows))))

    def remove(self, *numbers):
        self.window.remove(np.array(numbers))
        for number in numbers:
            del self.rows[number]

    def check(self):
        snapshot = mine(self.window, **self.query)
        assert plain(snapshot) == oracle.mine(list(self.rows.values()), **self.query)
        return snapshot

    def refreshed(self):
        snapshot = self.check()
        assert snapshot.effort.refreshed
        assert snapshot.id == mine(self.window, Execution(refresh=False), **self.query).id
        return ["".join(itemset.items) for itemset in snapshot]


@pytest.fixture(autouse=True)
def _eager():
    with always_refresh():
        yield


@pytest.mark.parametrize("kind", ["all", "closed"])
def test_an_itemset_creeps_up_to_the_threshold(kind):
    stream = Stream([{"a": 5, "b": 4}] * 50 + FILLER, min_utility=1000, kind=kind)
    for rows in range(51, 115):
        stream.add({"a": 5, "b": 4})
        assert ("ab" in stream.refreshed()) == (9 * rows >= 1000)


def test_a_burst_of_new_items():
    stream = Stream(FILLER, min_utility=100)
    stream.refreshed()
    stream.add(*[{"p": 10, "q": 7, "y": 1}] * 6)
    assert "pqy" in stream.refreshed()


@pytest.mark.parametrize("query", [{"min_utility": "20%"}, {"top": 3}])
def test_a_falling_threshold(query):
    rich = [{item: 100} for item in "abc" for _ in range(10)]
    stream = Stream(rich + [{"d": 35, "e": 30}] * 10 + [{"f": 50}] * 11 + FILLER, **query)
    assert "de" not in stream.refreshed()
    for number in range(15):
        stream.remove(number)
        found = stream.refreshed()
    assert "de" in found


def test_an_itemset_becomes_closed_and_stops_being_so():
    stream = Stream([{"a": 50, "b": 1}] * 2 + FILLER, min_utility=100)
    assert "a" not in stream.refreshed()
    stream.add({"a": 1})
    assert "a" in stream.refreshed()
    stream.remove(max(stream.rows))
    assert "a" not in stream.refreshed()


def test_an_expiring_loss_uncovers_an_itemset():
    stream = Stream([{"a": -900, "b": 1}] + [{"a": 90, "b": 10}] * 10 + FILLER, min_utility=900)
    assert stream.refreshed() == []
    stream.remove(0)
    assert stream.refreshed() == ["ab"]


def test_an_itemset_reaches_the_least_support_without_gaining():
    stream = Stream([{"a": 500}, *FILLER], min_utility=400, min_support=2)
    assert stream.refreshed() == []
    stream.add({"a": 0})
    assert stream.refreshed() == ["a"]


def test_random_streams():
    refreshed = 0
    for seed in range(60):
        rng = random.Random(seed)
        rows = random_rows(rng, 90, alphabet=rng.randint(4, 7))
        query = random_query(rng, rows[:60])
        for unsupported in ("with_items", "without_items", "min_bond"):
            query.pop(unsupported, None)
        stream = Stream(rows[:60], **query | {"kind": rng.choice(["all", "closed"])})
        for row in rows[60:]:
            stream.add(row)
            stream.remove(min(stream.rows) if seed % 2 else rng.choice(list(stream.rows)))
            refreshed += stream.check().effort.refreshed
    assert refreshed > 1000


@pytest.mark.parametrize(
    "query",
    [
        {"kind": "maximal"},
        {"algorithm": "up-growth"},
        {"min_bond": 0.5},
        {"with_items": ["y"]},
        {"without_items": ["y"]},
        {"max_results": 1},
    ],
)
def test_other_queries_take_the_full_search(query):
    window = window_of(FILLER)
    assert not any(mine(window, min_utility=50, **query).effort.refreshed for _ in range(3))


def test_the_switch_turns_it_off():
    window = window_of(FILLER)
    assert not any(mine(window, Execution(refresh=False), top=2).effort.refreshed for _ in range(3))


def test_a_large_change_takes_the_full_search(monkeypatch):
    monkeypatch.setattr(standing, "MOST_CHANGE", 0.1)
    stream = Stream(FILLER, min_utility=50)
    stream.refreshed()
    stream.remove(*range(30))
    assert not stream.check().effort.refreshed
    stream.refreshed()


def test_a_basket_with_too_many_subsets_takes_the_full_search(monkeypatch):
    monkeypatch.setattr(watch, "_MOST_WATCHED", 100)
    stream = Stream(FILLER, min_utility=50)
    stream.refreshed()
    stream.add(dict.fromkeys("abcdefghijkl", 20))
    assert not stream.check().effort.refreshed


def test_a_failed_attempt_is_not_repeated_until_it_is_paid_off(monkeypatch):
    monkeypatch.setattr(standing, "MOST_CREDIT", standing.STAKE)
    stream = Stream(FILLER, min_utility=50)
    monkeypatch.setattr(standing, "WAGE", 0.0)
    monkeypatch.setattr(watch, "_MOST_WATCHED", 1)
    attempts = []
    monkeypatch.setattr(standing, "Watch", lambda *of: attempts.append(1) or watch.Watch(*of))
    assert not any(stream.check().effort.refreshed for _ in range(5))
    assert len(attempts) == 1


def test_a_cancelled_refresh_leaves_the_next_answer_right():
    stream = Stream(FILLER, min_utility=100)
    stream.refreshed()
    stream.add({"p": 200})
    cancel = threading.Event()
    cancel.set()
    with pytest.raises(CancelledError):
        mine(stream.window, Execution(cancel=cancel), min_utility=100)
    assert "p" in stream.refreshed()
