"""However a run is cut short, the output ends up as that of a run that never was."""

import os
import random
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager

import pytest

from streamminer.connectors.errors import UnavailableError
from streamminer.connectors.files import sources
from streamminer.connectors.files.sink import FileSink
from streamminer.service import engine, health
from streamminer.store.database import Database
from tests.stream.support import (
    KEYED,
    published,
    run,
    running,
    sale,
    service,
    shop,
    until,
    write_lines,
)

COUNTERS = ("transactions", "duplicates", "rejected", "late", "voided", "snapshots")


class Crash(BaseException):
    pass


def rough_input(count):
    """With stragglers, resends, voids and junk."""
    messages = shop(count, seed=3, disorder=400, keys=("x", "y"))
    for at in range(count - 5, 0, -17):
        voided = messages[at - 3]
        messages[at:at] = [messages[at - 4], b"junk", {"void": voided["id"], "key": voided["key"]}]
    return messages


def clicks(count):
    rng = random.Random(5)
    return [
        sale({rng.choice("abcd"): 1}, at=n * 7, id=f"v{n // 9 + rng.randrange(2)}")
        for n in range(count)
    ]


SETUPS = {
    "count": (rough_input(60), {"window": 20, "every": 9, **KEYED}),
    "tumbling": (rough_input(60), {"window": "2m", "grace": "10s", **KEYED}),
    "events": (clicks(70), {"window": "2m", "reading": {"events": True, "gap": "30s"}}),
}


def outcome(folder, status):
    return (folder / "out.jsonl").read_bytes(), [getattr(status, name) for name in COUNTERS]


@contextmanager
def crashing(monkeypatch, part, step):
    """Crash just before or just after one commit or write of a thread, counting from 0."""
    left = [step]

    def count():
        if threading.current_thread().name == part:
            left[0] -= 1
            if left[0] == -1:
                raise Crash

    transaction, publish = Database.transaction, FileSink.publish

    @contextmanager
    def failing_transaction(self, *mode):
        with transaction(self, *mode):
            yield
            count()
        count()

    def failing_publish(self, entries):
        count()
        mark = publish(self, entries)
        count()
        return mark

    with monkeypatch.context() as patch:
        patch.setattr(Database, "transaction", failing_transaction)
        patch.setattr(FileSink, "publish", failing_publish)
        yield


@pytest.mark.parametrize("part", ["ingest", "service", "output"])
@pytest.mark.parametrize("setup", SETUPS)
def test_a_failure_at_each_commit_step(tmp_path, monkeypatch, setup, part):
    messages, settings = SETUPS[setup]
    expected = outcome(tmp_path / "whole", run(tmp_path / "whole", messages, **settings))
    monkeypatch.setattr(sources, "CHUNK_BYTES", 2500)
    monkeypatch.setattr(engine, "COMMIT_SECONDS", 0.0)
    # An even step fails before its commit or write takes effect, and an odd one after.
    for step in (0, 1, 2, 3, 4, 5, 10, 15, 28, 41):
        folder = tmp_path / str(step)
        try:
            with crashing(monkeypatch, part, step):
                run(folder, messages, **settings)
        except Crash:
            assert outcome(folder, run(folder, **settings)) == expected, step
        else:
            break
    assert step >= 4


def test_kill_9_file_to_file(tmp_path):
    messages, settings = rough_input(3000), {"window": "4m", **KEYED}
    expected = outcome(tmp_path / "whole", run(tmp_path / "whole", messages, **settings))
    folder, rng = tmp_path / "killed", random.Random(1)
    folder.mkdir()
    write_lines(folder / "in.jsonl", messages)
    script = (
        "import pathlib, sys; from tests.stream.support import run;"
        "from streamminer.service import engine; engine.COMMIT_SECONDS = 0.005;"
        "from streamminer.connectors.files import sources; sources.CHUNK_BYTES = 2000;"
        f"run(pathlib.Path(sys.argv[1]), **{settings})"
    )
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    for _ in range(3):
        seen = len(published(folder))
        command = [sys.executable, "-c", script, str(folder)]
        with subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL) as process:
            until(lambda: len(published(folder)) > seen or process.poll() is not None)  # noqa: B023
            time.sleep(rng.random() * 0.03)
            process.kill()
        assert process.returncode == -signal.SIGKILL
    assert len(published(folder)) < expected[0].count(b"\n")
    assert outcome(folder, run(folder, **settings)) == expected


def test_a_full_disk_delays_work_and_loses_none(tmp_path, monkeypatch):
    messages, settings = shop(3000), {"window": 100}
    expected = outcome(tmp_path / "whole", run(tmp_path / "whole", messages, **settings))
    monkeypatch.setattr(health, "RETRY_SECONDS", 0.01)
    write_lines(tmp_path / "in.jsonl", messages)
    made = service(tmp_path, **settings)
    database = made._store.database
    database.rows("PRAGMA max_page_count = 30")
    with running(made):
        assert "disk is full" in until(lambda: made.status().problem)
        assert made.status().transactions == 0
        database.rows("PRAGMA max_page_count = 1000000")
        until(lambda: made.status().state == "stopped")
        assert made.status().problem is None
        assert outcome(tmp_path, made.status()) == expected


def test_a_publish_that_fails_after_writing_is_not_repeated(tmp_path, monkeypatch):
    messages, settings = shop(50), {"window": 10}
    expected = outcome(tmp_path / "whole", run(tmp_path / "whole", messages, **settings))
    failures, publish = [UnavailableError("down")] * 3, FileSink.publish

    def flaky(self, entries):
        mark = publish(self, entries)
        if failures:
            raise failures.pop()
        return mark

    monkeypatch.setattr(health, "RETRY_SECONDS", 0.01)
    monkeypatch.setattr(FileSink, "publish", flaky)
    assert outcome(tmp_path, run(tmp_path, messages, **settings)) == expected
    assert not failures


def test_stop_ends_a_long_search_and_the_next_run_makes_its_snapshot(tmp_path):
    run(tmp_path / "warm", shop(5))
    rng = random.Random(0)
    dense = [sale({str(i): 1 for i in range(70) if rng.random() < 0.8}) for _ in range(400)]
    write_lines(tmp_path / "in.jsonl", dense)
    endless = {"kind": "closed", "top": 50_000, "max_results": 10**7}
    with running(service(tmp_path, query=endless)) as made:
        until(lambda: made.status().transactions == 400)
        time.sleep(0.2)
        asked = time.monotonic()
    assert time.monotonic() - asked < 5
    assert published(tmp_path) == []
    run(tmp_path, query={"top": 1, "max_length": 1, "kind": "all"})
    assert [snapshot["sequence"] for snapshot in published(tmp_path)] == [1]
