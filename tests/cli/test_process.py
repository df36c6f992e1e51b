"""What shows only in a real process: signals, pipes and terminals."""

import os
import resource
import signal
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import numba
import pytest

from streamminer.cli.progress import compile_notice
from tests.cli.calls import PATIENCE, Terminal, baskets, started

HIDE_CURSOR, SHOW_CURSOR = b"\x1b[?25l", b"\x1b[?25h"


@pytest.fixture
def terminal(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    with closing(Terminal()) as opened:
        yield opened


def test_a_long_search_shows_a_bar_and_ends_within_a_second_of_ctrl_c(terminal):
    # Each basket lacks one item, so that all 2^60 itemsets are closed.
    rows = ({f"i{item}": 1 for item in range(60) if item != row} for row in range(60))
    Path("hard.jsonl").write_text(baskets(*rows))
    Path("out.json").write_text("old")
    mine = ("mine", "hard.jsonl", "--top", "10", "-o", "out.json")
    with started(*mine, stderr=terminal.device) as process:
        terminal.wait_for("%")
        sent = time.monotonic()
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE) == 1
        assert time.monotonic() - sent < 1
    assert b"Traceback" not in terminal.read()
    assert sorted(os.listdir()) == ["hard.jsonl", "out.json", "sales.csv"]
    assert Path("out.json").read_text() == "old"


def test_a_command_that_does_not_heed_ctrl_c_is_cleaned_up_and_ended():
    script = (
        "import hashlib, os, signal; from streamminer.cli import process\n"
        "with process.owned(), process.cleaned_up(lambda: os.remove('sales.csv')):\n"
        "    print(flush=True); hashlib.pbkdf2_hmac('sha256', b'', b'', 2**31 - 1)"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            time.sleep(0.1)
            sent = time.monotonic()
            process.send_signal(signal.SIGINT)
            assert process.wait(10) == 1
            assert time.monotonic() - sent < 1
        finally:
            process.kill()
    assert os.listdir() == []


def test_a_closed_pipe_ends_the_command_quietly():
    Path("wide.jsonl").write_text(baskets({f"i{item}": 1 for item in range(16)}))
    mine = ("mine", "-", "--min-utility", "1", "--kind", "all", "--format", "spmf")
    with open("wide.jsonl") as piped, started(*mine, "--log-level", "warning", stdin=piped) as job:
        assert job.stdout.readline().endswith(b"#UTIL: 16\n")
        job.stdout.close()
        assert (job.wait(PATIENCE), job.stderr.read()) == (1, b"")


def test_a_disk_that_fills_under_unbuffered_output_is_an_error(cli, monkeypatch):
    mine = ("mine", "sales.csv", "--format", "spmf")
    room = len(cli(*mine).out) - 1
    monkeypatch.setenv("PYTHONUNBUFFERED", "1")

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    with open("out", "wb") as out, started(*mine, stdout=out, preexec_fn=limit) as process:
        assert process.wait(PATIENCE) == 1
        assert b"cannot write to standard output" in process.stderr.read()


def test_run_draws_a_table_on_a_terminal(terminal):
    Path("in.jsonl").write_text(baskets({"early": 1}, {"[red]tea": 7, "\x1b[2Jjam": 3}))
    run = ("run", "in.jsonl", "--state", "state", "--window", "1")
    with started(*run, stdout=terminal.device, stderr=terminal.device) as process:
        assert terminal.wait_for_exit(process) == 0
    assert b"[red]tea" in terminal.written
    assert b"2 snapshots" in terminal.written
    assert b"\x1b[2J" not in terminal.written
    assert b'"schema"' not in terminal.written


def test_ctrl_c_ends_the_demo_with_the_terminal_and_disk_as_they_were(terminal, monkeypatch):
    Path("temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(Path("temporary").resolve()))
    with started("demo", stdout=terminal.device, stderr=terminal.device) as process:
        terminal.wait_for("Soon on promotion")
        assert b"http://127.0.0.1:" in terminal.written
        assert os.listdir("temporary")
        process.send_signal(signal.SIGINT)
        assert terminal.wait_for_exit(process) == 0
    assert terminal.written.rindex(SHOW_CURSOR) > terminal.written.rindex(HIDE_CURSOR)
    assert os.listdir("temporary") == []


def test_compiling_is_announced_once_and_only_when_it_happens(caplog):
    caplog.set_level("INFO", "streamminer")
    double = numba.njit(lambda number: number * 2)
    with compile_notice():
        assert (double(1), double(1.5)) == (2, 3)
    with compile_notice():
        assert double(2) == 4
    assert ["compiling" in message for message in caplog.messages] == [True]
