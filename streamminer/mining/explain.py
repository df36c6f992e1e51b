"""Everything about one itemset, whether or not a query would report it."""

from collections.abc import Iterable, Mapping
from datetime import UTC, tzinfo
from typing import TYPE_CHECKING

import numpy as np

from streamminer.mining.baskets import item_names, occurrences
from streamminer.mining.trend import trend
from streamminer.model.answers import Explanation, Transaction, labels_of, shares_of
from streamminer.model.arrays import Int64s
from streamminer.model.batch import NO_TIME, Batch
from streamminer.model.errors import InputError
from streamminer.model.money import to_decimal
from streamminer.model.times import to_datetime

if TYPE_CHECKING:
    from streamminer.mining.live import LiveWindow


def explain(
    window: "LiveWindow",
    items: Iterable[str],
    history: Iterable[Batch] | None = None,
    *,
    largest: int = 5,
    labels: Mapping[str, str] | None = None,
    zone: tzinfo = UTC,
) -> Explanation:
    """The itemset in the window, with its trend over `history`, or else over the window."""
    if largest < 0:
        raise InputError("the number of largest transactions must be 0 or more")
    names, decimals = item_names(items), window.decimals
    holders = window.holding(names)
    _, table = occurrences(holders, names)
    item_utilities = tuple(to_decimal(units, decimals) for units in table.sum(axis=0).tolist())
    bond, lift = window.measure(names)
    return Explanation(
        items=names,
        utility=to_decimal(int(table.sum()), decimals),
        support=len(holders),
        item_utilities=item_utilities,
        shares=shares_of(item_utilities),
        item_supports=tuple(window.support(name) for name in names),
        bond=bond,
        lift=lift,
        transactions=len(window),
        total_utility=to_decimal(int(window.total_units), decimals),
        largest=_largest(holders, table.sum(axis=1), largest, decimals, zone),
        trend=trend([window.holding(())] if history is None else history, names, decimals, zone),
        labels=labels_of(names, labels),
    )


def _largest(
    holders: Batch, utilities: Int64s, count: int, decimals: int, zone: tzinfo
) -> tuple[Transaction, ...]:
    """Among equals, the oldest first."""
    return tuple(
        Transaction(
            None if holders.ids is None else holders.ids[row],
            None if holders.times[row] == NO_TIME else to_datetime(int(holders.times[row]), zone),
            to_decimal(int(utilities[row]), decimals),
        )
        for row in np.argsort(-utilities, kind="stable")[:count].tolist()
    )
