"""Which item the user may have meant."""

import difflib
from collections.abc import Iterable
from typing import TYPE_CHECKING

from streamminer.cli.logs import notify
from streamminer.model.text import tidy_names

if TYPE_CHECKING:
    from streamminer.windows.view import View

MISSES_HINTED = 3
NEAR_MATCH = 0.8


def hint_at_names(view: "View", items: Iterable[str]) -> None:
    """People type what they have seen: a label, or a name in another letter case."""
    live = view.window.live
    absent = [item for item in tidy_names(items) if not live.support(item)]
    if not absent:
        return
    names = sorted(live.holding(()).names)
    spellings = {view.labels.get(name, name).casefold(): name for name in names}
    spellings |= {name.casefold(): name for name in names}
    for item in absent[:MISSES_HINTED]:
        for near in difflib.get_close_matches(item.casefold(), spellings, 1, NEAR_MATCH):
            notify(f"hint: no item is named {item!r}; did you mean {spellings[near]!r}?")
