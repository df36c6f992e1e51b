import random
from datetime import UTC, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest

from streamminer.mining.trend import MAX_POINTS, trend
from streamminer.model.batch import NO_TIME
from streamminer.model.times import DAY, EARLIEST, HOUR, LATEST, parse_time, to_datetime
from tests.answers.samples import batch_of, random_baskets, summed

MARCH = parse_time("2025-03-20T00:00:00Z")


def tally(baskets, items):
    holders = [row for row in map(summed, baskets) if set(items) <= set(row)]
    return len(baskets), len(holders), sum(row[item] for row in holders for item in items)


def in_batches(rng, baskets, times):
    cuts = [0, *sorted(rng.choices(range(len(baskets)), k=4)), len(baskets)]
    return (batch_of(baskets[start:stop], times[start:stop]) for start, stop in pairwise(cuts))


@pytest.mark.parametrize("seed", range(20))
def test_a_trend_by_time_equals_brute_force(seed):
    rng = random.Random(seed)
    baskets, items = random_baskets(rng, 150, "abcd"), rng.sample("abcd", rng.randint(1, 2))
    span = [10**7, 5 * HOUR, 20 * DAY, 300 * DAY, 40_000 * DAY][seed % 5]
    zone = [UTC, ZoneInfo("Europe/Paris"), ZoneInfo("Asia/Kathmandu")][seed % 3]
    times = sorted(MARCH + rng.randrange(-span // 4, span) for _ in baskets)
    if seed % 2:
        rng.shuffle(times)
    points = trend(in_batches(rng, baskets, times), items, 0, zone)
    assert 6 <= len(points) <= MAX_POINTS
    assert sum(point.transactions for point in points) == len(baskets)
    for point in points:
        inside = [point.start <= to_datetime(time, zone) < point.end for time in times]
        chosen = [basket for basket, keep in zip(baskets, inside, strict=True) if keep]
        assert (point.transactions, point.support, point.utility) == tally(chosen, items)
        if point.end - point.start >= timedelta(days=7):
            assert point.start.strftime("%a %H:%M") == "Mon 00:00"


@pytest.mark.parametrize(("count", "step"), [(1, 1), (60, 1), (61, 5), (777, 50)])
def test_without_times_a_trend_is_by_runs_of_transactions(count, step):
    rng = random.Random(count)
    baskets = random_baskets(rng, count, "abc")
    points = trend(in_batches(rng, baskets, [MARCH] * (count - 1) + [NO_TIME]), ["a", "b"], 0)
    assert [(p.start, p.first, p.transactions, p.support, p.utility) for p in points] == [
        (None, first, *tally(baskets[first : first + step], "ab"))
        for first in range(0, count, step)
    ]


def test_extreme_histories():
    assert trend([], ["a"], 0) == ()
    large = batch_of([[("a", 2**61 + 1)]] * 9, [EARLIEST] + [LATEST] * 8)
    points = trend([large], ["a"], 0)
    assert (points[0].utility, points[-1].utility) == (2**61 + 1, 2**64 + 8)
