"""The questions that a window answers."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, tzinfo
from typing import Literal

from streamminer.mining.explain import explain
from streamminer.mining.live import LiveWindow
from streamminer.mining.snapshot import Snapshot
from streamminer.mining.suggest import suggest
from streamminer.model.answers import Explanation, Suggestions, labels_of
from streamminer.model.batch import Batch, used_names
from streamminer.model.execution import Execution
from streamminer.model.query import Query
from streamminer.windows.ledger import Window

Ranking = Literal["utility", "confidence"]


@dataclass(frozen=True, slots=True)
class View:
    window: Window
    labels: Mapping[str, str] = field(default_factory=dict)
    zone: tzinfo = UTC

    def mine(self, query: Query, execution: Execution | None = None) -> Snapshot:
        return self.placed(self.window.live.mine(query, execution or Execution()))

    def placed(self, snapshot: Snapshot) -> Snapshot:
        """Say which window a snapshot is of, and what its items are called."""
        found, (_, key, start, end) = snapshot.itemsets, self.window
        names = used_names(found.names, found.items)[0] if self.labels else ()
        summary = replace(snapshot.window, start=start, end=end)
        return replace(snapshot, key=key, window=summary, labels=labels_of(names, self.labels))

    def explain(self, items: Iterable[str], history: Iterable[Batch] | None = None) -> Explanation:
        """Without `history`, the trend is over the window."""
        return explain(self.window.live, items, history, labels=self.labels, zone=self.zone)

    def suggest(
        self, items: Iterable[str], top: int = 10, by: Ranking = "utility", min_support: int = 1
    ) -> Suggestions:
        live = self.window.live
        return suggest(live, items, top=top, by=by, min_support=min_support, labels=self.labels)


def window_of(
    batches: Iterable[Batch],
    decimals: int,
    key: str | None = None,
    start: int | None = None,
    end: int | None = None,
) -> Window:
    """A window that will not move, so it needs no UP-Tree unless it is asked for one."""
    live = LiveWindow(decimals, keep_tree=False)
    for batch in filter(len, batches):
        live.add(batch)
    return Window(live, key, start, end)
