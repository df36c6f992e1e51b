"""Which rows cannot be read, and why."""

import functools
from collections.abc import Callable

import numpy as np

from streamminer.formats.reading.decoded import Notify
from streamminer.model.arrays import Flags, Int64s
from streamminer.model.errors import InputError


def quote(value: object) -> str:
    """A user's value, short and inert, for a one-line message."""
    text = str(value)
    return repr(text if len(text) <= 60 else f"{text[:57]}...")


class Faults:
    """Checks run on whole columns; a reason is put in words only when it is wanted."""

    def __init__(self, rows: int, place: Callable[[int], str] = str) -> None:
        self.place = place
        self.dropped: Flags = np.zeros(rows, np.bool_)
        self._found: list[tuple[Int64s, Callable[[int], str]]] = []

    def ignore(self, rows: Flags | Int64s) -> None:
        """Drop rows that hold no data, such as empty ones, without complaint."""
        self.dropped[rows] = True

    def add(self, rows: Flags | Int64s, reason: str | Callable[[int], str]) -> None:
        """A row keeps the first reason given for it."""
        found = np.flatnonzero(rows) if rows.dtype == np.bool_ else rows.astype(np.int64)
        found = found[~self.dropped[found]]
        if len(found):
            self.dropped[found] = True
            self._found.append((found, reason if callable(reason) else lambda _: reason))

    def branch(self) -> "Faults":
        """For checks that run on another thread; `merge` takes them back."""
        other = Faults(0, self.place)
        other.dropped = self.dropped.copy()
        return other

    def merge(self, other: "Faults") -> None:
        for rows, reason in other._found:
            self.add(rows, reason)

    def add_lines(self, lines: "Faults", offsets: Int64s) -> None:
        """A bad line spoils its row, which holds the lines `offsets[row]:offsets[row + 1]`."""
        for found, reason in lines._found:
            rows, first = np.unique(np.searchsorted(offsets, found, "right") - 1, return_index=True)
            self.add(rows, functools.partial(_line_reason, reason, rows, found[first]))

    def reasons(self) -> dict[int, str]:
        return {row: reason(row) for rows, reason in self._found for row in rows.tolist()}

    def settle(self, skip_bad: bool, notify: Notify, *, can_skip: bool = True) -> None:
        """Stop at the first bad row, or say how many are skipped."""
        if self._found:
            rows, reason = min(self._found, key=lambda found: found[0].min())
            row = int(rows.min())
            first = f"{self.place(row)}: {reason(row)}"
            if not can_skip:
                raise InputError(first)
            settle(first, sum(len(rows) for rows, _ in self._found), skip_bad, notify)


def settle(first: str, count: int, skip_bad: bool, notify: Notify) -> None:
    rows = "1 bad row" if count == 1 else f"{count:,} bad rows"
    if not skip_bad:
        raise InputError(f"{first} (--skip-bad would skip {rows})")
    notify(f"skipped {rows}, the first at {first}")


def _line_reason(reason: Callable[[int], str], rows: Int64s, lines: Int64s, row: int) -> str:
    return reason(int(lines[np.searchsorted(rows, row)]))
