"""The SQLite file: its format, its transactions and its failures."""

import sqlite3
import threading
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from streamminer.model.errors import InputError, StreamMinerError

Value = TypeVar("Value")

FORMAT_VERSION = 1
FILE_NAME = "store.sqlite"
_APPLICATION_ID = int.from_bytes(b"SMNR", "big")
_PASSING = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_BUSY, sqlite3.SQLITE_CANTOPEN)

# Bodies come last, so that reading the other columns does not touch their pages.
_SCHEMA = """
CREATE TABLE meta (name TEXT PRIMARY KEY, body BLOB NOT NULL);
CREATE TABLE records (
    number INTEGER PRIMARY KEY AUTOINCREMENT, serial INTEGER, size INTEGER, oldest INTEGER,
    newest INTEGER, clock INTEGER, signal TEXT, voids INTEGER, received INTEGER,
    places_used INTEGER, keys BLOB, body BLOB NOT NULL);
CREATE INDEX records_by_time ON records (newest);
CREATE TABLE voided (serial INTEGER PRIMARY KEY);
CREATE TABLE sightings (
    number INTEGER PRIMARY KEY, newest INTEGER, serial INTEGER, body BLOB NOT NULL);
CREATE TABLE baskets (number INTEGER PRIMARY KEY, body BLOB NOT NULL);
CREATE TABLE idle_keys (key TEXT PRIMARY KEY, count INTEGER, newest INTEGER) WITHOUT ROWID;
CREATE TABLE snapshots (
    number INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT, key TEXT, sequence INTEGER,
    revision INTEGER, start INTEGER, end INTEGER, record INTEGER, made INTEGER, body BLOB NOT NULL);
CREATE INDEX snapshots_by_sequence ON snapshots (name, key, sequence, revision);
CREATE INDEX snapshots_by_window ON snapshots (name, key, end);
CREATE TABLE rejects (
    number INTEGER PRIMARY KEY AUTOINCREMENT, retry INTEGER DEFAULT 0, position TEXT, reason TEXT,
    received INTEGER, time INTEGER, is_row INTEGER, is_repeat INTEGER, message BLOB NOT NULL);
CREATE INDEX rejects_to_retry ON rejects (number) WHERE retry
"""


class DiskError(StreamMinerError):
    """A full or failing disk. Nothing was changed, so the same call may be made again."""


class CorruptStoreError(StreamMinerError):
    def __init__(self, folder: Path, detail: str) -> None:
        super().__init__(
            f"the store in {folder} is corrupt ({detail}); restore the folder from a backup, "
            "or read the source again into a new --state folder"
        )


class Database:
    """Any thread may use it. Every blob carries a checksum."""

    def __init__(self, folder: Path, *, create: bool) -> None:
        self.folder, self._lock = folder, threading.RLock()
        path = folder / FILE_NAME
        if not create and not path.is_file():
            raise self._missing()
        with self._guarded():
            self._connection = sqlite3.connect(
                path, timeout=2, isolation_level=None, check_same_thread=False
            )
        try:
            self._prepare(create)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    @contextmanager
    def transaction(self, mode: str = "IMMEDIATE") -> Iterator[None]:
        """All or nothing, and on disk when it ends. DEFERRED gives a steady view to read."""
        with self._guarded():
            self._connection.execute(f"BEGIN {mode}")
            try:
                yield
                self._connection.commit()
            finally:
                self._connection.rollback()

    def rows(self, sql: str, *values: Any) -> list[Any]:
        with self._guarded():
            return self._connection.execute(sql, values).fetchall()

    def value(self, sql: str, *values: Any) -> Any:
        rows = self.rows(sql, *values)
        return rows[0][0] if rows else None

    def many(self, sql: str, rows: Iterable[Sequence[Any]]) -> None:
        with self._guarded():
            self._connection.executemany(sql, rows)

    def get(self, name: str, kind: type[Value]) -> Value | None:
        body = self.value("SELECT body FROM meta WHERE name = ?", name)
        return None if body is None else self.decode(body, kind)

    def put(self, name: str, value: Any) -> None:
        self.rows("INSERT OR REPLACE INTO meta VALUES (?, ?)", name, encode(value))

    def decode(self, body: bytes, kind: type[Value]) -> Value:
        return msgspec.msgpack.decode(self.unseal(body), type=kind)

    def unseal(self, body: bytes) -> memoryview:
        content = memoryview(body if isinstance(body, bytes) else b"")
        if len(content) < 4 or zlib.crc32(content[4:]).to_bytes(4, "big") != content[:4]:
            raise CorruptStoreError(self.folder, "a checksum does not match")
        return content[4:]

    def shrink(self) -> None:
        """Give freed pages back to the file system."""
        with self._guarded():
            self._connection.executescript("PRAGMA incremental_vacuum")

    def _prepare(self, create: bool) -> None:
        version = self.value("PRAGMA user_version")
        is_new = not version and not self.value("SELECT count(*) FROM sqlite_master")
        if is_new and not create:
            raise self._missing()
        if not is_new and self.value("PRAGMA application_id") != _APPLICATION_ID:
            raise CorruptStoreError(self.folder, f"{FILE_NAME} was not written by streamminer")
        if version > FORMAT_VERSION:
            raise StreamMinerError(
                f"the store in {self.folder} is from a newer version of streamminer (format "
                f"{version}; this one reads {FORMAT_VERSION}); upgrade streamminer"
            )
        self.rows("PRAGMA synchronous = FULL")
        self.rows(f"PRAGMA journal_size_limit = {16 * 2**20}")
        if is_new:
            self._create()

    def _create(self) -> None:
        self.rows("PRAGMA auto_vacuum = INCREMENTAL")
        self.rows("PRAGMA journal_mode = WAL")
        with self.transaction():
            for statement in _SCHEMA.split(";"):
                self.rows(statement)
            self.rows(f"PRAGMA application_id = {_APPLICATION_ID}")
            self.rows(f"PRAGMA user_version = {FORMAT_VERSION}")

    def _missing(self) -> InputError:
        return InputError(f"{self.folder} is not a state folder; `streamminer run` makes one")

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except sqlite3.ProgrammingError as error:
            raise StreamMinerError(f"cannot use the store in {self.folder}: {error}") from error
        except sqlite3.DatabaseError as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code in _PASSING:
                raise DiskError(
                    f"cannot use the store in {self.folder}: {error}; check the disk's free space"
                ) from error
            if code == sqlite3.SQLITE_READONLY:
                raise StreamMinerError(f"no permission to write in {self.folder}") from error
            raise CorruptStoreError(self.folder, str(error)) from error


def seal(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(4, "big") + content


def encode(value: Any) -> bytes:
    return seal(msgspec.msgpack.encode(value))
