"""The items to offer next, judged by what transactions like a basket went on to hold."""

import heapq
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, Literal

import numpy as np

from streamminer.mining.baskets import item_names, lines_of, places_in
from streamminer.model.answers import Suggestion, Suggestions, labels_of
from streamminer.model.batch import Batch
from streamminer.model.errors import InputError
from streamminer.model.money import to_decimal

if TYPE_CHECKING:
    from streamminer.mining.live import LiveWindow

_MEAN_DECIMALS = 6
"""A mean is rarely exact: it is rounded to this many places, or to the window's if it has more."""


def suggest(
    window: "LiveWindow",
    basket: Iterable[str],
    *,
    top: int = 10,
    by: Literal["utility", "confidence"] = "utility",
    min_support: int = 1,
    labels: Mapping[str, str] | None = None,
) -> Suggestions:
    """The best items that added utility to at least `min_support` similar transactions.

    Similar transactions hold the whole basket; if there are none, as many of its items as any do.
    """
    if top < 1 or min_support < 1:
        raise InputError("--top and --min-support must be 1 or more")
    if by not in ("utility", "confidence"):
        raise InputError(f"--by must be utility or confidence: {by!r}")
    names = item_names(basket)
    supports = {name: window.support(name) for name in names}
    similar, matched = _most_similar(window, {name: n for name, n in supports.items() if n})
    offers = (offer for offer in _offers(similar, names) if offer[1] >= min_support)
    if by == "utility":
        best = heapq.nsmallest(top, offers, key=lambda offer: (-offer[2], -offer[1], offer[0]))
    else:
        best = heapq.nsmallest(top, offers, key=lambda offer: (-offer[1], -offer[2], offer[0]))
    return Suggestions(
        basket=names,
        matched=matched,
        support=len(similar),
        transactions=len(window),
        unknown=tuple(name for name in names if not supports[name]),
        suggestions=tuple(_suggestion(window, len(similar), *offer) for offer in best),
        labels=labels_of([*names, *(item for item, _, _ in best)], labels),
    )


def _most_similar(window: "LiveWindow", supports: Mapping[str, int]) -> tuple[Batch, int]:
    """The transactions that hold the most of these items, and how many that is."""
    known = sorted(supports, key=supports.__getitem__)
    exact = window.holding(known)
    if len(exact) or not known:
        return exact, len(known)
    if sum(supports.values()) > len(window):
        return _closest(window.holding(()), known, 0)
    parts: list[Batch] = []
    most = 0
    for place, name in enumerate(known):
        if len(known) - place < most:
            break
        # A transaction is taken with the first item that it holds, so only once.
        part, matched = _closest(window.holding([name]), known, place)
        if matched > most:
            parts, most = [], matched
        if matched == most:
            parts.append(part)
    return Batch.concat(parts), most


def _closest(batch: Batch, items: Sequence[str], barred: int) -> tuple[Batch, int]:
    """The rows with the most of the items, among those with none of the first `barred`."""
    lines = lines_of(batch, places_in(items, batch))
    overlaps = np.bincount(lines.rows, minlength=len(batch))
    overlaps[lines.rows[lines.items < barred]] = 0
    most = int(overlaps.max())
    return batch.take(np.flatnonzero(overlaps >= max(most, 1))), most


def _offers(similar: Batch, basket: Sequence[str]) -> Iterator[tuple[str, int, int]]:
    """Each other item that added utility: its name, its support and its units."""
    places = np.arange(len(similar.names), dtype=np.int32)
    lines = lines_of(similar, np.where(places_in(basket, similar) < 0, places, -1))
    supports = np.bincount(lines.items, minlength=len(places))
    units = np.zeros(len(places), np.int64)
    np.add.at(units, lines.items, lines.utilities)
    columns = zip(similar.names, supports.tolist(), units.tolist(), strict=True)
    return (offer for offer in columns if offer[2] > 0)


def _suggestion(
    window: "LiveWindow", similar: int, item: str, support: int, units: int
) -> Suggestion:
    places = max(window.decimals, _MEAN_DECIMALS)
    total = Fraction(units * 10 ** (places - window.decimals))
    return Suggestion(
        item=item,
        expected_utility=to_decimal(round(total / similar), places),
        confidence=support / similar,
        mean_utility=to_decimal(round(total / support), places),
        support=support,
        lift=support * len(window) / (similar * window.support(item)),
    )
