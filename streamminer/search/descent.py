"""Chooses the thresholds to search at, so that every answer is exact for the one that it states.

The direct pass starts at the goal's floor and usually finishes alone. When it drags on, it takes
turns with probes, which come down from the ceiling. A probe that finishes is an exact answer to
fall back on, and one that fills up raises the direct pass's bar.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from streamminer.jit import clock
from streamminer.search.found import Found
from streamminer.search.harvest import Goal
from streamminer.search.passes import Pass

_LEAST_HEAD_START, _LEAST_PROBE_SECONDS = 0.1, 0.015
# The direct pass's turn, as a multiple of the last probe's time.
_TURN, _TURN_PAST_LIMIT = 2, 0.2
_SHARE_OF_LIMIT_UNDISTURBED = 0.25
# UP-Growth stops closing in on the threshold where its candidates run out within 1/this.
_CLOSE_ENOUGH = 100


class Outcome(NamedTuple):
    found: Found | None
    """Everything at or above `threshold`; None if no pass finished."""
    threshold: int
    complete: bool
    candidates: int
    overflowed: bool = False
    """It gave up, as there are too many itemsets below `threshold`."""


StartPass = Callable[[Goal, int], Pass]


def search(start: StartPass, goal: Goal, ceiling: int, deadline: float, easy: float) -> Outcome:
    """`easy` is about what a pass costs when it is easy, in seconds."""
    outcome = _Descent(start, goal._replace(gives_up=True), ceiling, deadline).run(easy)
    if not outcome.overflowed:
        return outcome
    # Finding the lowest threshold that fits the limits sheds many itemsets, so only count them.
    counting = goal._replace(floor=outcome.threshold, counting=True)
    fitting = _Descent(start, counting, ceiling, (clock() + deadline) / 2).run(easy).threshold
    outcome = _Descent(start, goal._replace(floor=fitting), ceiling, deadline).run(easy)
    found = 0 if outcome.found is None else len(outcome.found.heads)
    return outcome._replace(complete=goal.top is not None and found >= goal.top)


class _Descent:
    def __init__(self, start: StartPass, goal: Goal, ceiling: int, deadline: float) -> None:
        self._start_pass, self._goal = partial(start, goal), goal
        self._deadline, now = deadline, clock()
        self._undisturbed_until = now + (deadline - now) * _SHARE_OF_LIMIT_UNDISTURBED
        self._direct = self._start_pass(goal.floor)
        self._fallback: Pass | None = None
        self._finished = ceiling + 1
        """Everything at or above this is known."""
        self._gap, self._allowance = self._finished // 2, _LEAST_PROBE_SECONDS

    def run(self, easy: float) -> Outcome:
        turn = easy + _LEAST_HEAD_START
        while not self._direct.run(min(clock() + turn, self._deadline)):
            if self._goal.gives_up and self._direct.harvest.overflowed:
                return Outcome(None, self._direct.harvest.bar.utility, False, 0, overflowed=True)
            if self._direct.exhausted:
                return self._close_in()
            started = clock()
            if started < self._deadline and self._wants_probes():
                self._probe_lower()
            if self._has_whole_answer() or clock() >= self._deadline:
                return self._outcome(self._fallback)
            # Past a limit, the direct pass mostly finds what a higher bar will throw away.
            share = _TURN_PAST_LIMIT if self._direct.harvest.overflowed else _TURN
            turn = share * max(clock() - started, _LEAST_PROBE_SECONDS)
        return self._outcome(self._direct)

    def _wants_probes(self) -> bool:
        rising = self._goal.top is not None or self._direct.harvest.overflowed
        return rising or clock() >= self._undisturbed_until

    def _has_whole_answer(self) -> bool:
        return self._fallback is not None and self._fallback.harvest.is_full

    def _probe_lower(self) -> None:
        """Step down by a gap that widens after a success and narrows after a failure."""
        gap = min(self._gap, (self._finished - self._direct.harvest.bar.utility) // 2)
        if gap < 1:
            return
        started = clock()
        if self._probe(self._finished - gap, min(started + self._allowance, self._deadline)):
            self._gap = 2 * gap
            self._allowance = max(self._allowance, 4 * (clock() - started))
        else:
            self._gap = max(1, gap // 3)
            self._allowance *= 1.3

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
            if self._has_whole_answer() or clock() >= self._deadline:
                break
        return self._outcome(self._fallback)

    def _outcome(self, finished: Pass | None) -> Outcome:
        if finished is None:
            return Outcome(None, self._finished, False, self._direct.candidates)
        harvest = finished.harvest
        found = harvest.finish()
        complete = harvest.has_top or harvest.bar.utility == self._goal.floor
        return Outcome(found, harvest.bar.utility, complete, finished.candidates)
