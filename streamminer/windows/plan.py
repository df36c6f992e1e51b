"""The rules of one stream's windows, and the instants at which windows of time end."""

from datetime import UTC, datetime, timedelta

import msgspec

from streamminer.model.money import DEFAULT_DECIMALS
from streamminer.model.times import DAY, EARLIEST, HOUR, LATEST, time_zone
from streamminer.windows.options import Extent


class Plan(msgspec.Struct, frozen=True, kw_only=True):
    window: Extent = Extent()
    every: Extent = Extent()
    grace: int = 0
    timezone: str = "UTC"
    keyed: bool = False
    decimals: int = DEFAULT_DECIMALS

    @property
    def needs_times(self) -> bool:
        return bool(self.window.span or self.every.span)

    @property
    def cuts_by_time(self) -> bool:
        """A snapshot holds what happened before its end, so a transaction can come too late."""
        return bool(self.every.span and not self.window.count)

    @property
    def lets_keys_go(self) -> bool:
        """All keys share the window's bounds, so a quiet key's window empties."""
        return bool(self.keyed and self.window.span and self.every.span)


class Grid:
    """Window ends: multiples of `every` since the Unix epoch, on the zone's wall clock.

    Steps of an hour or less ignore daylight saving, which would repeat or drop some of them.
    """

    def __init__(self, plan: Plan) -> None:
        self._every, self._span = plan.every.span, plan.window.span
        self._zone = time_zone(plan.timezone)
        follows_clocks = self._every > HOUR and self._zone is not UTC
        self._fixed_offset = None if follows_clocks else self._offset(50 * 365 * DAY)

    def index(self, time: int) -> int:
        """Which end is the last one at or before `time`."""
        if self._fixed_offset is not None:
            return (time + self._fixed_offset) // self._every
        index = (time + self._offset(time)) // self._every
        while self._instant(index * self._every) > time:
            index -= 1
        while self._instant((index + 1) * self._every) <= time:
            index += 1
        return index

    def floor(self, time: int) -> int:
        return self._instant(self.index(time) * self._every)

    def after(self, time: int) -> int:
        return self._instant((self.index(time) + 1) * self._every)

    def start(self, end: int) -> int:
        """Where a window begins. Whole days and whole steps stay whole when the clocks change."""
        if self._span % self._every and self._span % DAY:
            return end - self._span
        return self._instant(self.index(end) * self._every - self._span)

    def _instant(self, wall: int) -> int:
        return wall - (self._offset(wall) if self._fixed_offset is None else self._fixed_offset)

    def _offset(self, wall: int) -> int:
        moment = datetime(1970, 1, 1) + timedelta(microseconds=min(max(wall, EARLIEST), LATEST))
        return (self._zone.utcoffset(moment) or timedelta()) // timedelta(microseconds=1)
