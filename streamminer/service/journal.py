"""Admits screened input, and commits it with its position and its rejects."""

import logging
from collections.abc import Callable, Collection
from itertools import groupby

import numpy as np

from streamminer.connectors.source import Position
from streamminer.formats.reading.decoded import Notify
from streamminer.formats.reading.messages import MessageDecoder
from streamminer.model.input_options import InputOptions
from streamminer.service.health import wall_clock
from streamminer.service.screening import Screen, Screened
from streamminer.store.history import stored_keys
from streamminer.store.rejects import Refusal
from streamminer.store.store import Store
from streamminer.windows.key_limit import check_new_keys
from streamminer.windows.record import Signal

Commit = Callable[[Callable[[], object]], None]
"""Runs writes in one transaction."""

log = logging.getLogger(__name__)

_WARNING_INTERVAL = 5_000_000


class Journal:
    def __init__(self, store: Store, commit: Commit, *, live: bool, notify: Notify | None) -> None:
        self._store, self._commit, self._notify = store, commit, notify
        self.head, self._options = store.head(), store.settings.input
        self.intake = store.restore_intake(self.head)
        self.decoder = MessageDecoder(self._options, notify, self.head.priced)
        self.screen = Screen(store.settings.plan, self._options, live=live)
        self._warned_at = 0
        plan = store.settings.plan
        self._keys = set(stored_keys(store)) if plan.keyed and not plan.lets_keys_go else None

    def write(
        self,
        screened: Screened,
        position: Position | None,
        *,
        clock: int | None,
        signal: Signal | None = None,
        retried: Collection[int] = (),
    ) -> bool:
        """Whether anything had to be stored."""
        head, refusals, now = self.head, screened.refusals, wall_clock()
        if self._keys is not None:
            self._keys |= check_new_keys(self._keys, screened.batch)
        admitted = self.intake.admit(
            screened.batch,
            screened.voids,
            stated_times=screened.stated_times,
            clock=clock,
            signal=signal,
        )
        arrived = len(screened.batch) or screened.voids or refusals or retried
        if not (arrived or admitted.records or position != head.position):
            return False
        head.position, head.priced = position, self.decoder.priced
        head.fields_found = self.screen.note_fields(screened, head.fields_found)
        head.open_baskets = self.intake.open_baskets
        head.rejected += 0 if retried else len(refusals)
        head.set_aside += len(refusals) - len(retried)
        self._commit(lambda: self._store.append(admitted, head, now, refusals, retried))
        if refusals and now - self._warned_at > _WARNING_INTERVAL:
            self._warned_at = now
            where = {"position": refusals[0].position, "reason": refusals[0].reason}
            log.warning(
                "set aside; see `streamminer rejects`", extra=where | {"total": head.set_aside}
            )
        return True

    def retry(self) -> bool:
        """Feed in some of the rejects that a retry was asked for, if there are any."""
        if not (waiting := self._store.rejects.to_retry()):
            return False
        # What was wrong may have been the catalog or the profit table.
        self.decoder = MessageDecoder(self._options, self._notify, self.decoder.priced)
        for is_row, numbers in groupby(waiting, lambda number: waiting[number].is_row):
            self._feed({number: waiting[number] for number in numbers}, is_row=is_row)
        log.info("retried messages", extra={"count": len(waiting)})
        return True

    def _feed(self, rejects: dict[int, Refusal], *, is_row: bool) -> None:
        plain = InputOptions(decimals=self._options.decimals)
        refusals = list(rejects.values())
        screened = self.screen.messages(
            MessageDecoder(plain) if is_row else self.decoder,
            [refusal.message for refusal in refusals],
            np.array([refusal.time for refusal in refusals], np.int64),
            lambda message: refusals[message].position,
            wall_clock(),
        )
        again = [r._replace(is_row=is_row, is_repeat=True) for r in screened.refusals]
        screened = screened._replace(refusals=again)
        self.write(screened, self.head.position, clock=self.intake.state.clock, retried=rejects)
