"""How a search runs, as opposed to what it finds."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from streamminer.model.errors import CancelledError
from streamminer.model.threads import usable_cores


@dataclass(frozen=True, slots=True)
class Execution:
    threads: int | None = None
    """Defaults to every core that this process may use."""
    cluster: Any = None
    """A dask.distributed address or client to search on, instead of local threads."""
    refresh: bool = True
    """Whether a repeated query may update its last answer instead of searching afresh."""
    cancel: threading.Event | None = None
    """Once set, the search raises `CancelledError`."""
    progress: Callable[[str, float], None] | None = None
    """Called now and then with what is being done, and the share of it that is done."""
    item_utilities: bool = True
    """False lets the search skip the utility unit arrays, for a format that has none."""
    measured: int = 0
    """Give this many of the best itemsets a bond and a lift, even if the query does not ask."""

    @property
    def thread_count(self) -> int:
        return self.threads or usable_cores()

    def check_in(self, activity: str, share_done: float) -> None:
        """Long work calls this every few milliseconds."""
        if self.cancel is not None and self.cancel.is_set():
            raise CancelledError("the search was stopped")
        if self.progress is not None:
            self.progress(activity, share_done)
