"""Keys whose windows of time have emptied. They are kept here, and not in memory."""

from collections.abc import Iterable

from streamminer.store.database import Database
from streamminer.windows.ledger import StreamState
from streamminer.windows.track import KeyState


def save_idle_keys(database: Database, keys: Iterable[KeyState]) -> None:
    """A key that returns counts from 0 in memory, so each of its stays is added here."""
    database.many(
        "INSERT INTO idle_keys VALUES (?, ?, ?) ON CONFLICT (key) "
        "DO UPDATE SET count = count + excluded.count, newest = max(newest, excluded.newest)",
        ((each.key, each.count, each.newest) for each in keys),
    )


def was_idle(database: Database, key: str) -> bool:
    return bool(database.rows("SELECT 1 FROM idle_keys WHERE key = ?", key))


def count_with_idle(database: Database, state: StreamState) -> int:
    """How many keys there have ever been."""
    fresh = sum(not was_idle(database, each.key) for each in state.keys if each.key is not None)
    return fresh + int(database.value("SELECT count(*) FROM idle_keys"))


def wake_idle_keys(database: Database, state: StreamState, since: int) -> None:
    """Move those that have a transaction from this time on back into `state`."""
    keys = {each.key: each for each in state.keys}
    woken = "FROM idle_keys WHERE newest >= ?"
    for key, count, newest in database.rows(f"SELECT key, count, newest {woken}", since):
        found = keys.setdefault(key, KeyState(key))
        found.count, found.newest = found.count + count, max(found.newest, newest)
    database.rows(f"DELETE {woken}", since)
    state.keys = list(keys.values())
