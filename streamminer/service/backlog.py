"""What is stored but not yet mined: how many triggers wait, and which are overtaken."""

from collections import Counter

from streamminer.model.times import EARLIEST
from streamminer.store.log import Log
from streamminer.windows.ledger import StreamState
from streamminer.windows.plan import Grid, Plan
from streamminer.windows.record import NEVER
from streamminer.windows.stream import Stream, Trigger


def triggers_waiting(plan: Plan, state: StreamState, serial: int, clock: int) -> int:
    """Of the whole stream, up to a stored serial and clock. Empty windows in a gap count too."""
    if plan.every.count:
        return max(serial // plan.every.count - state.serial // plan.every.count, 0)
    if not plan.every.span or state.closed is None:
        return 0
    grid = Grid(plan)
    return max(grid.index(max(clock, EARLIEST) - plan.grace) - grid.index(state.closed), 0)


class Lookahead:
    def __init__(self, log: Log, stream: Stream, record: int) -> None:
        """`stream` stands just after `record`."""
        self._log, self._stream, self._scanned = log, stream, record
        self._totals = Counter({key.key: key.count for key in stream.state.keys})
        self._signalled: Counter[str | None] = Counter()
        self._clock = NEVER

    def is_overtaken(self, trigger: Trigger) -> bool:
        """Whether what is stored already makes a newer trigger due for the same key."""
        self._scan()
        plan, ledger = self._stream.plan, self._stream.ledger
        count = ledger.current(trigger.key).state.count
        if plan.every.count:
            return self._totals[trigger.key] // plan.every.count > count // plan.every.count
        if not plan.every.span:
            return self._signalled[trigger.key] > count
        if trigger.revised or trigger.end is None:
            return False
        has_more = plan.window.count > 0 and self._totals[trigger.key] > count
        is_due = self._clock - plan.grace >= ledger.grid.after(trigger.end)
        return is_due and (trigger.followed or has_more)

    def _scan(self) -> None:
        for header in self._log.headers(self._scanned + 1):
            # Spans of time go by the clock alone, and their keys may be countless.
            if not self._stream.plan.lets_keys_go:
                self._totals.update(header.shares())
            self._scanned, self._clock = header.number, header.clock
            if header.signal:
                self._signalled = self._totals.copy()
