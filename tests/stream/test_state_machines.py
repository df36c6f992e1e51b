"""Any order of sales, stragglers, resends, voids, cuts and restarts, against the definitions."""

import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from streamminer import Miner
from streamminer.formats.reading.reader import Reader
from streamminer.miner.once import admit
from streamminer.model.input_options import InputOptions
from streamminer.model.query import Query
from streamminer.model.times import SECOND
from streamminer.service.archive import StoredPast
from streamminer.service.options import StreamOptions
from streamminer.service.setup import settings_of
from streamminer.store import holding
from streamminer.store.recovery import restore_stream
from streamminer.store.store import Store
from streamminer.windows import record, rows
from streamminer.windows.options import parse_extent
from tests import oracle
from tests.stream.reference import Reference, Row, baskets_of
from tests.stream.support import EVERYTHING, START, itemsets, sale

LINES = st.dictionaries(st.sampled_from("abcd"), st.integers(-3, 6), min_size=1, max_size=3)
ONE_LINE = st.dictionaries(st.sampled_from("abcd"), st.integers(-3, 6), min_size=1, max_size=1)
IDS, KEYS = st.sampled_from([None, "1", "2", "3"]), st.sampled_from([None, "x", "y"])
STEPS = st.sampled_from([0, 1, 2, 3, 4, 7, 11, 70, -1, -3, -8, -25])
SALES = st.lists(st.tuples(LINES, STEPS, IDS, KEYS), min_size=1, max_size=6)
QUERIES = st.fixed_dictionaries(
    {
        "kind": st.sampled_from(["closed", "all", "maximal"]),
        "min_utility": st.sampled_from([1, 5, 12]),
        "top": st.sampled_from([None, 2]),
    }
)
ALGORITHMS = ("chui-miner", "up-growth")


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    """So that a few rows reach the splitting of records and the release of full chunks."""
    monkeypatch.setattr(record, "MAX_ROWS", 4)
    monkeypatch.setattr(rows, "_FULL", 4)
    monkeypatch.setattr(holding, "_LANDMARK_RECORDS", 0)


class Shop(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.now, self.waiting, self.sold = 0, [], []

    def teardown(self):
        shutil.rmtree(self.folder)

    @rule(sales=SALES)
    def sell(self, sales):
        for lines, step, id, key in sales:
            self.sold.append((lines, self.now + step, id, key))
            self.now += max(step, 0)
            self.send(*self.sold[-1])

    @precondition(lambda self: self.sold)
    @rule(back=st.integers(1, 9))
    def resend(self, back):
        self.send(*self.sold[-back:][0])

    @rule(id=st.sampled_from("123"), key=KEYS)
    def void(self, id, key):
        self.waiting.append({"void": id, "key": key})
        self.reference.void(id, key)

    def send(self, lines, at, id, key):
        self.waiting.append(sale(lines, at, id, key))
        self.reference.sell(Row(id, key, at, lines))

    def take_waiting(self):
        waiting, self.waiting = self.waiting, []
        return waiting


class MinerMachine(Shop):
    @initialize(window=st.sampled_from([None, 1, 3, 9, "5s", "20s"]), keyed=st.booleans())
    def open(self, window, keyed):
        count, span = parse_extent(window, "")
        self.reference = Reference(count=count, span=span // SECOND, keyed=keyed)
        self.options = {"window": window, "key_by": "key" if keyed else None, "state": self.folder}
        self.miner = Miner(**self.options)

    @rule()
    def restart(self):
        self.miner.close()
        self.miner = Miner(**self.options)

    @rule(query=QUERIES)
    def mine(self, query):
        self.miner.add(self.take_waiting())
        assert [None, *self.miner.keys()] == self.reference.streams()
        for key in self.reference.streams():
            expected = self.reference.newest(key)
            for algorithm in ALGORITHMS:
                snapshot = self.miner.mine(key=key, algorithm=algorithm, **query)
                assert snapshot.window.transactions == len(expected)
                assert itemsets(snapshot) == oracle.mine(expected, **query)

    @precondition(lambda self: self.sold)
    @rule(since=st.integers(-10, 40), length=st.integers(1, 60))
    def mine_history(self, since, length):
        self.miner.add(self.take_waiting())
        rows = [r for r in self.reference.rows if since <= r.time < since + length and not r.voided]
        snapshot = self.miner.mine(since=START + since, until=START + since + length, **EVERYTHING)
        assert itemsets(snapshot) == oracle.mine([row.lines for row in rows], **EVERYTHING)


class TriggerMachine(Shop):
    @initialize(
        window=st.sampled_from([None, 2, 7, "10s", "10s", "25s"]),
        every=st.sampled_from([None, None, 1, 3, "5s", "10s", "20s"]),
        grace=st.sampled_from([0, 4]),
        keyed=st.booleans(),
    )
    def open(self, window, every, grace, keyed):
        options = StreamOptions(window=window, every=every, grace=f"{grace}s")
        self.settings = settings_of(options, {}, InputOptions(key_by="key" if keyed else None))
        plan = self.settings.plan
        extents = (plan.window.count, plan.window.span // SECOND)
        extents += (plan.every.count, plan.every.span // SECOND)
        self.reference = Reference(*extents, plan.grace // SECOND, keyed)
        self.fired, self.last_word, self.store = [], {}, None
        self.restart()

    def teardown(self):
        try:
            if hasattr(self, "store"):
                self.reference.end()
                self.deliver(signal="end")
                self.check_last_words()
                self.store.close()
        finally:
            super().teardown()

    @rule()
    def restart(self):
        if self.store is not None:
            self.store.close()
        self.store = Store(self.folder, self.settings)
        self.head, self.checkpoint = self.store.head(), self.store.checkpoint()
        self.intake = self.store.restore_intake(self.head)
        self.stream, self.past = restore_stream(self.store, self.checkpoint), StoredPast(self.store)

    @rule()
    def deliver(self, signal=None):
        decoded = Reader(self.settings.input).read(self.take_waiting())
        admitted = admit(self.intake, decoded, signal=signal)
        with self.store.database.transaction():
            self.store.append(admitted, self.head, 0)
            for _ in admitted.records:
                self.checkpoint.record += 1
                for trigger in self.stream.apply(self.store.log.read(self.checkpoint.record)):
                    self.fire(trigger)
                self.stream.ledger.index()
            idle = self.stream.ledger.let_go()
            self.store.save_checkpoint(self.checkpoint.record, self.stream, idle)
        expected = [
            (*place, oracle.mine(rows, **EVERYTHING)) for *place, rows in self.reference.fired
        ]
        assert self.fired == expected
        assert self.stream.state.late == self.reference.late

    @rule(query=QUERIES, algorithm=st.sampled_from(ALGORITHMS))
    def ask(self, query, algorithm):
        self.deliver()
        for key in self.reference.streams():
            found = self.stream.ledger.newest(key).live.mine(Query.of(algorithm=algorithm, **query))
            assert itemsets(found) == oracle.mine(self.reference.newest(key), **query)

    def fire(self, trigger):
        if trigger.revised:
            window = self.past.window(trigger, self.stream)
        else:
            window = self.stream.ledger.window(*trigger[:3])
        end = None if trigger.end is None else -(-trigger.end // SECOND) - START
        found = itemsets(window.live.mine(Query.of(**EVERYTHING)))
        self.last_word[trigger.key, end] = found
        if not trigger.revised:
            self.fired.append((trigger.key, end, found))

    def check_last_words(self):
        """With revisions, tumbling windows end up as if nothing had come late."""
        span = self.reference.span
        if span and span == self.reference.every_span:
            for key in self.reference.streams():
                for end in {(row.time // span + 1) * span for row in self.reference.of(key)}:
                    expected = oracle.mine(self.reference.window(key, end), **EVERYTHING)
                    assert self.last_word.get((key, end), []) == expected


class EventMachine(RuleBasedStateMachine):
    @initialize(window=st.sampled_from([None, 3, "20s"]), cap=st.sampled_from([3, 100]))
    def open(self, window, cap):
        self.folder, self.events, self.cap = tempfile.mkdtemp(), [], cap
        self.options = {"window": window, "events": True, "gap": "5s", "max_events": cap}
        self.options |= {"key_by": "key", "state": self.folder}
        self.miner = Miner(**self.options)

    def teardown(self):
        if hasattr(self, "miner"):
            self.miner.flush()
            closed, still_open = baskets_of(self.events, 5, self.cap)
            self.check(closed + still_open)
            shutil.rmtree(self.folder)

    @rule(
        clicks=st.lists(
            st.tuples(ONE_LINE, st.integers(0, 7), st.sampled_from("12"), st.sampled_from("xy")),
            max_size=6,
        )
    )
    def click(self, clicks):
        first = len(self.events)
        for lines, step, id, key in clicks:
            self.events.append(
                Row(id, key, step + (self.events[-1].time if self.events else 0), lines)
            )
        self.miner.add([sale(e.lines, e.time, e.id, e.key) for e in self.events[first:]])

    @rule()
    def restart(self):
        self.miner.close()
        self.miner = Miner(**self.options)

    @invariant()
    def holds_the_closed_baskets(self):
        self.check(baskets_of(self.events, 5, self.cap)[0])

    def check(self, baskets):
        count, span = parse_extent(self.options["window"], "")
        reference = Reference(count=count, span=span // SECOND, keyed=True, rows=baskets)
        for key in reference.streams():
            expected = oracle.mine(reference.newest(key), **EVERYTHING)
            assert itemsets(self.miner.mine(key=key, **EVERYTHING)) == expected


@pytest.mark.parametrize(
    ("machine", "examples"), [(MinerMachine, 40), (TriggerMachine, 120), (EventMachine, 25)]
)
def test_agrees_with_the_definitions(machine, examples):
    run_state_machine_as_test(
        machine, settings=settings(max_examples=examples, stateful_step_count=20)
    )
