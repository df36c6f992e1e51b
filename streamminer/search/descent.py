"""Chooses the thresholds to search at, so that every answer is exact for the one that it states.

The direct pass starts at the goal's floor and usually finishes alone. When it drags on, it takes
turns with probes, which come down from the ceiling. A probe that finishes is an exact answer to
fall back on, and one that fills up raises the direct pass's bar.
"""

from collections.abc import Callable
from typing import NamedTuple

from streamminer.jit import clock
from streamminer.search.found import Found
from streamminer.search.harvest import Goal
from streamminer.search.passes import Pass

_FIRST_TURN_SECONDS = 0.1
_PROBES_PER_TURN = 4
_SHARE_OF_LIMIT_UNDISTURBED = 0.25
# UP-Growth stops closing in on the threshold where its candidates run out within 1/this.
_CLOSE_ENOUGH = 100


class Outcome(NamedTuple):
    found: Found | None
    """Everything at or above `threshold`; None if no pass finished."""
    threshold: int
    complete: bool
    candidates: int


class Descent:
    def __init__(
        self, start_pass: Callable[[int], Pass], goal: Goal, ceiling: int, deadline: float
    ) -> None:
        self._start_pass, self._goal = start_pass, goal
        self._deadline, now = deadline, clock()
        self._undisturbed_until = now + (deadline - now) * _SHARE_OF_LIMIT_UNDISTURBED
        self._direct = start_pass(goal.floor)
        self._fallback: Pass | None = None
        self._finished = ceiling + 1
        """Everything at or above this is known."""
        self._gap = self._finished // 2

    def run(self, head_start: float) -> Outcome:
        """`head_start` is about what a pass costs when it is easy, in seconds."""
        turn = _FIRST_TURN_SECONDS
        until = clock() + head_start + turn
        while not self._direct.run(min(until, self._deadline)):
            if clock() >= self._deadline:
                return self._outcome(self._fallback)
            if self._direct.exhausted:
                return self._close_in()
            if self._wants_probes():
                if self._probe_for(turn / 2):
                    return self._outcome(self._fallback)
                turn *= 1.5
            until = clock() + turn
        return self._outcome(self._direct)

    def _wants_probes(self) -> bool:
        rising = self._goal.top is not None or self._direct.harvest.overflowed
        return rising or clock() >= self._undisturbed_until

    def _probe_for(self, seconds: float) -> bool:
        """True if a probe has found the whole answer."""
        stop = min(clock() + seconds, self._deadline)
        while clock() < stop:
            room = self._finished - self._direct.harvest.bar.utility
            self._gap = min(self._gap, room // 2)
            if self._gap < 1:
                break
            threshold = self._finished - self._gap
            until = min(clock() + seconds / _PROBES_PER_TURN * 2, self._deadline)
            if self._probe(threshold, until):
                if self._fallback is not None and self._fallback.harvest.is_full:
                    return True
                self._gap *= 2
            else:
                self._gap = max(1, self._gap // 2)
        return False

    def _probe(self, threshold: int, until: float) -> bool:
        probe = self._start_pass(threshold)
        finished = probe.run(until)
        if finished:
            probe.harvest.finish()
            self._fallback, self._finished = probe, threshold
        elif probe.harvest.is_full:
            self._direct.harvest.raise_to(probe.harvest.bar, probe.harvest.overflowed)
        return finished

    def _close_in(self) -> Outcome:
        """Bisect for about the lowest threshold that has few enough candidates."""
        too_low = self._goal.floor
        while self._finished - too_low > max(1, self._finished // _CLOSE_ENOUGH):
            threshold = (too_low + self._finished) // 2
            if not self._probe(threshold, self._deadline):
                too_low = threshold
            full = self._fallback is not None and self._fallback.harvest.is_full
            if full or clock() >= self._deadline:
                break
        return self._outcome(self._fallback)

    def _outcome(self, finished: Pass | None) -> Outcome:
        if finished is None:
            return Outcome(None, self._finished, False, self._direct.candidates)
        harvest = finished.harvest
        found = harvest.finish()
        complete = harvest.has_top or harvest.bar.utility == self._goal.floor
        return Outcome(found, harvest.bar.utility, complete, finished.candidates)
