"""Snapshots, which are stored before they are published and kept afterwards."""

from collections.abc import Iterable
from typing import NamedTuple

from streamminer.store.database import Database, seal

_BYTES_A_TURN = 8 * 2**20
_STANDING = "FROM snapshots WHERE name IS ? AND key IS ?"
_NEWEST_FIRST = "ORDER BY sequence DESC, revision DESC"


class Stored(NamedTuple):
    name: str | None
    key: str | None
    sequence: int | None
    """None for an answer on demand."""
    revision: int
    start: int | None
    end: int | None
    record: int
    made: int
    body: bytes
    """JSON."""


class Outbox:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, snapshots: Iterable[Stored]) -> None:
        self._database.many(
            "INSERT INTO snapshots VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            ((*stored[:-1], seal(stored.body)) for stored in snapshots),
        )

    def after(self, number: int) -> list[tuple[int, bytes]]:
        """The next few to publish."""
        sql = "SELECT number, body FROM snapshots WHERE number > ? ORDER BY number LIMIT 1"
        found: list[tuple[int, bytes]] = []
        size = 0
        while size < _BYTES_A_TURN and (rows := self._database.rows(sql, number)):
            number, body = rows[0]
            found.append((number, bytes(self._database.unseal(body))))
            size += len(body)
        return found

    def count_after(self, number: int) -> int:
        return int(self._database.value("SELECT count(*) FROM snapshots WHERE number > ?", number))

    def find(self, name: str | None, key: str | None, sequence: int | None = None) -> bytes | None:
        """The highest revision of this sequence, or of the last."""
        if sequence is None:
            return self._first(f"{_STANDING} AND sequence NOT NULL", name, key)
        return self._first(f"{_STANDING} AND sequence = ?", name, key, sequence)

    def of_window(
        self, name: str | None, key: str | None, start: int | None, end: int | None
    ) -> bytes | None:
        # Left to choose, SQLite walks back through every sequence to save itself a sort.
        return self._first(
            "FROM snapshots INDEXED BY snapshots_by_window "
            "WHERE name IS ? AND key IS ? AND end = ? AND start IS ? AND sequence NOT NULL",
            *(name, key, end, start),
        )

    def listing(
        self, name: str | None, key: str | None, limit: int, before: int
    ) -> list[tuple[int, int, int]]:
        """Each sequence, newest first, with its highest revision and when that was made."""
        return self._database.rows(
            f"SELECT sequence, max(revision), made {_STANDING} AND sequence < ? "
            "GROUP BY sequence ORDER BY sequence DESC LIMIT ?",
            *(name, key, before, limit),
        )

    def sequence_range(self, name: str | None, key: str | None) -> tuple[int, int] | None:
        first, last = (
            self._database.value(f"SELECT {edge}(sequence) {_STANDING}", name, key)
            for edge in ("min", "max")
        )
        return None if first is None else (first, last)

    def trim(self, record: int, published: int) -> None:
        """Drop those made up to this record, apart from the last of each query and key."""
        # They are stored in the order of their records, so the rest need not be looked at.
        later = "record > ? AND sequence NOT NULL ORDER BY number LIMIT 1"
        last = self._database.value(f"SELECT number - 1 FROM snapshots WHERE {later}", record)
        self._database.rows(
            "DELETE FROM snapshots AS old WHERE number <= ? AND record <= ? AND (sequence ISNULL "
            "OR EXISTS (SELECT 1 FROM snapshots WHERE name IS old.name AND key IS old.key "
            "AND sequence > old.sequence))",
            published if last is None else min(published, last),
            record,
        )

    def _first(self, clauses: str, *values: str | int | None) -> bytes | None:
        body = self._database.value(f"SELECT body {clauses} {_NEWEST_FIRST} LIMIT 1", *values)
        return None if body is None else bytes(self._database.unseal(body))
