"""A long history: voids that reach into it, and work that must not grow with it."""

import random
from datetime import UTC, datetime

import pytest

from streamminer import InputError, Miner
from streamminer.model.query import Query
from streamminer.service import archive
from streamminer.service.folder import StateFolder
from streamminer.store import holding, log, past_sales, sightings, trimming
from streamminer.store.database import Database
from streamminer.store.history import parse_span, stored_batches
from streamminer.store.log import Log
from streamminer.store.outbox import Stored
from streamminer.store.store import Store
from streamminer.windows.dedupe import parse_reach
from tests.stream.support import (
    EVERYTHING,
    KEYED,
    START,
    count_calls,
    itemsets,
    mined,
    published,
    run,
    sale,
    shop,
)


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch, small_records):
    monkeypatch.setattr(holding, "_LANDMARK_RECORDS", 2)
    monkeypatch.setattr(log, "_PAGE", 3)
    monkeypatch.setattr(trimming, "_RECORDS_A_TURN", 4)


def stored(folder, what):
    with Store(folder) as store:
        return store.database.value(f"SELECT {what}")


@pytest.mark.parametrize("window", [5, "1m"])
@pytest.mark.parametrize("settings", [{}, KEYED])
def test_a_void_reaches_a_sale_that_has_left_the_window(tmp_path, window, settings):
    earlier, voided = sale({"y": 7}, 0, "17", "x"), sale({"z": 50}, 1, "17", "x")
    others = [sale({"w": 3}, 2, "17", "other"), *shop(60, keys="x")]
    void = {"void": "17", "key": "x"}
    messages = [earlier, voided, *others, void, void, {"void": "never", "key": "x"}]
    status = run(tmp_path, messages, window=window, **settings)
    assert (status.voided, status.unmatched_voids) == (1, 2)
    with StateFolder(tmp_path / "state") as folder:
        history = folder.query(Query.of(**EVERYTHING), since=START)
        assert itemsets(history) == mined([earlier, *others])
        assert [sum(p.utility for p in folder.explain([i]).trend) for i in "yz"] == [7, 0]
    if window == "1m":
        revised = [s for s in published(tmp_path) if s["revision"] and s["key"] is None]
        assert [(s["sequence"], itemsets(s)) for s in revised] == [
            (1, mined([earlier, *others[:7]]))
        ]


def test_a_void_looks_no_further_back_than_its_reach(tmp_path, monkeypatch):
    monkeypatch.setattr(past_sales, "REACH", 10)
    messages, since = shop(30), datetime.fromtimestamp(START, UTC)
    with Miner(2, state=tmp_path) as miner:
        miner.add([*messages[:15], {"void": "r4"}, {"void": "r5"}])
        miner.add([*messages[15:], {"void": "r14"}, {"void": "r20"}])
        kept = [message for message in messages if message["id"] not in ("r5", "r20")]
        assert itemsets(miner.mine(since=since, **EVERYTHING)) == mined(kept)


@pytest.mark.parametrize("window", [20, "200s"])
def test_a_quiet_key_makes_no_restart_look_through_history(tmp_path, monkeypatch, window):
    quiet, busy = sale({"z": 1}, 0, key="quiet"), shop(600, keys=["busy"])
    with Miner(window, state=tmp_path, key_by="key") as miner:
        for batch in [[quiet], *(busy[n : n + 10] for n in range(0, 600, 10))]:
            miner.add(batch)
    records = count_calls(monkeypatch, Log, "_find")
    decoded = count_calls(monkeypatch, Database, "decode")
    with Miner(window, state=tmp_path, key_by="key") as miner:
        assert itemsets(miner.mine(key="busy", **EVERYTHING)) == mined(busy[-20:])
        miner.add([again := sale({"y": 1}, 1, key="quiet")])
        held = miner._stream.ledger.window("quiet", None, None).live
        assert itemsets(held.mine(Query.of(**EVERYTHING))) == mined([quiet, again])
    assert len(records) == 3
    assert sum(kind == dict[str, int] for *_, kind in decoded) < 12


def test_a_quiet_key_does_not_stop_trimming(tmp_path):
    quiet = sale({"z": 1}, 0, key="quiet")
    messages = [quiet, *shop(600, keys=["busy"])]
    run(tmp_path, messages, window="200s", every=300, retain="10m", **KEYED)
    assert stored(tmp_path / "state", "sum(size) FROM records") < 120
    with StateFolder(tmp_path / "state") as folder:
        assert itemsets(folder.query(Query.of(**EVERYTHING), since=START + 5600)) == mined(
            messages[-40:]
        )


@pytest.mark.parametrize("retain", [550, "90m"])
def test_trimming_does_not_look_at_what_it_keeps(tmp_path, monkeypatch, retain):
    run(tmp_path, shop(600), window="200s", every=300, retain=retain)
    pages = count_calls(monkeypatch, Log, "_page")
    run(tmp_path, window="200s", every=300, retain=retain)
    assert len(pages) <= 3 < stored(tmp_path / "state", "count(*) FROM records") / log._PAGE


def test_finding_or_trimming_old_snapshots_does_not_walk_through_the_rest(tmp_path):
    run(tmp_path)
    with Store(tmp_path / "state") as store, store.database.transaction():
        store.outbox.add(Stored(None, None, n, 0, n - 1, n, n, 0, b"%d" % n) for n in range(1, 999))
        steps = []
        store.database._connection.set_progress_handler(lambda: steps.append(1), 1)
        assert store.outbox.of_window(None, None, 0, 1) == b"1"
        store.outbox.trim(2, published=998)
        assert store.outbox.sequence_range(None, None) == (3, 998)
        assert len(steps) < 998


def test_pending_voids_are_resolved_without_holding_the_writer_up(tmp_path, monkeypatch):
    messages = shop(5)
    run(tmp_path, [*messages, {"void": "r1"}], window=2)
    with StateFolder(store := Store(tmp_path / "state")) as folder:
        store.database.rows("DELETE FROM meta WHERE name = 'checkpoint'")
        store.database.rows("DELETE FROM voided")
        monkeypatch.setattr(store.database, "transaction", None)
        found = folder.query(Query.of(**EVERYTHING), since=START)
    assert itemsets(found) == mined([messages[0], *messages[2:]])


def test_a_span_that_is_trimmed_while_it_is_read_is_refused(tmp_path):
    run(tmp_path, shop(200), window=5, every=200)
    with Store(tmp_path / "state") as store:
        batches = stored_batches(store, None, parse_span(store, START, None))
        next(batches)
        run(tmp_path, window=5, every=200, retain=5)
        with pytest.raises(InputError, match="--retain has trimmed"):
            list(batches)


def test_records_of_one_time_are_all_trimmed(tmp_path):
    messages = [*(sale({"a": 1}, 0) for _ in range(400)), *shop(100)[40:]]
    run(tmp_path, messages, window="1m", every=1000, retain="10m")
    assert 60 <= stored(tmp_path / "state", "sum(size) FROM records") < 100


def test_digests_go_after_a_stream_has_stopped_giving_times(tmp_path, monkeypatch):
    monkeypatch.setattr(sightings, "_SWEEP_EVERY", 5)
    monkeypatch.setattr(
        "streamminer.windows.dedupe.DEFAULT_REACH", parse_reach(None)._replace(count=2)
    )
    with Miner(1, state=tmp_path) as miner:
        for n in range(40):
            miner.add([sale({"a": 1}, n if n < 10 else None, f"r{n}")])
    assert stored(tmp_path, "count(*) FROM sightings") <= 13


@pytest.mark.parametrize(("read_ahead", "passes"), [(1000, 10), (20, 60)])
def test_revising_shuffled_input_reads_it_a_few_times(tmp_path, monkeypatch, read_ahead, passes):
    monkeypatch.setattr(archive, "_MOST_READ_AHEAD", read_ahead)
    messages = shop(240)
    reads = count_calls(monkeypatch, Log, "overlapping")
    run(
        tmp_path,
        [messages[-1], *random.Random(0).sample(messages[:-1], 239)],
        window="40s",
        grace="0",
    )
    found = {s["window"]["end"]: itemsets(s) for s in published(tmp_path)}
    assert [found[end] for end in sorted(found)] == [
        mined(messages[n : n + 4]) for n in range(0, 240, 4)
    ]
    assert len(reads) <= passes
