"""Questions to a running service."""

import json
import threading
import time

import msgspec
import pytest

from streamminer import InputError
from streamminer.connectors.files.sink import FileSink
from streamminer.model.errors import CancelledError
from streamminer.model.query import Query
from streamminer.service import connections
from streamminer.service.desk import Desk
from streamminer.service.retry import retry_rejects
from streamminer.service.status import BusyError
from tests.stream.support import (
    EVERYTHING,
    KEYED,
    START,
    Feed,
    itemsets,
    lines_of,
    mined,
    published,
    run,
    running,
    sale,
    service,
    shop,
    until,
)

MESSAGES = shop(60, keys="xy")
ALL = Query.of(**EVERYTHING)


@pytest.fixture
def live(tmp_path):
    feed = Feed()
    settings = {"window": "2m", "grace": "1h", **KEYED, "max_queries": 2}
    with running(service(tmp_path, feed, **settings)) as made:
        feed.send([*MESSAGES, {"void": "r55", "key": MESSAGES[55]["key"]}])
        until(lambda: made.status().voided)
        yield made


def test_a_query_sees_the_window_that_ends_at_the_newest_transaction(live):
    window = MESSAGES[48:55] + MESSAGES[56:]
    snapshot = live.query(ALL)
    assert (itemsets(snapshot), snapshot.sequence, snapshot.query) == (mined(window), None, ALL)
    assert itemsets(live.query(ALL, "x")) == mined(m for m in window if m["key"] == "x")
    assert live.keys() == ["x", "y"]
    with pytest.raises(InputError, match="no transaction has the key 'xx'; did you mean 'x'"):
        live.query(ALL, "xx")


def test_since_and_until_mine_stored_history(live):
    snapshot = live.query(ALL, "y", since=str(START + 100), until="2023-11-14T22:05:00Z")
    assert itemsets(snapshot) == mined(m for m in MESSAGES[10:30] if m["key"] == "y")
    assert live.query(ALL, since=START).window.transactions == 59
    with pytest.raises(InputError, match="--until: 'soon'"):
        live.query(ALL, until="soon")


def test_explain_has_a_trend_over_all_history_and_suggest_uses_the_window(live):
    rows = [lines_of(message) for message in MESSAGES if message["id"] != "r55"]
    explanation = live.explain(["a"])
    assert explanation.utility == sum(row.get("a", 0) for row in rows[48:])
    assert sum(point.utility for point in explanation.trend) == sum(row.get("a", 0) for row in rows)
    assert live.suggest(["a"]).support == sum("a" in row for row in rows[48:])


def test_queries_are_bounded_in_number_and_can_be_cancelled(tmp_path):
    feed, release, cancel, outcomes = Feed(), threading.Event(), threading.Event(), []
    made = service(tmp_path, feed, window=1, max_queries=1)
    made.subscribe(lambda _: release.wait(60))

    def ask():
        with pytest.raises(CancelledError):
            made.query(ALL, cancel=cancel)
        outcomes.append("cancelled")

    with running(made):
        feed.send([sale({"a": 1})])
        until(lambda: made.status().snapshots)
        (asker := threading.Thread(target=ask)).start()
        until(lambda: made._pipeline.desk.is_due(behind=False))
        with pytest.raises(BusyError):
            made.query(ALL)
        cancel.set()
        asker.join()
        release.set()
        assert (outcomes, len(made.query(ALL))) == (["cancelled"], 1)


def test_a_slow_query_is_followed_by_as_long_a_turn_for_triggers():
    desk = Desk(threading.Event())
    for _ in range(2):
        work = (lambda _: time.sleep(0.3), lambda: False, 60)
        threading.Thread(target=desk.ask, args=work).start()
    until(lambda: len(desk._waiting) == 2)
    desk.serve(None)
    assert not desk.is_due(behind=True)
    assert desk.is_due(behind=False)
    until(lambda: desk.is_due(behind=True))
    desk.serve(None)


def test_stored_snapshots_can_be_listed_and_fetched(tmp_path):
    feed = Feed()
    with running(service(tmp_path, feed, window=20, queries={"first": ALL})) as made:
        assert (made.snapshot(), made.sequence_range()) == (None, None)
        feed.send(MESSAGES)
        until(lambda: made.status().snapshots == 3)
        assert (made.snapshot().sequence, made.sequence_range()) == (3, (1, 3))
        assert itemsets(made.snapshot("first", sequence=2)) == mined(MESSAGES[20:40])
        assert [entry.sequence for entry in made.history(before=3)] == [2, 1]


def test_requests_on_the_control_topic_are_answered_on_the_output(tmp_path, monkeypatch):
    feed, requests = Feed(), Feed()
    monkeypatch.setattr(connections, "open_requests", lambda *_, **__: requests)
    with running(service(tmp_path, feed, window=100, control="kafka://localhost/asks")) as made:
        feed.send(MESSAGES)
        until(lambda: made.status().window_transactions)
        packed = msgspec.msgpack.encode({"request_id": 2, "query": EVERYTHING, "until": START + 50})
        requests.send(
            [{"id": "1", **EVERYTHING}, packed, {"id": "3", "tpo": 1}, b"{", {"query": 5}]
        )
        answers = until(lambda: published(tmp_path))
    assert [answer["request_id"] for answer in answers[:4]] == [*"123", "partition 0 offset 3"]
    assert [itemsets(answer) for answer in answers[:2]] == [mined(MESSAGES), mined(MESSAGES[:5])]
    assert "did you mean 'top'" in answers[2]["error"]
    assert all("must be" in answer["error"] for answer in answers[3:]), json.dumps(answers[3:])


def test_dead_letters_get_one_copy_of_each_reject(tmp_path, monkeypatch):
    letters = tmp_path / "letters.jsonl"
    monkeypatch.setattr(connections, "open_dead_letters", lambda *_, **__: FileSink(letters))
    settings = {"dead_letter": "kafka://localhost/dead"}
    run(tmp_path, [b"first", sale({"a": 1})], **settings)
    retry_rejects(tmp_path / "state")
    run(tmp_path, [b"second"], **settings)
    assert letters.read_text().split() == ["first", "second"]
