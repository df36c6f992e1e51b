"""Explanations and suggestions as tables for the terminal."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from decimal import Decimal

from rich.console import Group, RenderableType
from rich.text import Text

from streamminer.formats.writing.terminal import figures_table
from streamminer.mining.wording import amount, amounts, counted, percent, ratio, shown_name
from streamminer.model.answers import Explanation, Suggestions, TrendPoint

ITEM_ROWS = 20
NAMES_IN_A_SENTENCE = 6
BAR_COLUMNS = 20


def answer_table(answer: Explanation | Suggestions) -> RenderableType:
    return Group(*(_explanation(answer) if isinstance(answer, Explanation) else _offers(answer)))


def _explanation(answer: Explanation) -> list[RenderableType]:
    window = f"{counted(answer.transactions, 'transaction')} worth {amount(answer.total_utility)}"
    parts: list[RenderableType] = [Text(_names(answer.items, answer.labels, " + "), "bold")]
    if answer.support:
        parts.append(Text(f"Utility {amount(answer.utility)} in {answer.support:,} of {window}"))
        if len(answer.items) > 1:
            parts.append(Text(f"Bond {ratio(answer.bond)}, lift {ratio(answer.lift)}"))
    else:
        parts.append(Text(f"Not found in the window's {window}.", "yellow"))
    supports = zip(answer.items, answer.item_supports, strict=True)
    parts += _unknown([item for item, support in supports if not support], answer.labels)
    if len(answer.items) > 1:
        parts += [Text(), *_items(answer)]
    if answer.largest:
        parts += [Text(), Text("Largest transactions", "bold"), _largest(answer)]
    if any(point.support for point in answer.trend):
        parts += [Text(), *_trend(answer.trend)]
    return parts


def _items(answer: Explanation) -> list[RenderableType]:
    order = sorted(range(len(answer.items)), key=lambda item: -answer.item_utilities[item])
    order = order[:ITEM_ROWS]
    figures = {
        "Utility": amounts([answer.item_utilities[item] for item in order]),
        "Share": [percent(answer.shares[item]) if answer.shares else "" for item in order],
        "Own support": [f"{answer.item_supports[item]:,}" for item in order],
    }
    names = [Text(shown_name(answer.items[item], answer.labels)) for item in order]
    hidden = len(answer.items) - len(order)
    return [
        figures_table(figures, "Item", names),
        *[Text(f"… and {hidden:,} more.")] * bool(hidden),
    ]


def _largest(answer: Explanation) -> RenderableType:
    figures = {"Utility": amounts([transaction.utility for transaction in answer.largest])}
    times = [transaction.time for transaction in answer.largest]
    if any(times):
        figures["Time"] = [f"{time:%Y-%m-%d %H:%M:%S}" if time else "" for time in times]
    ids = [transaction.id for transaction in answer.largest]
    cells = [Text("none", "dim") if id_ is None else Text(shown_name(id_, {})) for id_ in ids]
    return figures_table(figures, "Id", cells)


def _trend(points: Sequence[TrendPoint]) -> list[RenderableType]:
    """Stretches without any trade, such as nights, are left out."""
    points = [point for point in points if point.transactions]
    start, end = points[0].start, points[0].end
    if start is None or end is None:
        title = "Trend"
        figures = {"From no.": [f"{point.first + 1:,}" for point in points]}
    else:
        title = f"Trend ({start.tzname()})"
        figures = {"From": [_start(point.start or start, end - start) for point in points]}
    figures |= {
        "Transactions": [f"{point.transactions:,}" for point in points],
        "Support": [f"{point.support:,}" for point in points],
        "Utility": amounts([point.utility for point in points]),
    }
    peak = max(abs(point.utility) for point in points)
    bars = [_bar(point.utility, peak) for point in points]
    return [Text(title, "bold"), figures_table(figures, "", bars)]


def _start(time: datetime, step: timedelta) -> str:
    clock = " %H:%M:%S" if step < timedelta(minutes=1) else " %H:%M"
    # A day on which the clocks change may have 23 hours.
    return time.strftime("%Y-%m-%d" + ("" if step > timedelta(hours=12) else clock))


def _bar(value: Decimal, peak: Decimal) -> Text:
    length = max(1, round(BAR_COLUMNS * abs(value) / peak)) if value else 0
    bar, style = ("█", "cyan") if value > 0 else ("░", "red")
    return Text(bar * length, style, no_wrap=True, overflow="crop")


def _offers(answer: Suggestions) -> list[RenderableType]:
    offers = answer.suggestions
    parts: list[RenderableType] = [
        Text(f"To offer with {_names(answer.basket, answer.labels, ' + ')}", "bold"),
        Text(_basis(answer), "dim" if answer.matched == len(answer.basket) else "yellow"),
        *_unknown(answer.unknown, answer.labels),
        Text(),
    ]
    if not offers:
        return [*parts, Text("Nothing to suggest: no other item added utility to them.")]
    figures = {
        "Expected": _means([offer.expected_utility for offer in offers]),
        "Confidence": [percent(offer.confidence) for offer in offers],
        "If taken": _means([offer.mean_utility for offer in offers]),
        "Support": [f"{offer.support:,}" for offer in offers],
        "Lift": [ratio(offer.lift) for offer in offers],
    }
    names = [Text(shown_name(offer.item, answer.labels)) for offer in offers]
    return [*parts, figures_table(figures, "Item", names)]


def _basis(answer: Suggestions) -> str:
    similar = f"{answer.support:,} of {counted(answer.transactions, 'transaction')}"
    if answer.matched == len(answer.basket):
        return f"From the {similar} with this basket."
    if answer.matched:
        return (
            f"No transaction has the whole basket; this is from the {similar} "
            f"with {answer.matched} of its {len(answer.basket)} items."
        )
    return f"No transaction has any of the basket; this is from all {answer.transactions:,}."


def _means(values: list[Decimal]) -> list[str]:
    """To two places, or to as many as show two digits of the smallest."""
    places = max(2, 1 - min(values).adjusted())
    return [f"{value:,.{places}f}" for value in values]


def _unknown(items: Sequence[str], labels: dict[str, str]) -> list[Text]:
    return [Text(f"Not in the window: {_names(items, labels, ', ')}", "yellow")] if items else []


def _names(items: Sequence[str], labels: dict[str, str], separator: str) -> str:
    names = [shown_name(item, labels) for item in items[:NAMES_IN_A_SENTENCE]]
    more = len(items) - len(names)
    return separator.join(names + [f"{more:,} more"] * bool(more))
