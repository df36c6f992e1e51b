"""The append-only log of records, and the history that it holds."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from streamminer.model.batch import Batch
from streamminer.store.database import CorruptStoreError, Database, encode, seal
from streamminer.store.packing import pack_record, places_used, unpack_record
from streamminer.windows.chunk import FOREVER
from streamminer.windows.plan import Plan
from streamminer.windows.record import NEVER, Record

_PAGE = 256


class Header(NamedTuple):
    number: int
    serial: int
    size: int
    newest: int
    clock: int
    received: int
    signal: str | None
    keys: dict[str, int]
    """How many rows each key has."""

    def shares(self) -> dict[str | None, int]:
        """Those counts, with the whole stream's under None."""
        return dict([(None, self.size), *self.keys.items()]) if self.size else {}


class Trimmed(msgspec.Struct, frozen=True):
    records: int = 0
    newest: int = NEVER
    """History is whole only after this time."""


class Log:
    def __init__(self, database: Database, plan: Plan) -> None:
        self._database, self._plan = database, plan

    def append(self, record: Record, received: int) -> None:
        batch, decimals = record.batch, self._plan.decimals
        keys = Counter(batch.keys.tolist() if self._plan.keyed and batch.keys is not None else ())
        del keys[None]
        self._database.rows(
            "INSERT INTO records VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            *(record.serial, len(batch)),
            *(int(batch.times.min(initial=FOREVER)), int(batch.times.max(initial=NEVER))),
            *(record.clock, record.signal, len(record.voids), received),
            places_used(batch.utilities, decimals),
            encode(dict(keys)) if keys else None,
            seal(pack_record(record, decimals)),
        )

    def last_number(self) -> int:
        return self._database.value("SELECT seq FROM sqlite_sequence WHERE name = 'records'") or 0

    def last_clock(self) -> int:
        clock = self._database.value("SELECT clock FROM records ORDER BY number DESC LIMIT 1")
        return NEVER if clock is None else int(clock)

    def places_used(self) -> int:
        return self._database.value("SELECT max(places_used) FROM records") or 0

    def has_voids_after(self, number: int) -> bool:
        return bool(self._database.value("SELECT max(voids) FROM records WHERE number > ?", number))

    def check_unbroken(self, first: int, last: int) -> None:
        """Only trimming may leave a gap."""
        sql = "SELECT count(*) FROM records WHERE number BETWEEN ? AND ?"
        if self._database.value(sql, first, last) <= last - first and not self.trimmed().records:
            raise CorruptStoreError(self._database.folder, "a record is missing")

    def read(self, number: int) -> Record:
        if (record := self._find(number)) is None:
            raise CorruptStoreError(self._database.folder, f"record {number} is missing")
        return record

    def between(self, first: int, stop: int) -> Iterator[Record]:
        """The records that have these serials."""
        for header in self.headers(self._number_at(first)):
            if header.serial >= stop:
                return
            if header.size and (record := self._find(header.number)) is not None:
                yield record

    def headers(
        self, first: int = 1, last: int = FOREVER, *, backwards: bool = False
    ) -> Iterator[Header]:
        clauses = f"WHERE number BETWEEN ? AND ? ORDER BY number {'DESC' if backwards else 'ASC'}"
        while first <= last and (page := self._page(clauses, first, last)):
            yield from page
            first, last = (first, page[-1].number - 1) if backwards else (page[-1].number + 1, last)

    def untimed(self) -> Iterator[Header]:
        """Of the records in which no row has a time, oldest first."""
        return self._of_time(NEVER, 0)

    def timed_before(self, horizon: int) -> Iterator[Header]:
        """Of the records whose newest row is before this time, oldest first."""
        clauses, newest = "WHERE newest > ? AND newest < ? ORDER BY newest, number", NEVER
        while page := self._page(clauses, newest, horizon):
            yield from page
            newest = page[-1].newest
            yield from self._of_time(newest, page[-1].number)

    def overlapping(self, start: int, end: int = FOREVER) -> list[int]:
        """The numbers of the records that may have rows in this span of time."""
        rows = self._database.rows(
            "SELECT number FROM records INDEXED BY records_by_time "
            "WHERE newest >= ? AND oldest < ? AND size",
            start,
            end,
        )
        return sorted(number for (number,) in rows)

    def add_voided(self, serials: Collection[int]) -> None:
        self._database.many("INSERT OR IGNORE INTO voided VALUES (?)", zip(serials))

    def is_voided(self, serial: int) -> bool:
        return bool(self._database.rows("SELECT 1 FROM voided WHERE serial = ?", serial))

    def voided_in(self, record: Record) -> list[int]:
        sql = "SELECT serial FROM voided WHERE serial >= ? AND serial < ?"
        return [serial for (serial,) in self._database.rows(sql, record.serial, record.stop)]

    def history(
        self,
        key: str | None = None,
        start: int = NEVER,
        end: int = FOREVER,
        *,
        before: int = FOREVER,
        voided: Collection[int] = (),
    ) -> Iterator[Batch]:
        """What is stored of `[start, end)` before a serial, less the voided: known, or these."""
        for number in self.overlapping(start, end):
            if (record := self._find(number)) is None:
                continue
            if record.serial >= before:
                return
            batch, serials = record.batch, np.arange(record.serial, record.stop)
            kept = (batch.times >= start) & (batch.times < end) & (serials < before)
            if gone := [*voided, *self.voided_in(record)]:
                kept &= ~np.isin(serials, gone)
            if key is not None:
                kept &= False if batch.keys is None else batch.keys == np.array(key, object)
            yield batch if kept.all() else batch.take(np.flatnonzero(kept))

    def trimmed(self) -> Trimmed:
        return self._database.get("trimmed", Trimmed) or Trimmed()

    def drop(self, headers: Sequence[Header]) -> None:
        self._database.many("DELETE FROM records WHERE number = ?", ([h.number] for h in headers))
        self._database.many(
            "DELETE FROM voided WHERE serial >= ? AND serial < ?",
            ((header.serial, header.serial + header.size) for header in headers),
        )
        before = self.trimmed()
        newest = max(before.newest, *(header.newest for header in headers))
        self._database.put("trimmed", Trimmed(before.records + len(headers), newest))

    def _of_time(self, newest: int, after: int) -> Iterator[Header]:
        while page := self._page("WHERE newest = ? AND number > ? ORDER BY number", newest, after):
            yield from page
            after = page[-1].number

    def _page(self, clauses: str, *values: int) -> list[Header]:
        sql = f"SELECT {', '.join(Header._fields)} FROM records {clauses} LIMIT {_PAGE}"
        return [
            Header._make([*fields, self._database.decode(keys, dict[str, int]) if keys else {}])
            for *fields, keys in self._database.rows(sql, *values)
        ]

    def _find(self, number: int) -> Record | None:
        """None if it has been trimmed."""
        body = self._database.value("SELECT body FROM records WHERE number = ?", number)
        if body is None:
            return None
        return unpack_record(self._database.unseal(body), self._plan.decimals)

    def _number_at(self, serial: int) -> int:
        """No record before this one has that serial or a later one."""
        sql = "SELECT serial + size FROM records WHERE number >= ? ORDER BY number LIMIT 1"

        def stop(number: int) -> int:
            found = self._database.value(sql, number)
            return FOREVER if found is None else int(found)

        return bisect_right(range(self.last_number() + 1), serial, key=stop)
