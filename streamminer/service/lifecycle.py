"""Starting, stopping and listening: the same for a service with a store and for one of a group."""

from collections.abc import Callable
from datetime import UTC, datetime

from streamminer.mining.snapshot import Snapshot
from streamminer.service.crew import Crew
from streamminer.service.gauges import Rate
from streamminer.service.health import Health
from streamminer.service.options import StreamOptions
from streamminer.service.status import State
from streamminer.service.turns import Turns


class Lifecycle:
    def __init__(self, options: StreamOptions) -> None:
        self._options, self._health, self._rate = options, Health(), Rate()
        self._crew = Crew(self._health.stop)
        self._turns = Turns(options.max_queries, options.query_time_limit)
        self._subscribers: list[Callable[[Snapshot], None]] = []
        self._state: State = "starting"
        self._started_at, self._stopping = datetime.now(UTC), False

    def stop(self) -> None:
        """Safe in a signal handler, which may interrupt this very call."""
        if not self._stopping:
            self._stopping = True
            self._health.stop.set()

    def subscribe(self, callback: Callable[[Snapshot], None]) -> Callable[[], None]:
        """`callback` gets each snapshot once it is stored, and must be quick. Gives the undo."""
        self._subscribers.append(callback)
        return lambda: self._subscribers.remove(callback)

    def _wind_down(self) -> None:
        self.stop()
        self._state = "stopping"
        self._turns.cancel_all()
        self._crew.dismiss()
        self._state = "stopped" if self._crew.failure is None else "failed"
