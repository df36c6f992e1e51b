"""The digests of messages that `--dedupe` still has to recognise."""

from collections.abc import Iterator

import numpy as np

from streamminer.store.database import Database, seal
from streamminer.store.packing import pack_sightings, unpack_sightings
from streamminer.windows.dedupe import Sightings
from streamminer.windows.intake import IntakeState
from streamminer.windows.record import MAX_ROWS, NEVER

_SWEEP_EVERY = 4096
_TIMED = 1
"""A digest's lowest bit, which says whether its stamp is a time or a serial number."""


def stored_sightings(database: Database) -> Iterator[Sightings]:
    for (body,) in database.rows("SELECT body FROM sightings ORDER BY number"):
        yield unpack_sightings(database.unseal(body))


def save_sightings(database: Database, sightings: Sightings, horizons: tuple[int, int]) -> None:
    """Those from before the `horizons`, a time and a serial, go."""
    number = _insert(database, sightings)
    # The oldest few keep up with one new row. But when a stream stops giving times its clock
    # stands still, and they never age.
    looked_at = 8 if number % _SWEEP_EVERY else -1
    database.rows(
        "DELETE FROM sightings WHERE newest < ? AND serial < ? "
        "AND number IN (SELECT number FROM sightings ORDER BY number LIMIT ?)",
        *horizons,
        looked_at,
    )


def restamp_sightings(database: Database, state: IntakeState, *, by_time: bool) -> None:
    """`--dedupe` now goes by time, or by count: what the other way saw counts as just seen.

    The old ones stay until they age, as messages without a time always go by count.
    """
    if by_time and state.clock == NEVER:
        return
    stamp = state.clock if by_time else state.serial
    others = [seen[(seen & _TIMED) != by_time] for seen, _ in stored_sightings(database)]
    digests = np.unique(np.concatenate(others or [np.zeros(0, np.int64)])) ^ _TIMED
    for first in range(0, len(digests), MAX_ROWS):
        some = digests[first : first + MAX_ROWS]
        _insert(database, Sightings(some, np.full(len(some), stamp)))


def _insert(database: Database, sightings: Sightings) -> int:
    newest = (sightings.newest(timed=True), sightings.newest(timed=False))
    body = seal(pack_sightings(sightings))
    database.rows("INSERT INTO sightings VALUES (NULL, ?, ?, ?)", *newest, body)
    return int(database.value("SELECT last_insert_rowid()"))
