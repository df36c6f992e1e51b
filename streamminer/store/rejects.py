"""Messages that were set aside. Only a retry that takes one in removes it."""

from collections.abc import Iterable
from typing import NamedTuple

from streamminer.store.database import Database
from streamminer.windows.record import NEVER

_A_TURN = 1000


class Refusal(NamedTuple):
    position: str
    reason: str
    received: int
    message: bytes
    time: int = NEVER
    """The Kafka record's timestamp, which a retry needs as much as the first try did."""
    is_row: bool = False
    """From a table: `message` is the transaction in the standard shape, not the user's own."""
    is_repeat: bool = False
    """A retry refused it again."""


_COLUMNS = ", ".join(Refusal._fields)


class Rejects:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, refusals: Iterable[Refusal]) -> None:
        self._database.many(
            f"INSERT INTO rejects ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?)",
            (r._replace(position=_text(r.position), reason=_text(r.reason)) for r in refusals),
        )

    def remove(self, numbers: Iterable[int]) -> None:
        self._database.many("DELETE FROM rejects WHERE number = ?", zip(numbers))

    def newest(self, limit: int | None) -> dict[int, Refusal]:
        return self._select("ORDER BY number DESC LIMIT ?", -1 if limit is None else limit)

    def first_refused_after(self, number: int) -> dict[int, Refusal]:
        return self._select("WHERE number > ? AND NOT is_repeat ORDER BY number LIMIT 100", number)

    def ask_retry(self) -> int:
        """Any process may ask. Whoever writes the folder does the work."""
        with self._database.transaction():
            self._database.rows("UPDATE rejects SET retry = 1")
            return int(self._database.value("SELECT changes()"))

    def to_retry(self) -> dict[int, Refusal]:
        return self._select("WHERE retry ORDER BY number LIMIT ?", _A_TURN)

    def _select(self, clauses: str, value: int) -> dict[int, Refusal]:
        rows = self._database.rows(f"SELECT number, {_COLUMNS} FROM rejects {clauses}", value)
        return {number: Refusal(*fields) for number, *fields in rows}


def _text(text: str) -> str:
    """A file's name need not be valid Unicode."""
    return text.encode(errors="backslashreplace").decode()
