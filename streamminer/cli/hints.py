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
LEAST_CARRIED_ROWS = 3
CARRYING_SHARE = 0.5
# A bond or a short table can leave one real bundle and its subsets, led by its dearest item.
OVERWHELMING_SHARE = 0.9


def hint_at_bundles(snapshot: Snapshot, output: Output) -> None:
    if output.format in ("table", "html") and (hint := _hint(snapshot)):
        notify(f"hint: {hint}")


def _hint(snapshot: Snapshot) -> str | None:
    """A user who has asked for a bond or a few rows hears only of an item that earns nearly all."""
    query = snapshot.query
    shown = snapshot.head(shown_rows(query))
    if len(shown) < LEAST_CARRIED_ROWS:
        return None
    found = shown.itemsets
    is_open = len(shown) >= LEAST_ROWS and query.min_bond is None
    is_rare = (np.diff(found.offsets) > 1) & (found.supports <= RARE_SUPPORT)
    options = [BUNDLE_OPTIONS] if query.min_bond is None else []
    if is_open and 2 * is_rare.sum() > len(found):
        cause = "most of these itemsets come from a few baskets"
    elif carrier := _carrier(shown, CARRYING_SHARE if is_open else OVERWHELMING_SHARE):
        item, rows = carrier
        cause = (
            f"{shown_name(item, snapshot.labels)} is in {rows:,} of these {len(found):,} itemsets"
        )
        options.insert(0, f"--without={shlex.quote(item)}")
    elif is_open and shown.measures and 4 * (shown.measures.bonds < LOOSE_BOND).sum() > len(found):
        cause = "many of these itemsets only join best-sellers"
    else:
        return None
    return f"{cause}; for items that sell together, add {' '.join(options)}"


def _carrier(snapshot: Snapshot, share: float) -> tuple[str, int] | None:
    """An item in most rows that earns over `share` of the utility, as postage may, and its rows."""
    found = snapshot.itemsets
    if snapshot.query.with_items or found.item_utilities is None:
        return None
    counts = np.bincount(found.items)
    earned = np.bincount(found.items, found.item_utilities)
    item = int(earned.argmax())
    if 2 * counts[item] > len(found) and earned[item] > share * earned.sum():
        return found.names[item], int(counts[item])
    return None
