"""Collects what the workers find, and raises the bar for `--top` and for the limits."""

import threading
from typing import NamedTuple

import numpy as np

from streamminer.index.primitives import grown
from streamminer.jit import kernel
from streamminer.search.found import Found, first_of, make_found
from streamminer.search.rules import NO_LIMIT, Bar, clears

MAX_LETTERS = 200_000_000
"""The most items that an answer's itemsets hold in all: 2.4 GB with their unit arrays."""


class Goal(NamedTuple):
    floor: int
    top: int | None
    capacity: int
    """The most itemsets to hold."""
    candidates: int
    """The most candidates for a pass of UP-Growth to check."""
    with_units: bool
    short_ties_only: bool = False
    """Drop ties that are too long for the top, as items worth 0 make exponentially many."""
    gives_up: bool = False
    """Stop when a limit is passed, rather than raise the bar."""
    counting: bool = False
    """Keep no items: all that is wanted is where the bar ends up."""


class Harvest:
    """Holds every itemset found so far that clears `bar`."""

    def __init__(self, goal: Goal, bar: Bar) -> None:
        self.bar = bar
        self.overflowed = False
        """A limit has raised the bar."""
        self.has_top = False
        self._goal = goal
        self._found = make_found(0, 0, goal.with_units)
        self._itemsets = self._letters = 0
        self._next_sifting = min(goal.top or NO_LIMIT, goal.capacity + 1)
        self._lock = threading.Lock()

    @property
    def is_full(self) -> bool:
        """Whether nothing below the bar could be in the answer."""
        return self.overflowed or self.has_top

    def add(self, found: Found) -> None:
        if not len(found.heads):
            return
        with self._lock:
            kept = first_of(found, len(found.heads), 0) if self._goal.counting else found
            used = (self._itemsets, self._letters, self._letters)
            self._found = Found(*map(_appended, self._found, used, kept))
            self._itemsets += len(found.heads)
            self._letters += len(found.letters) or int(found.heads["length"].sum())
            if self._itemsets >= self._next_sifting or self._letters > MAX_LETTERS * 9 // 8:
                self._sift()

    def raise_to(self, bar: Bar, overflowed: bool) -> None:
        """Adopt the bar of another harvest with the same goal."""
        if bar.utility > self.bar.utility:
            self.bar = bar
            self.overflowed |= overflowed

    def finish(self) -> Found:
        self._sift()
        return first_of(self._found, self._itemsets, self._letters)

    def _sift(self) -> None:
        top, capacity = self._goal.top, self._goal.capacity
        self._drop_below(self.bar)
        self.has_top = top is not None and self._itemsets >= top
        if top is not None and self.has_top:
            self._drop_below(self._bar_for_top(top))
        if self._itemsets > capacity or self._letters > MAX_LETTERS:
            self._drop_below(self._bar_for_limits(capacity))
            self.overflowed = True
            self.has_top = top is not None and self._itemsets >= top
        wanted = min(top or NO_LIMIT, capacity + 1)
        self._next_sifting = max(wanted, self._itemsets * 9 // 8 + 1)

    def _bar_for_top(self, top: int) -> Bar:
        heads = self._found.heads[: self._itemsets]
        utilities = heads["utility"]
        last = int(np.partition(utilities, -top)[-top])
        if not self._goal.short_ties_only:
            return Bar(last)
        needed = top - np.count_nonzero(utilities > last)
        return Bar(last, int(np.sort(heads["length"][utilities == last])[needed - 1]))

    def _bar_for_limits(self, capacity: int) -> Bar:
        heads = self._found.heads[: self._itemsets]
        if self._letters > MAX_LETTERS:
            letters = np.cumsum(heads["length"][np.argsort(-heads["utility"])], dtype=np.int64)
            capacity = min(capacity, int(np.searchsorted(letters, MAX_LETTERS, "right")))
        return Bar(int(np.partition(heads["utility"], -capacity - 1)[-capacity - 1]) + 1)

    def _drop_below(self, bar: Bar) -> None:
        self.bar = bar
        if not _all_clear(self._found, self._itemsets, bar):
            self._itemsets, self._letters = _keep_clearing(self._found, self._itemsets, bar)


def _all_clear(found: Found, itemsets: int, bar: Bar) -> bool:
    least = found.heads["utility"][:itemsets].min(initial=2**63 - 1)
    return bool(least >= bar.utility + (bar.tie_length < NO_LIMIT))


def _appended(column: np.ndarray, used: int, more: np.ndarray) -> np.ndarray:
    if not len(more):
        return column
    if used + len(more) > len(column):
        column = grown(column, used, 6 * (used + len(more)))
    column[used : used + len(more)].view(np.uint8)[:] = more.view(np.uint8)
    return column


@kernel
def _keep_clearing(found: Found, itemsets: int, bar: Bar) -> tuple[int, int]:
    kept = read = written = 0
    for index in range(itemsets):
        head = found.heads[index]
        length = head.length
        if clears(bar, head.utility, length):
            found.heads[kept] = head
            for entry in range(length if len(found.letters) else 0):
                found.letters[written + entry] = found.letters[read + entry]
            for entry in range(length if len(found.units) else 0):
                found.units[written + entry] = found.units[read + entry]
            kept += 1
            written += length
        read += length
    return kept, written
