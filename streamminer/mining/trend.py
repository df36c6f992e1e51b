"""An itemset's utility over a history of any length, in one pass and a few dozen points."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta, tzinfo

import numpy as np

from streamminer.mining.baskets import item_names, occurrences
from streamminer.model.answers import TrendPoint
from streamminer.model.arrays import Int64s
from streamminer.model.batch import NO_TIME, Batch
from streamminer.model.money import to_decimal
from streamminer.model.times import DAY, EARLIEST, HOUR, LATEST, MINUTE, SECOND, to_datetime

MAX_POINTS = 60

# Each step divides the next, so that points can be merged when the history outgrows a step.
_TIME_STEPS = [
    *[SECOND, 5 * SECOND, 15 * SECOND, MINUTE, 5 * MINUTE, 15 * MINUTE, HOUR, 6 * HOUR, DAY],
    *[7 * DAY * weeks for weeks in (1, 4, 52, 520, 5200, 52000)],
]
_COUNT_STEPS = [factor * 10**power for power in range(18) for factor in (1, 5)]
_FIRST_MONDAY = 4 * DAY


def trend(
    history: Iterable[Batch], items: Iterable[str], decimals: int, zone: tzinfo = UTC
) -> tuple[TrendPoint, ...]:
    """By the clock in `zone` if every transaction has a time, else by runs of transactions."""
    names = item_names(items)
    by_count, by_time = _Series(_COUNT_STEPS), _Series(_TIME_STEPS)
    seen, timed = 0, True
    for batch in filter(len, history):
        rows, table = occurrences(batch, names)
        utilities = table.sum(axis=1)
        by_count.add(np.arange(seen, seen + len(batch)), rows, utilities)
        seen += len(batch)
        timed = timed and bool(batch.times.min() != NO_TIME)
        if timed:
            by_time.add(_wall_clock(batch.times, zone) - _FIRST_MONDAY, rows, utilities)
    series = by_time if timed else by_count
    points, first = [], 0
    for slot in series.slots():
        start, end = (_time(s * series.step, zone) if timed else None for s in (slot, slot + 1))
        utility = to_decimal(series.units[slot], decimals)
        count = series.transactions[slot]
        points.append(TrendPoint(start, end, first, count, series.supports[slot], utility))
        first += count
    return tuple(points)


class _Series:
    """Sums by slot, where a slot is `step` positions wide."""

    def __init__(self, steps: Sequence[int]) -> None:
        self._steps = iter(steps)
        self.step = next(self._steps)
        self.transactions: Counter[int] = Counter()
        self.supports: Counter[int] = Counter()
        self.units: Counter[int] = Counter()

    def slots(self) -> range:
        return range(min(self.transactions, default=0), max(self.transactions, default=-1) + 1)

    def add(self, positions: Int64s, rows: Int64s, utilities: Int64s) -> None:
        """Count a transaction at each position. Those at `rows` hold the itemset."""
        ends = [int(positions.min()), int(positions.max())]
        self._widen(ends + [slot * self.step for slot in self.transactions])
        lowest = ends[0] // self.step
        slots = positions // self.step - lowest
        counts = np.bincount(slots)
        supports = np.bincount(slots[rows], minlength=len(counts))
        # In two halves, as a history may be worth more than 64 bits hold.
        high, low = np.zeros((2, len(counts)), np.int64)
        np.add.at(high, slots[rows], utilities >> 32)
        np.add.at(low, slots[rows], utilities & 0xFFFFFFFF)
        for slot in np.flatnonzero(counts).tolist():
            self.transactions[lowest + slot] += int(counts[slot])
            self.supports[lowest + slot] += int(supports[slot])
            self.units[lowest + slot] += (int(high[slot]) << 32) + int(low[slot])

    def _widen(self, positions: list[int]) -> None:
        while max(positions) // self.step - min(positions) // self.step >= MAX_POINTS:
            wider = next(self._steps)
            for sums in (self.transactions, self.supports, self.units):
                narrow = list(sums.items())
                sums.clear()
                for slot, value in narrow:
                    sums[slot * self.step // wider] += value
            self.step = wider


def _wall_clock(times: Int64s, zone: tzinfo) -> Int64s:
    if zone is UTC:
        return times
    # Clocks change only on a quarter hour.
    quarters, places = np.unique(times - times % (15 * MINUTE), return_inverse=True)
    offsets = [to_datetime(time, zone).utcoffset() or timedelta() for time in quarters.tolist()]
    return times + np.array(offsets, "timedelta64[us]").astype(np.int64)[places]


def _time(position: int, zone: tzinfo) -> datetime:
    return to_datetime(min(max(position + _FIRST_MONDAY, EARLIEST), LATEST)).replace(tzinfo=zone)
