"""`--retain`. The work follows what is dropped, not what is kept."""

from collections.abc import Iterator
from itertools import chain, islice, takewhile

from streamminer.store.log import Header, Log
from streamminer.store.store import Store
from streamminer.windows.ledger import Ledger
from streamminer.windows.options import Extent
from streamminer.windows.record import NEVER

_RECORDS_A_TURN = 512
"""Ingest waits for each turn's transaction."""


def trim(store: Store, ledger: Ledger, last: int, retain: Extent, now: int, published: int) -> bool:
    """Drop some old records and their snapshots; say whether there may be more.

    `ledger` stands at the checkpoint, `last`.
    """
    spared = store.holding.records(ledger, last)
    old = _old(store.log, ledger, retain, now)
    free = (header for header in old if header.number <= last and header.number not in spared)
    if not (dropped := list(islice(free, _RECORDS_A_TURN))):
        return False
    with store.database.transaction():
        store.log.drop(dropped)
        store.outbox.trim(max(header.number for header in dropped), published)
    store.database.shrink()
    return len(dropped) == _RECORDS_A_TURN


def _old(log: Log, ledger: Ledger, retain: Extent, now: int) -> Iterator[Header]:
    if retain.count:
        kept_from = ledger.state.serial - retain.count
        return takewhile(lambda header: header.serial + header.size <= kept_from, log.headers())
    horizon = max(ledger.whole.state.newest - retain.span, NEVER)

    def has_aged(header: Header) -> bool:
        """Without event times, age is time in the store. A record of no rows goes by its clock."""
        is_passed = not header.size and NEVER < header.clock < horizon
        return is_passed or header.received < now - retain.span

    return chain(log.timed_before(horizon), takewhile(has_aged, log.untimed()))
