"""`mine` and `Miner`, as a Python user meets them."""

import gc
import subprocess
import sys
import tracemalloc

import polars as pl
import pytest

import streamminer
from streamminer import InputError, Miner, MoneyRangeError, mine
from streamminer.store.database import DiskError
from streamminer.store.store import Store
from tests import oracle
from tests.stream.support import EVERYTHING, itemsets, lines_of, sale, shop

DAY = 86_400


def test_importing_the_package_loads_nothing_heavy():
    script = "import sys, streamminer.service.options; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
    assert all(getattr(streamminer, name) for name in streamminer.__all__)


def test_mine_counts_what_a_stream_would():
    messages = shop(30, keys="xy")
    noisy = [*messages, messages[4], {"void": "r7", "key": messages[7]["key"]}, {"void": "none"}]
    kept = messages[:7] + messages[8:]
    assert itemsets(mine(noisy, top=5)) == oracle.mine(list(map(lines_of, kept)), top=5)
    of_x = [lines_of(message) for message in kept if message["key"] == "x"]
    assert itemsets(mine(noisy, key_by="key", key="x", top=5)) == oracle.mine(of_x, top=5)


def test_mine_gathers_events_in_any_order():
    events = [
        sale({item: 1}, at, "v") for item, at in zip("abcd", (0, 9000, 3000, 1500), strict=True)
    ]
    assert [found.items for found in mine(events, events=True)] == [("a", "c", "d"), ("b",)]


def test_events_that_come_late_together_make_one_basket():
    miner = Miner(events=True)
    miner.add([sale({"z": 1}, DAY, "w"), sale({"a": 1}, 0, "v")])
    miner.add([sale({"b": 1}, 5, "v"), sale({"y": 1}, DAY + 1, "w")])
    assert [found.items for found in miner.mine()] == [("a", "b")]


def test_a_void_drops_an_open_basket():
    miner = Miner(events=True)
    miner.add([sale({"a": 1}, 0, "v"), sale({"b": 1}, 0, "w"), {"void": "v"}])
    assert (miner.flush(), [found.items for found in miner.mine()]) == (1, [("b",)])


@pytest.mark.parametrize(
    ("second", "counted"),
    [
        (sale({"b": 2, "a": 1}, 0, "r", "x"), 0),
        (sale({"a": 2, "b": 1}, 0, "r", "x"), 1),
        (sale({"a": 1, "b": 2}, 1, "r", "x"), 1),
        (sale({"a": 1, "b": 2}, 0, "s", "x"), 1),
        (sale({"a": 1, "b": 2}, 0, "x", "r"), 1),
        (sale({"a": 1, "b": 2}, 0, "r"), 1),
        (sale({"a": 1, "b": 2}, 0, None, "x"), 1),
    ],
)
def test_only_the_same_id_time_key_and_lines_are_a_resend(second, counted):
    miner = Miner(window=1)
    assert (
        miner.add(
            [sale({"a": 1, "b": 2}, 0, "r", "x"), *[sale({"a": 1, "b": 2}, 0, None, "x")] * 2]
        )
        == 3
    )
    assert miner.add([second]) == counted


@pytest.mark.parametrize(
    ("dedupe", "between", "counted"),
    [
        (None, [DAY], 0),
        (None, [DAY + 1], 1),
        ("1h", [3601], 1),
        (3, [DAY * 9] * 2, 0),
        (3, [1] * 3, 1),
        (0, [], 1),
    ],
)
def test_how_far_back_a_resend_is_recognised(tmp_path, dedupe, between, counted):
    first = sale({"a": 1}, 0, "r")
    with Miner(1, state=tmp_path, dedupe=dedupe) as miner:
        miner.add([first, *(sale({"b": 1}, at) for at in between)])
    with Miner(1, state=tmp_path, dedupe=dedupe, decimals=2) as miner:
        assert miner.add([first]) == counted


def test_frames_move_the_window_and_answer_every_question():
    frame = pl.DataFrame(
        {"receipt": [1, 1, 2, 2, 3], "item": list("ababa"), "price": [1, 2, 3, 4, 5]}
    )
    miner = Miner(window=2)
    assert (miner.add(frame), miner.add(frame), len(miner)) == (3, 3, 2)
    assert itemsets(miner.mine(min_length=2)) == [(("a", "b"), 7, 1, (3, 4))]
    assert miner.explain("a", "b").utility == miner.explain(["b", "a"]).utility == 7
    assert [found.item for found in miner.suggest("a").suggestions] == ["b"]


@pytest.mark.parametrize("window", [2, "2s"])
def test_a_batch_that_would_overflow_changes_nothing(window):
    miner, big = Miner(window), 3 * 10**12
    miner.add([sale({"a": big}, 0, "first")])
    with pytest.raises(MoneyRangeError, match="--decimals"):
        miner.add([sale({"b": big}, 1, "second")])
    assert [found.items for found in miner.mine()] == [("a",)]
    assert miner.add([sale({"b": big}, 1, "second"), sale({"c": 1}, 2)]) == 2
    assert [found.items for found in miner.mine()] == [("b",), ("c",)]


def test_an_add_that_cannot_be_stored_changes_nothing(tmp_path, monkeypatch):
    def full(*_):
        raise DiskError("full")

    miner, messages = Miner(3, state=tmp_path), shop(5)
    miner.add(messages[:3])
    with monkeypatch.context() as patch, pytest.raises(DiskError):
        patch.setattr(Store, "save_checkpoint", full)
        miner.add(messages[3:])
    assert itemsets(miner.mine(**EVERYTHING)) == oracle.mine(
        [*map(lines_of, messages[:3])], **EVERYTHING
    )
    assert miner.add(messages[3:]) == 2
    del miner
    gc.collect()
    assert len(Miner(state=tmp_path)) == 5


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Miner(window=0), "--window must be above 0"),
        (lambda: Miner(window="1 month"), "--window must be a count"),
        (lambda: Miner(window="1h").add([sale({"a": 1})]), "no time"),
        (lambda: Miner().mine(key="x"), "give --key-by"),
        (lambda: Miner().mine(since="2024-01-01"), "state folder"),
        (lambda: mine([], min_utilty=3), "did you mean 'min_utility'"),
    ],
)
def test_a_wrong_call_says_why(call, message):
    with pytest.raises(InputError, match=message):
        call()


@pytest.mark.parametrize("window", [1000, "1000s"])
def test_memory_stays_flat_under_ever_new_names(window):
    miner, used = Miner(window, key_by="key", dedupe=1000), []
    for turn in range(24):
        if turn == 1:
            tracemalloc.start()
        numbers = range(turn * 1000, (turn + 1) * 1000)
        miner.add([sale({f"item {n}": 1, "a": 1}, n, f"r{n}", "xy"[n % 2]) for n in numbers])
        miner.mine(key="x", top=1)
        gc.collect()
        used.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    # Names that have left are dropped in bulk, so this compares peaks.
    assert max(used[12:]) < 1.15 * max(used[:12])
