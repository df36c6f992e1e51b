"""The baskets that are still collecting events."""

from collections.abc import Mapping

from streamminer.store.database import Database, encode
from streamminer.windows.baskets import Basket


def stored_baskets(database: Database) -> list[Basket]:
    rows = database.rows("SELECT body FROM baskets ORDER BY number")
    return [database.decode(body, Basket) for (body,) in rows]


def save_baskets(database: Database, changes: Mapping[int, Basket | None]) -> None:
    """By number; None for one that has closed."""
    database.many(
        "DELETE FROM baskets WHERE number = ?", ((n,) for n, each in changes.items() if not each)
    )
    database.many(
        "INSERT OR REPLACE INTO baskets VALUES (?, ?)",
        ((number, encode(basket)) for number, basket in changes.items() if basket),
    )
