"""One writer for each state folder. The system frees the lock however a process ends."""

import sqlite3
from contextlib import closing
from pathlib import Path

from streamminer.model.errors import InputError, StreamMinerError

LOCK_NAME = "writer.lock"


class FolderInUseError(StreamMinerError):
    pass


def lock_folder(folder: Path) -> sqlite3.Connection:
    """Held until it is closed. SQLite's lock works on every system, and within one process."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        # A reader that looks at the lock holds it for a moment.
        lock = sqlite3.connect(folder / LOCK_NAME, timeout=0.25, check_same_thread=False)
    except (OSError, sqlite3.Error) as error:
        cause = getattr(error, "strerror", error)
        raise InputError(f"cannot use {folder} as the state folder: {cause}") from None
    try:
        lock.execute("PRAGMA journal_mode = MEMORY")
        lock.execute("BEGIN EXCLUSIVE")
    except sqlite3.Error as error:
        lock.close()
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
            raise StreamMinerError(f"cannot lock {folder / LOCK_NAME}: {error}") from None
        raise FolderInUseError(
            f"the state folder {folder} is in use by another writer; "
            "stop that one first, or give another --state folder"
        ) from None
    return lock


def is_locked(folder: Path) -> bool:
    address = f"{(folder / LOCK_NAME).absolute().as_uri()}?mode=ro"
    try:
        with closing(sqlite3.connect(address, timeout=0, uri=True)) as lock:
            lock.execute("PRAGMA user_version")
    except sqlite3.Error as error:
        return error.sqlite_errorcode == sqlite3.SQLITE_BUSY
    return False
