"""What to ask next, when a table is full of itemsets that nobody would call bundles."""

import shlex

import numpy as np

from streamminer.cli.logs import notify
from streamminer.cli.output import Output
from streamminer.formats.writing import shown_rows
from streamminer.mining.snapshot import Snapshot
from streamminer.mining.wording import shown_name

LEAST_ROWS = 10
LOOSE_BOND = 0.1
RARE_SUPPORT = 4
BUNDLE_OPTIONS = f"--min-length 2 --min-bond 0.2 --min-support {RARE_SUPPORT + 1}"


def hint_at_bundles(snapshot: Snapshot, output: Output) -> None:
    if output.format in ("table", "html") and (hint := _hint(snapshot)):
        notify(f"hint: {hint}")


def _hint(snapshot: Snapshot) -> str | None:
    """Nothing for a user who has already said how closely the items must sell together."""
    shown = snapshot.head(shown_rows(snapshot.query))
    if len(shown) < LEAST_ROWS or snapshot.query.min_bond is not None:
        return None
    found = shown.itemsets
    counts = np.bincount(found.items)
    commonest, rows = found.names[int(counts.argmax())], int(counts.max())
    is_rare = (np.diff(found.offsets) > 1) & (found.supports <= RARE_SUPPORT)
    if 2 * is_rare.sum() > len(found):
        cause, options = "most of these itemsets come from a few baskets", BUNDLE_OPTIONS
    elif 2 * rows > len(found) and not snapshot.query.with_items and _carries(shown, commonest):
        name = shown_name(commonest, snapshot.labels)
        cause = f"{name} is in {rows:,} of these {len(found):,} itemsets"
        options = f"--without={shlex.quote(commonest)} {BUNDLE_OPTIONS}"
    elif shown.measures and 4 * (shown.measures.bonds < LOOSE_BOND).sum() > len(found):
        cause, options = "many of these itemsets only join best-sellers", BUNDLE_OPTIONS
    else:
        return None
    return f"{cause}; for items that sell together, add {options}"


def _carries(snapshot: Snapshot, item: str) -> bool:
    """Whether the item earns over half of the utility, as a postage line may."""
    found = snapshot.itemsets
    if found.item_utilities is None:
        return False
    own = found.item_utilities[found.items == found.names.index(item)]
    return bool(2 * own.sum(dtype=float) > found.utilities.sum(dtype=float))
