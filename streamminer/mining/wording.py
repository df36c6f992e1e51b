"""The words and figures with which a table, in a terminal or a notebook, presents an answer.

Users' text in what these functions return is printable, but is not escaped for any markup.
"""

import heapq
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from streamminer.mining.snapshot import Snapshot
from streamminer.model.itemsets import Itemsets
from streamminer.model.money import to_decimal
from streamminer.model.text import printable, quoted
from streamminer.model.times import EARLIEST, LATEST, format_time

SHOWN_ITEMS = 8
_NAME_LENGTH = 80


class Listing(NamedTuple):
    """Names, each with its share as text if it has one, and how many more there are."""

    items: list[tuple[str, str]]
    more: int


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def amounts(values: Sequence[Decimal]) -> list[str]:
    """Exact, with as many places as any of them needs, so that their points line up."""
    places = max((len(f"{value:f}".partition(".")[2]) for value in values), default=0)
    return [f"{value:,.{max(places, 2) if places else 0}f}" for value in values]


def amount(value: Decimal) -> str:
    return amounts([value])[0]


def ratio(value: float) -> str:
    """A bond or a lift, in at most six columns."""
    if value >= 100_000:
        return f"{value:.0e}".replace("e+0", "e").replace("e+", "e")
    if 0 < value < 0.005:
        return "<0.01"
    return f"{value:,.{2 if value < 10 else 1 if value < 100 else 0}f}"


def percent(share: float) -> str:
    """Never rounded to all or nothing."""
    if -0.005 <= share < 0:
        return f"{share:.1%}" if share <= -0.001 else "0%"
    return "<1%" if 0 < share <= 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:,.0%}"


def shown_name(name: str, labels: Mapping[str, str]) -> str:
    """The label, if there is one, and the name that a query would need."""
    label = labels.get(name, name)
    return _short(name) if label == name else f"{_short(label)} ({_short(name)})"


def listing(found: Itemsets, row: int, labels: Mapping[str, str]) -> Listing:
    """The items that weigh most in an itemset, the largest share first."""
    entries = slice(found.offsets[row], found.offsets[row + 1])
    names = found.names_of(row)
    shares = [""] * len(names)
    count = len(names) if len(names) <= SHOWN_ITEMS + 1 else SHOWN_ITEMS
    shown = list(range(count))
    if found.item_utilities is not None and len(names) > 1:
        units = found.item_utilities[entries].tolist()
        heaviest = heapq.nsmallest(count, range(len(names)), key=lambda item: -abs(units[item]))
        shown = sorted(heaviest, key=lambda item: -units[item])
        for item in shown:
            shares[item] = percent(units[item] / int(found.utilities[row]))
    return Listing([(shown_name(names[i], labels), shares[i]) for i in shown], len(names) - count)


def figures(snapshot: Snapshot, rows: int) -> dict[str, list[str]]:
    """By heading, the columns of figures for the first rows."""
    found, measures, changes = snapshot.itemsets, snapshot.measures, snapshot.changes
    utilities = found.utilities[:rows].tolist()
    columns = {
        "#": [str(rank) for rank in range(1, len(utilities) + 1)],
        "Utility": amounts([to_decimal(units, snapshot.decimals) for units in utilities]),
        "Support": [f"{support:,}" for support in found.supports[:rows].tolist()],
    }
    # One item alone has a bond and a lift of 1, which says nothing.
    is_bundle = (np.diff(found.offsets[: rows + 1]) > 1).tolist()
    if measures is not None and any(is_bundle):
        for heading, values in (("Bond", measures.bonds), ("Lift", measures.lifts)):
            columns[heading] = [
                ratio(values[row]) if row < len(values) and is_bundle[row] else ""
                for row in range(len(utilities))
            ]
    if changes is not None:
        columns["Change"] = list(map(_change, utilities, changes.previous_units[:rows].tolist()))
    return columns


def heading(snapshot: Snapshot) -> list[str]:
    """What was found, and in what."""
    window, query = snapshot.window, snapshot.query
    noun = "itemset" if query.kind == "all" else f"{query.kind} itemset"
    title = counted(len(snapshot), noun)
    if query.count == len(snapshot):
        title = f"Top {title}"
    if snapshot.min_utility is not None and (len(snapshot) or query.min_utility is not None):
        title += f" with a utility of {amount(snapshot.min_utility)} or more"
    place = f"in {counted(window.transactions, 'transaction')}"
    place += f" worth {amount(snapshot.total_utility)}"
    stated = {"query": snapshot.name, "key": snapshot.key, "snapshot": snapshot.sequence}
    stated |= {"revision": snapshot.revision or None}
    details = [
        f"{word} {_short(str(value))}" for word, value in stated.items() if value is not None
    ]
    span = {"from": window.start, "until": window.end}
    times = [
        f"{word} {format_time(time)}"
        for word, time in span.items()
        if time is not None and EARLIEST <= time <= LATEST
    ]
    return list(filter(None, [title, place, " ".join(times), ", ".join(details)]))


def warnings(snapshot: Snapshot) -> list[str]:
    """What a reader must know so as not to be misled."""
    lines = []
    if snapshot.min_utility is None and not snapshot.complete:
        lines.append(
            "Incomplete: a limit stopped the search before it finished any threshold. "
            "Raise --time-limit or --max-results, or ask for less."
        )
    elif snapshot.min_utility is not None and not snapshot.complete:
        lines.append(
            "Incomplete: a limit stopped the search. This is exact for a utility of "
            f"{amount(snapshot.min_utility)} or more; raise --max-results or --time-limit "
            "to see what is below that."
        )
    elif not len(snapshot):
        lines.append(_why_empty(snapshot))
    if snapshot.absent_items:
        absent = ", ".join(map(quoted, snapshot.absent_items))
        lines.append(f"No transaction holds {absent}. Give items as they are in the input.")
    if snapshot.hides_subsets:
        lines.append(
            "A loss-making item may hide a profitable subset from this closed answer; "
            "--kind all shows every itemset."
        )
    return lines


def footnotes(snapshot: Snapshot) -> list[str]:
    lines = []
    if (changes := snapshot.changes) is not None:
        moves = changes.moves(snapshot.itemsets.utilities)
        counts = {move: int(flags.sum()) for move, flags in moves.items()}
        counts["left"] = len(changes.left)
        summary = ", ".join(f"{count:,} {move}" for move, count in counts.items() if count)
        lines.append(f"Since the last snapshot: {summary or 'no change'}.")
    if snapshot.effort.candidates is not None:
        lines.append(f"UP-Growth checked {counted(snapshot.effort.candidates, 'candidate')}.")
    return lines


def _why_empty(snapshot: Snapshot) -> str:
    if not snapshot.window.transactions:
        return "There are no transactions to mine."
    if snapshot.best_units is not None and snapshot.best_units > 0:
        best = to_decimal(snapshot.best_units, snapshot.decimals)
        return (
            f"Nothing reaches the threshold. The best utility is {amount(best)}; "
            "lower --min-utility, or use --top."
        )
    if snapshot.query.min_utility is None:
        return "No itemset that matches the query has a positive utility."
    return "No itemset that matches the query reaches the threshold."


def _change(units: int, previous: int) -> str:
    if units == previous or not previous:
        return "" if previous else "new"
    if units >= 10 * previous:
        return f"▲ {ratio(units / previous)}x"
    return f"{'▲' if units > previous else '▼'} {percent(abs(units - previous) / previous)}"


def _short(text: str) -> str:
    if len(text) > _NAME_LENGTH:
        text = f"{text[: _NAME_LENGTH - 21]}…{text[-20:]}"
    return printable(text) if text and text == text.strip() else quoted(text)
