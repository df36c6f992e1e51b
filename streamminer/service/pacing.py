"""What the wall clock decides. Each decision goes into a record, so a replay makes it again."""

from collections.abc import Mapping

from streamminer.model.times import SECOND
from streamminer.windows.intake import Intake
from streamminer.windows.plan import Grid, Plan
from streamminer.windows.record import NEVER, Signal

IDLE = 2 * SECOND
"""A partition that is caught up and has been silent for this long holds nothing up."""
TICK = 10 * SECOND
_UNCONFIRMED = 10 * SECOND
"""Silence from a source that cannot be reached for this long says nothing about the stream."""


class Pacer:
    def __init__(self, plan: Plan, intake: Intake, now: int) -> None:
        self._plan, self._grid, self._intake = plan, Grid(plan), intake
        self._gap = 0 if intake.baskets is None else intake.baskets.gap
        self._heard: dict[int, int] = {}
        self._quiet_since = self._confirmed = self._ticked = now
        self._quiet_clock = intake.state.clock
        # After a restart, something may be waiting from before.
        self._unsettled = self._unticked = intake.state.serial > 0

    def clock(
        self, newest: Mapping[int, int], lags: Mapping[int, int | None], now: int, *, last: bool
    ) -> int | None:
        """Where the clock is after a delivery; None if each row moves it, as in one partition."""
        self._heard = dict.fromkeys(lags, now) | self._heard | dict.fromkeys(newest, now)
        awaited = [p for p, lag in lags.items() if lag != 0 or now - self._heard[p] < IDLE]
        slowest = self._intake.slowest(newest, () if last else awaited)
        if len(self._heard) == 1:
            return None
        return slowest if lags or last else NEVER

    def decide(
        self, lags: Mapping[int, int | None], now: int, *, arrived: bool
    ) -> tuple[int | None, Signal | None]:
        """For a live source: a later clock, if it has gone quiet, and a signal."""
        if arrived or any(lags.values()) or now - self._confirmed > _UNCONFIRMED:
            self._quiet_since, self._quiet_clock = now, self._intake.state.clock
        caught_up = bool(lags) and all(lag == 0 for lag in lags.values())
        self._confirmed = now if caught_up else self._confirmed
        quiet = now - self._quiet_since if caught_up else 0
        clock = self._idle_clock(quiet, now) if quiet >= IDLE else None
        if arrived or clock is not None:
            self._unsettled = self._unticked = True
        if not self._plan.every and now - self._ticked >= TICK:
            due, self._ticked, self._unticked = self._unticked, now, False
            return clock, "tick" if due else None
        if self._plan.every.span and self._unsettled and quiet >= IDLE:
            self._unsettled = False
            return clock, "quiet"
        return clock, None

    def _idle_clock(self, quiet: int, now: int) -> int | None:
        """Event time goes on with the wall clock, but never past it. None if that does nothing."""
        newest, wait = self._intake.state.newest, self._plan.grace + self._gap
        if newest == NEVER:
            return None
        clock = newest + quiet
        if self._plan.every.span and quiet >= wait:
            # A replay of the past should not have to sit out the rest of its last window.
            clock = max(clock, self._grid.after(newest) + wait)
        clock, baskets = min(clock, now), self._intake.baskets
        # A basket that opened after an idle close waits by the clock, which is then ahead.
        later = max(clock, min(self._quiet_clock + quiet, now))
        if baskets is not None and baskets.is_due(later):
            return later
        return clock if self._ends_window(clock - wait, wait) else None

    def _ends_window(self, passed: int, wait: int) -> bool:
        plan, state = self._plan, self._intake.state
        if not plan.every.span:
            return False
        if state.clock == NEVER:
            return True
        before = state.clock - wait
        is_drained = before > state.newest + plan.window.span + 2 * plan.every.span
        return not is_drained and self._grid.index(passed) > self._grid.index(before)
