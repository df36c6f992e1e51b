"""How far one key, or the whole stream, has got."""

import msgspec
import numpy as np

from streamminer.model.arrays import Int64s
from streamminer.model.batch import Batch
from streamminer.windows.plan import Plan
from streamminer.windows.record import NEVER
from streamminer.windows.rows import Rows


class KeyState(msgspec.Struct, array_like=True):
    key: str | None
    count: int = 0
    """Transactions so far, which is the phase of a count trigger."""
    newest: int = NEVER
    unpublished: bool = False
    """Something has changed that a snapshot still has to show."""
    showing: bool = False
    """The last window had transactions, so the next is published even if it has none."""


class Track:
    """Takes its share of a record at once, and steps through it only when it is looked at."""

    def __init__(self, plan: Plan, state: KeyState, *, keep_tree: bool) -> None:
        self.state = state
        # A query on demand may look at other times than the next trigger does.
        may_return = plan.cuts_by_time or bool(plan.window.span and state.key is not None)
        self.rows = Rows(plan.decimals, may_return=may_return, keep_tree=keep_tree)
        self.seen = 0
        """How many of `rows` have had their turn."""
        self._flags_arrivals = not plan.cuts_by_time
        self._ahead: tuple[Int64s, Int64s] | None = None

    def take(self, batch: Batch, serials: Int64s) -> None:
        self.rows.append(batch, serials)
        self._ahead = serials, batch.times

    def step_to(self, serial: int, *, counting: bool = True) -> None:
        """Give the rows before `serial` their turn. A replay has been counted already."""
        if self._ahead is None:
            return
        serials, times = self._ahead
        passed = int(np.searchsorted(serials, serial))
        self._ahead = (serials[passed:], times[passed:]) if passed < len(serials) else None
        self.seen += passed
        if passed and counting:
            self.state.count += passed
            self.state.newest = max(self.state.newest, int(times[:passed].max()))
            self.state.unpublished |= self._flags_arrivals
