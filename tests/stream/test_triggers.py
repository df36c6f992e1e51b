"""What the service publishes, and when."""

import threading
import time
from datetime import UTC, datetime

import numpy as np
import pytest

from streamminer.mining.live import LiveWindow
from streamminer.model.query import Query
from streamminer.model.times import DAY, HOUR, SECOND, format_time, parse_time
from streamminer.service import pacing
from streamminer.windows.options import Extent
from streamminer.windows.plan import Grid, Plan
from tests import oracle
from tests.stream.support import (
    EVERYTHING,
    KEYED,
    START,
    Feed,
    itemsets,
    lines_of,
    published,
    run,
    running,
    sale,
    service,
    shop,
    sizes,
    until,
)


def ends(snapshots):
    return [parse_time(snapshot["window"]["end"]) // SECOND - START for snapshot in snapshots]


def numbers(snapshots):
    return [(snapshot["sequence"], snapshot["revision"]) for snapshot in snapshots]


@pytest.fixture
def quick_idle(monkeypatch):
    monkeypatch.setattr(pacing, "IDLE", SECOND // 20)


def test_count_windows_slide_and_the_end_publishes_the_rest(tmp_path):
    messages = shop(25)
    run(tmp_path, messages, window=12, every=10)
    expected = [messages[:10], messages[8:20], messages[13:]]
    assert [itemsets(snapshot) for snapshot in published(tmp_path)] == [
        oracle.mine(list(map(lines_of, window)), **EVERYTHING) for window in expected
    ]
    run(tmp_path, window=12, every=10)
    assert numbers(published(tmp_path)) == [(1, 0), (2, 0), (3, 0)]


def test_time_windows_end_on_multiples_of_the_trigger(tmp_path):
    run(tmp_path, [sale({"a": 1}, at) for at in (5, 59, 60, 130)], window="2m", every="1m")
    assert ends(published(tmp_path)) == [60, 120, 180]
    assert sizes(published(tmp_path)) == [2, 3, 2]


def test_days_begin_at_local_midnight_when_the_clocks_change():
    day = Extent(span=DAY)
    grid = Grid(Plan(window=day, every=day, timezone="Europe/Paris"))
    end = grid.after(parse_time("2024-03-31T12:00:00Z"))
    assert format_time(end) == "2024-03-31T22:00:00Z"
    assert format_time(grid.start(end)) == "2024-03-30T23:00:00Z"


@pytest.mark.parametrize("every", [HOUR // 2, HOUR, 3 * HOUR // 2, 2 * HOUR, 7 * DAY])
@pytest.mark.parametrize("change", ["2024-03-10T07:00:00Z", "2024-11-03T06:00:00Z"])
def test_tumbling_windows_neither_overlap_nor_leave_a_gap(every, change):
    grid = Grid(Plan(window=Extent(span=every), every=Extent(span=every), timezone="EST5EDT"))
    for time_ in range(parse_time(change) - 4 * HOUR, parse_time(change) + 4 * HOUR, HOUR // 4):
        assert grid.start(grid.after(time_)) == grid.floor(time_) <= time_ < grid.after(time_)


def test_the_end_publishes_its_window_though_all_came_between_two(tmp_path):
    for _ in range(2):
        run(tmp_path, window="10m", every="1h", messages=[sale({"a": 1}, 5, "r")])
    (snapshot,) = published(tmp_path)
    assert (snapshot["window"]["end"], snapshot["itemsets"]) == ("2023-11-14T23:00:00Z", [])


def test_a_long_gap_gives_one_empty_snapshot(tmp_path):
    messages = [sale({"a": 1}, 0), sale({"b": 1}, 10**7)]
    run(tmp_path, messages, window="1s", query={"min_utility": "50%"})
    assert sizes(published(tmp_path)) == [1, 0, 1]
    assert published(tmp_path)[1]["changes"]["left"][0]["items"] == ["a"]


def test_grace_waits_for_a_straggler_and_a_later_one_revises_its_window(tmp_path):
    times = (10, 110, 20, 130, 30, 400)
    status = run(tmp_path, [sale({"a": 1}, at) for at in times], window="1m")
    snapshots = published(tmp_path)
    assert list(zip(ends(snapshots), sizes(snapshots), numbers(snapshots), strict=True)) == [
        (60, 2, (1, 0)),
        (60, 3, (1, 1)),
        (120, 1, (2, 0)),
        (180, 1, (3, 0)),
        (240, 0, (4, 0)),
        (420, 1, (5, 0)),
    ]
    assert snapshots[1]["changes"]["rose"][0]["previous_utility"] == 2
    assert status.late == 1


def test_a_file_that_grows_within_its_last_window_revises_it(tmp_path):
    for at in (10, 20):
        run(tmp_path, [sale({"a": 1}, at)], window="2m", every="1m")
    assert (numbers(published(tmp_path)), sizes(published(tmp_path))) == ([(1, 0), (1, 1)], [1, 2])


def test_partitions_far_apart_give_the_windows_of_sorted_input(tmp_path):
    messages, settings = shop(90), {"window": "3m", "every": "1m", "grace": "0"}
    run(tmp_path / "sorted", messages, **settings)
    feed = Feed(partitions=3)
    for partition in (2, 0, 1):
        share, unread = messages[partition::3], {0: 1, 1: 1} if partition == 2 else {}
        feed.send(share[:20], partition, lags=unread | {partition: 10})
        feed.send(share[20:], partition, lags={partition: 0})
    feed.end()
    assert run(tmp_path, source=feed, **settings).late == 0
    assert published(tmp_path) == published(tmp_path / "sorted")


def test_an_idle_partition_holds_nothing_up_but_a_lagging_one_does(tmp_path, quick_idle):
    feed = Feed(partitions=2)
    with running(service(tmp_path, feed, window="1m", grace="1h")) as made:
        feed.send([sale({"a": 1}, 0), sale({"a": 1}, 3700)], lags={1: 5})
        until(lambda: made.status().transactions == 2)
        time.sleep(0.3)
        assert published(tmp_path) == []
        feed.send([], 1, lags={1: 0})
        assert ends(until(lambda: published(tmp_path))) == [60]


def test_a_quiet_stream_closes_its_last_window_and_basket(tmp_path, quick_idle):
    feed, reading = Feed(), {"events": True, "gap": "100ms"}
    with running(service(tmp_path, feed, window="1h", grace="0", reading=reading)):
        feed.send([sale({"a": 1}, 5, "v"), sale({"b": 2}, 5, "v")])
        (snapshot,) = until(lambda: published(tmp_path))
        assert itemsets(snapshot)[0] == (("a", "b"), 3, 1, (1, 2))
        feed.send([sale({"a": 5}, 7, "w")])
        until(lambda: len(published(tmp_path)) == 2)
    assert (numbers(published(tmp_path)), sizes(published(tmp_path))) == ([(1, 0), (1, 1)], [1, 2])


def test_without_window_or_trigger_a_live_source_publishes_by_the_clock(tmp_path, monkeypatch):
    monkeypatch.setattr(pacing, "TICK", SECOND // 20)
    feed = Feed()
    with running(service(tmp_path, feed)):
        for count in (1, 2):
            feed.send([sale({"a": 1})])
            until(lambda: len(published(tmp_path)) == count)  # noqa: B023
        time.sleep(0.2)
    assert sizes(published(tmp_path)) == [1, 2]


def test_a_record_from_the_future_moves_no_clock(tmp_path):
    ahead = int(datetime.now(UTC).timestamp()) + 3700 - START
    status = run(tmp_path, [sale({"a": 1}, at) for at in (0, ahead, 10)], window="1m")
    assert (sizes(published(tmp_path)), status.late, status.rejected) == ([2], 0, 1)


def test_a_resend_counts_once_though_its_record_has_a_new_timestamp(tmp_path):
    feed, message = Feed(), sale({"a": 1}, id="r1")
    feed.send([message, message], times=(START + np.array([1, 2])) * SECOND)
    feed.end()
    assert run(tmp_path, source=feed, window="1m").duplicates == 1
    assert (ends(published(tmp_path)), sizes(published(tmp_path))) == ([60], [1])


def test_each_key_and_named_query_has_its_own_sequence(tmp_path):
    messages = [sale({"a": 1, "b": n}, key=key) for n, key in enumerate("xyxxyx")]
    queries = {"best": Query(top=1), "pairs": Query(min_length=2)}
    run(tmp_path, messages, window=2, queries=queries, **KEYED)
    found = [(s["name"], s["key"], s["sequence"]) for s in published(tmp_path)]
    order = [(None, 1), ("x", 1), (None, 2), ("y", 1), (None, 3), ("x", 2)]
    assert found == [(name, *place) for place in order for name in queries]
    assert ["changes" in s for s in published(tmp_path)] == [place[2] > 1 for place in found]


def test_only_on_change_also_across_a_restart(tmp_path):
    for utilities in ((1, 1), (1, 2, 2)):
        run(tmp_path, [sale({"a": u}) for u in utilities], window=1, only_on_change=True)
    assert [(s["sequence"], itemsets(s)[0][1]) for s in published(tmp_path)] == [(1, 1), (2, 2)]


@pytest.mark.parametrize("window", [10, "100s"])
def test_mining_never_blocks_ingest_and_skipping_is_counted(tmp_path, window):
    feed, release, messages = Feed(), threading.Event(), shop(100)
    made = service(tmp_path, feed, window=window, grace="0", skip_to_newest=True)
    made.subscribe(lambda _: release.wait(60))
    with running(made):
        feed.send(messages[:11])
        until(lambda: made.status().snapshots == 1)
        feed.send(messages[11:95])
        until(lambda: made.status().transactions == 95)
        assert (made.status().triggers_waiting, made.status().backlog) == (8, 84)
        release.set()
        until(lambda: len(published(tmp_path)) == 2)
        assert made.status().skipped_triggers == 7
    expected = oracle.mine(list(map(lines_of, messages[80:90])), **EVERYTHING)
    assert (numbers(published(tmp_path))[1], itemsets(published(tmp_path)[1])) == ((2, 0), expected)


def test_a_limit_or_a_loss_making_window_does_not_stop_the_service(tmp_path):
    messages = [sale({"a": 1, "b": 2, "c": 4}), sale({"a": -5}), sale({"a": 1})]
    query = {"kind": "all", "min_utility": "1%", "max_results": 3}
    assert run(tmp_path, messages, window=1, query=query).incomplete == 2
    found = [(s["complete"], s["min_utility"], len(s["itemsets"])) for s in published(tmp_path)]
    assert found == [(False, 5, 3), (False, None, 0), (True, 0.01, 1)]


def test_a_trigger_adds_and_removes_only_the_difference(tmp_path, monkeypatch):
    added, add = [], LiveWindow.add
    monkeypatch.setattr(
        LiveWindow, "add", lambda w, batch: added.append((w, len(batch))) or add(w, batch)
    )
    run(tmp_path, shop(200), window="10m", every="1m")
    assert len(published(tmp_path)) == 34
    assert len({id(window) for window, _ in added}) == 1
    assert sum(size for _, size in added) < 220
