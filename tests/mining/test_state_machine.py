"""Adds, expires, re-ranks, restarts and queries, comparing with the oracle at every step."""

from collections import Counter
from unittest import mock

import numpy as np
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from streamminer.mining.live import LiveWindow
from streamminer.mining.refresh import standing, watch
from tests import oracle
from tests.mining.support import always_refresh, batch_of, mine, plain, random_query

ITEMS = st.sampled_from("abcdef")
ROWS = st.lists(
    st.dictionaries(ITEMS, st.integers(0, 9) | st.integers(-6, 40), min_size=1),
    min_size=1,
    max_size=8,
)
STANDING = [
    {"min_utility": 45},
    {"min_utility": 70, "kind": "all", "min_support": 2, "max_length": 3},
    {"min_utility": "15%", "min_length": 2},
    {"top": 4},
    {"top": 6, "kind": "all"},
    {"min_utility": 60, "max_results": 3},
    {"min_utility": 120, "max_results": 4},
    {"min_utility": 20, "max_results": 10},
]
paths = Counter()


class LiveMachine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.window, self.rows = LiveWindow(decimals=0), {}

    @initialize(rows=ROWS)
    def start(self, rows):
        self.add(rows)

    @rule(rows=ROWS)
    def add(self, rows):
        self.rows |= dict(enumerate(rows, self.window.add(batch_of(rows))))

    @rule(count=st.integers(1, 4))
    def expire(self, count):
        self.remove(list(self.rows)[:count])

    @rule(numbers=st.lists(st.integers(0, 40), max_size=4))
    def remove(self, numbers):
        self.window.remove(np.array(numbers, np.int64))
        self.rows = {number: row for number, row in self.rows.items() if number not in numbers}

    @rule()
    def rerank(self):
        self.window.index.rerank()
        paths["re-ranked"] += 1

    @rule(keep_tree=st.booleans())
    def restart(self, keep_tree):
        kept, self.rows = self.window.holding(()), dict(enumerate(self.rows.values()))
        self.window = LiveWindow(0, keep_tree)
        self.window.add(kept)

    @rule(rng=st.randoms(use_true_random=False))
    def ask(self, rng):
        if self.rows:
            self.compare(random_query(rng, list(self.rows.values())))

    @rule(rows=ROWS, most_watched=st.integers(1, 30))
    def add_with_little_room(self, rows, most_watched):
        self.add(rows[:1])
        with mock.patch.object(watch, "_MOST_WATCHED", most_watched):
            self.standing_queries_are_right()

    @invariant()
    def standing_queries_are_right(self):
        total = sum(sum(row.values()) for row in self.rows.values())
        assert (len(self.window), self.window.total_units) == (len(self.rows), total)
        for query in STANDING:
            if total > 0 or query.get("min_utility") != "15%":
                self.compare(query)

    def compare(self, query):
        asked = {name: value for name, value in query.items() if name != "max_results"}
        for algorithm in ("chui-miner", "up-growth"):
            snapshot = mine(self.window, algorithm=algorithm, **query)
            assert snapshot.complete or "max_results" in query
            stated = {} if snapshot.complete else {"min_utility": snapshot.min_utility or 10**9}
            assert plain(snapshot) == oracle.mine(list(self.rows.values()), **asked | stated)
            paths["refreshed"] += snapshot.effort.refreshed


class CountedGaveUp(watch.GaveUp):
    def __init__(self, reason):
        paths[reason] += 1


def test_every_step_agrees_with_the_oracle():
    may_refresh = standing.StandingQuery._may_refresh

    def counted(self, floor):
        had_watch, allowed = self._watch is not None, may_refresh(self, floor)
        paths["ranking dropped the watch"] += had_watch and self._watch is None
        paths["too much changed"] += had_watch and self._watch is not None and not allowed
        return allowed

    with (
        always_refresh(),
        mock.patch.object(standing, "MOST_CHANGE", 0.4),
        mock.patch.object(watch, "GaveUp", CountedGaveUp),
        mock.patch.object(standing.StandingQuery, "_may_refresh", counted),
    ):
        run_state_machine_as_test(
            LiveMachine, settings=settings(max_examples=15, stateful_step_count=25)
        )
    assert paths["refreshed"] > 300
    assert set(+paths) == {
        "refreshed",
        "re-ranked",
        "ranking dropped the watch",
        "too much changed",
        "too few of the top are watched",
        "the search takes too long or finds too much",
        "the watch list is too long",
        "a limit applies",
    }
