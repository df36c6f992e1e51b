"""Restarts with other settings, damage, trimming and rejects."""

import json

import pytest

from streamminer import InputError, Miner, MoneyRangeError, StreamMinerError
from streamminer.model.query import Query
from streamminer.service.folder import StateFolder
from streamminer.service.retry import retry_rejects
from streamminer.store.log import Log
from tests.stream.support import (
    EVERYTHING,
    KEYED,
    START,
    Feed,
    count_calls,
    itemsets,
    mined,
    published,
    run,
    running,
    sale,
    service,
    shop,
    sql,
    until,
)


@pytest.mark.parametrize(
    ("settings", "last"),
    [
        ({"window": 10, "query": {"top": 2}}, slice(30, 40)),
        ({"window": 35, "every": 7}, slice(5, 40)),
        ({"window": "5m", "every": "1m"}, slice(12, 40)),
        ({}, slice(0, 40)),
    ],
)
@pytest.mark.parametrize("first", [10, "1m"])
def test_a_new_query_window_or_trigger_works_on_the_stored_data(tmp_path, first, settings, last):
    messages = shop(40)
    run(tmp_path, messages[:30], window=first)
    run(tmp_path, messages[30:], **settings)
    snapshots = published(tmp_path)
    assert itemsets(snapshots[-1]) == mined(messages[last], **settings.get("query", {}))
    assert [s["sequence"] for s in snapshots] == list(range(1, len(snapshots) + 1))


@pytest.mark.parametrize(
    "reading", [{"key_by": "key"}, {"events": True}, {"timezone": "Asia/Tokyo"}, {"decimals": 8}]
)
def test_a_setting_that_changes_what_data_means_is_refused(tmp_path, reading):
    run(tmp_path, shop(3))
    flag = next(iter(reading)).replace("_", "-")
    with pytest.raises(InputError, match=f"--{flag}.*new --state folder"):
        run(tmp_path, reading=reading)
    assert run(tmp_path).transactions == 3


def test_overflow_stops_the_service_and_fewer_decimals_go_on(tmp_path):
    with pytest.raises(MoneyRangeError, match="--decimals"):
        run(tmp_path, [sale({"a": 0.25}), *[sale({"b": 3 * 10**12})] * 2])
    with StateFolder(tmp_path / "state") as folder:
        assert folder.status().state == "failed"
    with pytest.raises(InputError, match="give --decimals 2 or more"):
        run(tmp_path, reading={"decimals": 1})
    run(tmp_path, reading={"decimals": 2}, query={"top": 2})
    assert [found[1] for found in itemsets(published(tmp_path)[-1])] == [6 * 10**12, 0.25]


def test_open_baskets_go_on_with_fewer_decimals(tmp_path):
    with Miner(state=tmp_path, events=True) as miner:
        miner.add([sale({"a": 1.5}, 0, "v")])
    with Miner(state=tmp_path, events=True, decimals=1) as miner:
        miner.add([sale({"b": 2}, 1, "v")])
        miner.flush()
        assert itemsets(miner.mine()) == [(("a", "b"), 3.5, 1, (1.5, 2))]


def test_status_describes_a_miners_folder(tmp_path):
    with Miner(2, state=tmp_path) as miner:
        miner.add(shop(3))
        with StateFolder(tmp_path) as folder:
            status = folder.status()
    assert (status.state, status.transactions, status.window_transactions) == ("running", 3, 2)


def test_a_second_writer_is_refused_and_readers_are_not(tmp_path):
    feed = Feed()
    with running(service(tmp_path, feed, window=3)) as made:
        feed.send(messages := shop(5))
        until(lambda: made.status().transactions == 5)
        with pytest.raises(StreamMinerError, match="in use by another writer"):
            service(tmp_path, Feed(), window=4)
        with StateFolder(tmp_path / "state") as folder:
            assert itemsets(folder.query(Query.of(**EVERYTHING))) == mined(messages[2:])
            until(lambda: folder.status().state == "running")
    with StateFolder(tmp_path / "state") as folder:
        assert folder.status().state == "stopped"


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        ("PRAGMA user_version = 2", "newer version.*upgrade"),
        ("PRAGMA application_id = 7", "corrupt.*not written by streamminer"),
        ("UPDATE records SET body = CAST(body || 'x' AS BLOB)", "corrupt.*checksum.*backup"),
        ("UPDATE meta SET body = x'00' WHERE name = 'head'", "corrupt.*checksum"),
        ("DELETE FROM records WHERE number = 1", "corrupt.*missing"),
        ("DROP TABLE sightings", "corrupt"),
    ],
)
def test_damage_is_named(tmp_path, damage, message):
    run(tmp_path, shop(3))
    sql(tmp_path, damage)
    with pytest.raises(StreamMinerError, match=message):
        run(tmp_path)


@pytest.mark.parametrize("kept", [0.5, 0.01])
def test_a_store_that_was_cut_short_is_corrupt(tmp_path, kept):
    run(tmp_path, shop(300))
    path = tmp_path / "state" / "store.sqlite"
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * kept)])
    with pytest.raises(StreamMinerError, match="corrupt"):
        run(tmp_path)


def test_wrong_places_are_refused(tmp_path):
    with pytest.raises(InputError, match="not a state folder"):
        StateFolder(tmp_path)
    with pytest.raises(InputError, match="--to is the same as the source"):
        run(tmp_path, to=str(tmp_path / "in.jsonl"))
    with pytest.raises(InputError, match="as the state folder"):
        run(tmp_path, state=str(tmp_path / "in.jsonl"))


@pytest.mark.parametrize("wrong", [{"address": "no.csv"}, {"address": "odd.csv"}, {"to": "a.txt"}])
def test_a_wrong_call_leaves_no_new_folder(tmp_path, monkeypatch, wrong):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "odd.csv").write_text("this,that\n1,2\n")
    with pytest.raises(InputError):
        run(tmp_path, shop(3), **wrong)
    assert not (tmp_path / "state").exists()


@pytest.mark.parametrize("wrong", [{"address": "no.csv"}, {"to": "a.txt"}])
def test_a_misspelt_address_changes_no_setting(tmp_path, wrong):
    run(tmp_path, shop(3), window=3)
    with pytest.raises(InputError):
        run(tmp_path, window=7, **wrong)
    assert run(tmp_path, window=3).snapshots == 1


@pytest.mark.parametrize("window", [None, 9])
def test_a_trigger_of_time_waits_for_a_transaction_that_has_one(tmp_path, window):
    run(tmp_path, [sale({"a": 1})], window=5)
    run(tmp_path, [sale({"b": 1}, 600)], window=window, every="1h")
    windows = [(s["window"]["end"], s["window"]["transactions"]) for s in published(tmp_path)]
    assert windows == [(None, 1), ("2023-11-14T23:00:00Z", 2)]


@pytest.mark.parametrize("reaches", [(5, "1h"), (None, 5), (5, 0, None), ("1h", 5, "2h", 9)])
def test_another_kind_of_dedupe_remembers_what_was_seen(tmp_path, reaches):
    messages = [sale({"a": 1}, 0, "timed"), sale({"a": 1}, None, "untimed")]
    for turn, dedupe in enumerate(reaches):
        with Miner(state=tmp_path, dedupe=dedupe) as miner:
            assert dedupe == 0 or miner.add(messages) == (0 if turn else 2)


def test_a_tables_descriptions_label_its_snapshots_and_later_queries(tmp_path):
    (tmp_path / "in.csv").write_text("InvoiceNo,StockCode,Description,UnitPrice\n1,A1,Mug,4\n")
    run(tmp_path, address=tmp_path / "in.csv")
    with StateFolder(tmp_path / "state") as folder:
        assert published(tmp_path)[0]["labels"] == folder.query(Query()).labels == {"A1": "Mug"}


@pytest.mark.parametrize("window", [20, "200s"])
def test_a_restart_reads_the_window_and_not_the_history(
    tmp_path, monkeypatch, small_records, window
):
    run(tmp_path, shop(600), window=window, **KEYED)
    reads = count_calls(monkeypatch, Log, "read")
    run(tmp_path, window=window, **KEYED)
    numbers = [number for _, number in reads]
    assert len(numbers) <= 4 < 25 < max(numbers)


@pytest.mark.parametrize(("window", "retain"), [(20, 50), ("200s", "10m"), (20, "10m"), (70, 1)])
def test_retain_trims_history_but_not_a_window_or_dedupe(tmp_path, small_records, window, retain):
    messages = [sale({"z": 1}, 0, key="quiet"), *shop(600, keys=["busy"])]
    settings = {"window": window, "retain": retain, **KEYED}
    made = run(tmp_path, messages, **settings).snapshots
    assert 50 <= sql(tmp_path, "SELECT sum(size) FROM records")[0][0] < 120
    assert sql(tmp_path, "SELECT count(*) FROM snapshots")[0][0] < made / 2
    assert run(tmp_path, [messages[100]], **settings).duplicates == 1
    everything = Query.of(**EVERYTHING)
    with StateFolder(tmp_path / "state") as folder:
        count = window if isinstance(window, int) else 20
        assert itemsets(folder.query(everything)) == mined(messages[-count:])
        assert len(folder.query(everything, key="quiet")) == isinstance(window, int)
        assert itemsets(folder.query(everything, since=START + 5600)) == mined(messages[-40:])
        with pytest.raises(InputError, match="--retain has trimmed history"):
            folder.query(everything, since=START)


def test_what_cannot_be_read_is_kept_and_a_retry_feeds_it_again(tmp_path):
    profits = tmp_path / "profits.csv"
    profits.write_text("item,profit\na,2\n")
    messages = [{"items": ["a"]}, b"\xff{", [{"items": ["a"]}, {"items": ["b"]}]]
    settings = {"reading": {"profits": str(profits)}}
    assert run(tmp_path, messages, **settings).rejected == 2
    with StateFolder(tmp_path / "state") as folder:
        unpriced, junk = folder.rejects()
    assert (junk.message, junk.position[-6:]) == (b"\xff{", "line 2")
    assert json.loads(unpriced.message) == {"items": ["b"]} and "'b'" in unpriced.reason
    profits.write_text("item,profit\na,2\nb,30\n")
    retried = retry_rejects(tmp_path / "state")
    assert (retried.asked, retried.remaining) == (2, 1)
    status = run(tmp_path, **settings)
    assert (status.transactions, status.rejected, status.set_aside) == (3, 2, 1)
    assert itemsets(published(tmp_path)[-1])[0][:2] == (("b",), 30)


def test_a_running_service_does_the_retry(tmp_path):
    profits, feed = tmp_path / "profits.csv", Feed()
    profits.write_text("item,profit\na,2\n")
    with running(service(tmp_path, feed, window=1, reading={"profits": str(profits)})) as made:
        feed.send([{"items": ["b"]}])
        until(lambda: made.status().set_aside)
        profits.write_text("item,profit\nb,3\n")
        assert retry_rejects(tmp_path / "state").remaining is None
        assert itemsets(until(lambda: published(tmp_path))[0]) == [(("b",), 3, 1, (3,))]
        assert made.rejects() == []


def test_a_table_row_without_a_time_is_set_aside_and_can_be_retried(tmp_path):
    (tmp_path / "in.csv").write_text("receipt,item,price\n7,a,1.25\n7,b,2\n")
    with service(tmp_path, window="1h", address=tmp_path / "in.csv") as made:
        made.run()
        (reject,) = made.rejects()
    assert (reject.position, published(tmp_path)) == ("transaction 7", [])
    run(tmp_path, window=5, address=tmp_path / "in.csv")
    assert retry_rejects(tmp_path / "state").remaining == 0
    with StateFolder(tmp_path / "state") as folder:
        assert itemsets(folder.query(Query())) == [(("a", "b"), 3.25, 1, (1.25, 2))]
