"""A snapshot as one HTML file, drawn by the dashboard's own view code."""

import hashlib
from base64 import b64encode
from typing import IO

import numpy as np

from streamminer.formats.writing.values import encode_value
from streamminer.mining.snapshot import Snapshot
from streamminer.web.markup import framed, joined_modules, read_static
from streamminer.web.pages import Page, are_bundles, page_of

# Of each of the two lists. They keep the file to a few megabytes.
REPORT_ITEMSETS = 1000
REPORT_ITEMS = 100_000


def write_report(
    snapshot: Snapshot, file: IO[bytes], *, title: str = "", bundles: Snapshot | None = None
) -> None:
    """`bundles` answers the same query for two or more items, seen more than once."""
    report = {
        "title": title,
        "everything": _best(snapshot, bundles=False),
        "bundles": _best(snapshot if bundles is None else bundles, bundles=True),
    }
    # Without "<", no name can end the element that holds the data.
    data = encode_value(report, "json").decode().replace("<", "\\u003c")
    style = read_static("styles/base.css") + read_static("styles/itemsets.css")
    script = joined_modules("report.js")
    policy = (
        f"default-src 'none'; script-src {_digest(script)}; style-src {_digest(style)}; "
        "img-src data:; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    head = (
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">\n'
        f"<style>{style}</style>\n"
        f'<script type="application/json" id="report">{data}</script>\n'
        f'<script type="module">{script}</script>'
    )
    name = f"{title} · streamminer" if title else "streamminer report"
    file.write(framed(name, head, read_static("markup/report.html")))


def _best(snapshot: Snapshot, bundles: bool) -> Page:
    lengths = np.diff(snapshot.itemsets.offsets)
    if bundles:
        lengths = lengths[are_bundles(snapshot.itemsets)]
    fitting = int(np.searchsorted(lengths[:REPORT_ITEMSETS].cumsum(), REPORT_ITEMS, "right"))
    return page_of(snapshot, limit=max(fitting, 1), bundles=bundles)


def _digest(source: str) -> str:
    return f"'sha256-{b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
