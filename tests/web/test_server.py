import json
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from streamminer.model.errors import CancelledError, StreamMinerError
from streamminer.web import events, requests
from streamminer.web.options import HttpOptions
from streamminer.web.server import serving
from tests.web.running import wait_until
from tests.web.samples import basket


def endless_searches(running, monkeypatch):
    """Makes each query wait until it is cancelled. Gives their cancel events as they start."""
    started = []

    def query(query, key, since, until, cancel, measured):
        started.append(cancel)
        cancel.wait(60)
        raise CancelledError("cancelled")

    monkeypatch.setattr(running.service, "query", query)
    return started


def test_before_the_first_snapshot(start):
    http = start(window=10).http
    assert [http.get(path).status_code for path in ("/healthz", "/readyz")] == [200, 200]
    assert "made yet" in http.get("/snapshot").json()["error"]
    assert http.get("/snapshots").json() == {"first": None, "last": None, "recent": []}
    assert http.post("/query").json()["itemsets"] == []
    assert "\nstreamminer_snapshot_age_seconds " not in http.get("/metrics").text


def test_a_service_that_has_ended_fails_its_probes(start):
    running = start()
    running.service.stop()
    wait_until(lambda: running.service.status().state == "stopped")
    assert [running.http.get(path).status_code for path in ("/healthz", "/readyz")] == [503, 503]


def test_events_announce_each_snapshot_and_streams_are_bounded(start, monkeypatch):
    monkeypatch.setattr(events, "MAX_STREAMS", 1)
    running = start(window=1)

    def try_stream():
        with running.http.stream("GET", "/events") as response:
            return response.status_code

    with running.http.stream("GET", "/events") as stream:
        lines = stream.iter_lines()
        assert next(lines) == "event: status"
        assert try_stream() == 429
        running.send(basket(tea=1), snapshots=1)
        assert "event: snapshot" in lines
        announced = json.loads(next(lines).removeprefix("data: "))
        assert announced == {"name": None, "key": None, "sequence": 1, "revision": 0}
    wait_until(lambda: try_stream() == 200, seconds=10)


def test_a_watched_series_is_not_decoded_and_pages_the_same(start, monkeypatch):
    running = start(window=2, every=1)
    running.send(basket(tea=1, cake=2), snapshots=1)
    running.http.get("/itemsets")
    with running.http.stream("GET", "/events") as stream, monkeypatch.context() as patch:
        patch.setattr(running.service, "snapshot", None)
        lines = stream.iter_lines()
        next(lines)
        running.send(basket(tea=5), snapshots=1)
        assert "event: snapshot" in lines
        watched = running.http.get("/itemsets").json()
    running.stop()
    with running:
        assert running.http.get("/itemsets").json() == watched


def test_a_revision_replaces_its_snapshot(start):
    running = start(window="1h", grace="1s")
    times = ["09:10", "10:10", "11:10", "10:20"]
    *prompt, late = [
        basket(tea=2**at) | {"time": f"2025-01-01T{time}:00Z"} for at, time in enumerate(times)
    ]
    running.send(*prompt, snapshots=2)
    assert running.http.get("/itemsets?sequence=2").json()["itemsets"][0]["recent"] == [1, 2]
    running.send(late, snapshots=1)
    wait_until(lambda: running.service.snapshot(sequence=2).revision == 1)
    [row] = running.http.get("/itemsets?sequence=2").json()["itemsets"]
    assert (row["recent"], row["previous_utility"]) == ([1, 10], 1)


def test_queries_beyond_the_limit_are_told_to_retry(start):
    running = start(max_queries=1, window=100)
    # Forty baskets that each lack one item have 2^40 closed itemsets, most worth the same.
    names = [f"i{at}" for at in range(40)]
    running.send(*({"items": [name for name in names if name != gone]} for gone in names))
    hard, statuses = {"top": 10, "time_limit": 0.5}, []
    together = threading.Barrier(4)

    def ask():
        together.wait()
        response = running.http.post("/query", json=hard)
        statuses.append((response.status_code, response.headers.get("retry-after")))

    with ThreadPoolExecutor(4) as pool:
        for _ in range(4):
            pool.submit(ask)
    assert set(statuses) == {(200, None), (429, "1")}


def test_a_caller_that_gives_up_cancels_its_search(start, monkeypatch):
    running = start()
    started = endless_searches(running, monkeypatch)
    with pytest.raises(httpx.ReadTimeout):
        running.http.post("/query", timeout=0.2)
    wait_until(lambda: started and started[0].is_set(), seconds=10)


def test_searches_hold_up_neither_probes_nor_stopping(start, monkeypatch):
    running = start()
    started = endless_searches(running, monkeypatch)
    with ThreadPoolExecutor(10) as pool, httpx.Client(trust_env=False, timeout=60) as other:
        with serving(running.service, HttpOptions(http=0)) as url:
            calls = [pool.submit(other.post, f"{url}query") for _ in range(10)]
            wait_until(lambda: len(started) == 10)
            assert other.get(f"{url}healthz").status_code == 200
            stream = other.send(other.build_request("GET", f"{url}events"), stream=True)
            lines = stream.iter_lines()
            assert next(lines) == "event: status"
            began = time.monotonic()
        assert time.monotonic() - began < 5
        assert {call.result().status_code for call in calls} == {503}
        assert list(lines)[-1] == "", "the stream must end after a whole event"
    assert all(cancel.is_set() for cancel in started)


def test_a_body_that_never_comes_is_refused(start, monkeypatch):
    monkeypatch.setattr(requests, "BODY_SECONDS", 0.05)
    with socket.create_connection(("127.0.0.1", start().port), timeout=30) as line:
        line.sendall(b"POST /query HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{")
        assert line.recv(12) == b"HTTP/1.1 408"


def test_a_port_in_use_is_named(start):
    running = start()
    with (
        pytest.raises(StreamMinerError, match=f"--http {running.port}: Address already in use"),
        serving(running.service, HttpOptions(http=running.port)),
    ):
        pass
