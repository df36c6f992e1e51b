"""How a snapshot shows in a notebook."""

from html import escape

from streamminer.mining import wording
from streamminer.mining.snapshot import Snapshot

NOTEBOOK_ROWS = 20

_LEFT = ' style="text-align:left"'


def html_table(snapshot: Snapshot) -> str:
    columns = wording.figures(snapshot, NOTEBOOK_ROWS)
    head = "".join(f"<th>{heading}</th>" for heading in columns)
    rows = [
        "".join(f"<td>{escape(cell)}</td>" for cell in cells)
        + f"<td{_LEFT}>{_items(snapshot, row)}</td>"
        for row, cells in enumerate(zip(*columns.values(), strict=True))
    ]
    body = "".join(f"<tr>{row}</tr>" for row in rows)
    table = (
        f"<table><thead><tr>{head}<th{_LEFT}>Items</th></tr></thead><tbody>{body}</tbody></table>"
    )
    notes = wording.footnotes(snapshot)
    if hidden := len(snapshot) - len(rows):
        notes.insert(0, f"And {hidden:,} more: to_pandas() and to_polars() have them all.")
    title = "<br>".join(map(escape, wording.heading(snapshot)))
    warnings = "".join(f"<p><b>{escape(line)}</b></p>" for line in wording.warnings(snapshot))
    ending = "".join(f"<p>{escape(line)}</p>" for line in notes)
    # The classes keep MathJax from reading a name with dollar signs as a formula.
    return (
        '<div class="tex2jax_ignore mathjax_ignore">'
        f"<p>{title}</p>{warnings}{table if rows else ''}{ending}</div>"
    )


def _items(snapshot: Snapshot, row: int) -> str:
    items, more = wording.listing(snapshot.itemsets, row, snapshot.labels)
    parts = [f"{escape(name)} <small>{escape(share)}</small>" for name, share in items]
    return " + ".join(parts + [f"{more:,} more"] * bool(more))
