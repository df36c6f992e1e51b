"""`run`, and the commands that ask its state folder or its HTTP API."""

import base64
import json
import os
import re
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest

from tests.cli.calls import PATIENCE, baskets, found, started

JSON = ("--format", "json")
RUN = ("run", "sales.csv", "--state", "state")


def test_run_publishes_named_queries_from_a_config_file(cli):
    Path("c.toml").write_text(
        "source = 'sales.csv'\nstate = 'state'\nevery = 500\ntop = 3\n"
        "[queries.best]\n[queries.pairs]\nmin_length = 2"
    )
    snapshots = cli("run", "--config", "c.toml").documents()
    order = [(snapshot["sequence"], snapshot["name"]) for snapshot in snapshots]
    assert order == [(1, "best"), (1, "pairs"), (2, "best"), (2, "pairs")]
    expected = cli("mine", "sales.csv", "--top", "3", "--min-length", "2", *JSON).document()
    assert found(snapshots[-1]) == found(expected)
    assert cli("status", "--config", "c.toml", *JSON).document()["snapshots"] == 4
    assert re.search(r"^transactions +1,000$", cli("status", "--state", "state").out, re.MULTILINE)
    assert cli("run", "--config", "c.toml").documents() == []


def test_a_folder_answers_as_the_file_does(cli):
    assert cli(*RUN, "--key-by", "store", "--to", "out.jsonl")[:2] == (0, "")
    key = ("--key", "Riverside", *JSON)
    from_file = cli("mine", "sales.csv", "--key-by", "store", *key).document()
    assert found(cli("query", "--state", "state", *key).document()) == found(from_file)
    suggest = ("suggest", "brie", "--top", "2", "--by", "confidence")
    for question in (("explain", "brie", "red wine"), suggest):
        from_file = cli(*question, "--file", "sales.csv", "--key-by", "store", *key).document()
        assert cli(*question, "--state", "state", *key).document() == from_file
        assert "red wine" in cli(*question, "--state", "state").out
    assert {row["item"] for row in from_file["suggestions"]} == {"red wine", "crackers"}


def test_since_and_until_mine_stored_history(cli):
    cli(*RUN, "--window", "10", "--every", "1000")
    header, *rows = Path("sales.csv").read_text().splitlines(keepends=True)
    Path("nine.csv").write_text(header + "".join(r for r in rows if re.search("02[T ]09:", r)))
    span = ("--since", "2025-06-02T09:00", "--until", "2025-06-02T10:00")
    snapshot = cli("query", "--state", "state", *span, *JSON).document()
    assert found(snapshot) == found(cli("mine", "nine.csv", *JSON).document()) != []


@pytest.mark.parametrize("command", ["query", "status", "rejects", "explain x", "rejects --retry"])
def test_a_missing_folder_is_named_and_not_made(cli, command):
    assert "nowhere" in cli(*command.split(), "--state", "nowhere").refusal()
    assert not Path("nowhere").exists()


def test_a_service_that_is_not_there_gets_one_line(cli):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        assert url in cli("status", "--url", url).refusal(status=1)


def test_replay_feeds_a_topic_that_run_mines(cli, broker, monkeypatch):
    topic = broker.address("replayed-by-command")
    monkeypatch.setenv("STREAMMINER_TO", topic)
    assert "on the command line" in cli("replay", "sales.csv").refusal()
    sent = cli("replay", "sales.csv", "--to", topic, "--per-message", "50", "--partitions", "2")
    assert (sent.status, sent.out) == (0, "")
    assert "sent 1,000 transactions" in sent.err
    run = ("run", topic, "--state", "state", "--to", "-", "--every", "1000", "--until-caught-up")
    assert found(cli(*run).document()) == found(cli("mine", "sales.csv", *JSON).document())


def test_rejects_are_listed_inertly_and_can_be_retried(cli):
    Path("profits.csv").write_text("item,profit\ntea,2\n")
    Path("in.jsonl").write_bytes(b'{"items": ["tea"]}\n{"items": ["jam"]}\n\xff\x1b[2J\n')
    assert cli("run", "in.jsonl", "--state", "state", "--profits", "profits.csv").status == 0
    rejects = ("rejects", "--state", "state")
    garbage, jam = cli(*rejects, *JSON).documents()
    assert base64.b64decode(garbage["message_base64"]) == b"\xff\x1b[2J"
    assert (jam["message"], jam["position"]) == ('{"items": ["jam"]}', "in.jsonl line 2")
    listing = cli(*rejects, "--limit", "1").out
    assert "line 3" in listing and "line 2" not in listing and "\x1b" not in listing

    Path("more.csv").write_text("item,profit\ntea,2\njam,3\n")
    retried = cli(*rejects, "--retry", "--profits", "more.csv", *JSON)
    assert "took in 1 of 2" in retried.err
    assert "message_base64" in retried.document()
    snapshot = cli("query", "--state", "state", *JSON).document()
    assert found(snapshot) == [(("jam",), 3, 1), (("tea",), 2, 1)]


def test_a_running_service_answers_by_url_and_stops_on_sigterm(cli, monkeypatch):
    monkeypatch.setenv("STREAMMINER_HTTP_TOKEN", "hunter2-hunter2")
    run = ("run", "-", "--state", "state", "--every", "2", "--http", "0", "--log-format", "json")
    with started(*run, stdin=subprocess.PIPE) as service:
        url = next(record["url"] for record in map(json.loads, service.stderr) if "url" in record)
        service.stdin.write(baskets({"a": 5, "b": 1}, {"a": 2, "b": 2, "c": 1}).encode())
        service.stdin.flush()
        assert json.loads(service.stdout.readline())["sequence"] == 1

        snapshot = cli("query", "--url", url, "--top", "1", *JSON).document()
        assert found(snapshot) == [(("a", "b"), 10, 2)]
        assert "Bond" in cli("query", "--url", url).out
        assert 'No transaction holds "z"' in cli("query", "--url", url, "--with", "z").out
        for question in (("explain", "a"), ("suggest", "a", "--by", "confidence")):
            answer = cli(*question, "--url", url, *JSON).document()
            assert answer == cli(*question, "--state", "state", *JSON).document()
        assert cli("status", "--url", url, *JSON).document()["state"] == "running"
        assert "token" in cli("status", "--url", url, "--http-token", "wrong").refusal()

        sent = time.monotonic()
        service.send_signal(signal.SIGTERM)
        assert service.wait(PATIENCE) == 0
        assert time.monotonic() - sent < 5
        assert b"hunter2" not in service.stderr.read()
    assert cli("status", "--state", "state", *JSON).document()["state"] == "stopped"


@pytest.mark.parametrize("scenario", ["shop", "clickstream"])
def test_the_demo_shows_the_promotion_climb_and_leaves_nothing(cli, monkeypatch, scenario):
    Path("temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(Path("temporary").resolve()))
    status, out, _ = cli("demo", scenario, "--rate", "100000")
    assert status == 0
    assert out.startswith("Dashboard: http://127.0.0.1:")
    ranks = [int(rank) for rank in re.findall(r"No\. (\d+) of", out)]
    assert out.index("Soon on promotion") < out.index("No. ")
    assert ranks[0] >= 5 and ranks[-1] == 1
    assert sorted(path.name for path in Path().rglob("*")) == ["sales.csv", "temporary"]


def test_what_is_piped_into_a_new_state_folder_all_counts(cli, monkeypatch):
    reader, writer = os.pipe()
    os.write(writer, baskets({"a": 1}, {"a": 2}).encode())
    os.close(writer)
    with open(reader) as piped:
        monkeypatch.setattr(sys, "stdin", piped)
        assert found(cli("run", "-", "--state", "state").document()) == [(("a",), 3, 2)]
