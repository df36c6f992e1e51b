"""A snapshot as a table for the terminal."""

from dataclasses import dataclass

from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.measure import Measurement
from rich.text import Text

from streamminer.formats.writing import shown_rows
from streamminer.formats.writing.terminal import figures_table
from streamminer.mining import wording
from streamminer.mining.snapshot import Snapshot
from streamminer.model.money import to_decimal

LEFT_ROWS = 3

_CHANGE_STYLES = {"n": "bold cyan", "▲": "green", "▼": "red"}


def snapshot_table(
    snapshot: Snapshot, rows: int | None = None, compact: bool = False
) -> RenderableType:
    """The best `rows` itemsets. `compact` gives each exactly one line, for a live display."""
    rows = min(shown_rows(snapshot.query) if rows is None else rows, len(snapshot))
    title, *details = wording.heading(snapshot)
    parts: list[RenderableType] = [Text(title, "bold"), *(Text(line, "dim") for line in details)]
    if rows:
        parts += [Text(), _itemsets(snapshot, rows, compact)]
    notes = _left(snapshot) + [Text(line, "dim") for line in wording.footnotes(snapshot)]
    if hidden := len(snapshot) - rows:
        hint = "" if compact else "; --format csv or json writes them all"
        notes.insert(0, Text(f"… and {hidden:,} more{hint}.", "dim"))
    # Last, because the top of a long table scrolls out of sight.
    notes += [Text(line, "yellow") for line in wording.warnings(snapshot)]
    return Group(*parts, *([Text(), *notes] if notes else []))


def _itemsets(snapshot: Snapshot, rows: int, compact: bool) -> RenderableType:
    figures: dict[str, list[Text]] = {
        heading: [Text(cell, _style(heading, cell)) for cell in cells]
        for heading, cells in wording.figures(snapshot, rows).items()
    }
    listings = [wording.listing(snapshot.itemsets, row, snapshot.labels) for row in range(rows)]
    has_shares = any(share for listing in listings for _, share in listing.items)
    cells = [_Items(listing, compact) for listing in listings]
    return figures_table(figures, "Items, with their shares" if has_shares else "Items", cells)


def _style(heading: str, cell: str) -> str:
    if heading == "Change":
        return _CHANGE_STYLES.get(cell[:1], "")
    return {"#": "dim", "Utility": "bold"}.get(heading, "")


def _left(snapshot: Snapshot) -> list[Text]:
    if snapshot.changes is None:
        return []
    left = snapshot.changes.left
    lines = []
    for row in range(min(len(left), LEFT_ROWS)):
        was = wording.amount(to_decimal(int(left.utilities[row]), snapshot.decimals))
        items, more = wording.listing(left, row, snapshot.labels)
        names = " + ".join([name for name, _ in items] + [f"{more:,} more"] * bool(more))
        lines.append(f"Left the list, was {was}: {names}")
    if lines:
        # It may only have stopped being closed or maximal, or been passed by others.
        lines.append("Leaving the list need not mean a fall in utility.")
    return [Text(line, "dim", no_wrap=True, overflow="ellipsis") for line in lines]


def _phrases(listing: wording.Listing, *, shares: bool = True) -> list[Text]:
    phrases = [
        Text.assemble(name, (f" {share}" if share and shares else "", "dim"))
        for name, share in listing.items
    ]
    if listing.more:
        phrases.append(Text(f"{listing.more:,} more", "dim"))
    return [phrases[0], *(Text.assemble(("+ ", "dim"), phrase) for phrase in phrases[1:])]


@dataclass(frozen=True, slots=True)
class _Items:
    """A cell that breaks its lines between items, not inside their names, where it can."""

    listing: wording.Listing
    compact: bool

    def __rich_measure__(self, console: Console, options: ConsoleOptions) -> Measurement:
        return Measurement(1, sum(phrase.cell_len + 1 for phrase in _phrases(self.listing)) - 1)

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        if self.compact:
            yield self._one_line(options.max_width)
            return
        line, *others = _phrases(self.listing)
        for phrase in others:
            if line.cell_len + 1 + phrase.cell_len <= options.max_width:
                line.append(" ").append_text(phrase)
            else:
                yield line
                line = phrase
        yield line

    def _one_line(self, width: int) -> Text:
        """The shares go before any name is cut."""
        line = Text(" ").join(_phrases(self.listing))
        if line.cell_len > width:
            line = Text(" ").join(_phrases(self.listing, shares=False))
            line.truncate(width, overflow="ellipsis")
        return line
