"""The running service as its callers see it: run, stop, status and questions."""

import logging
import os
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, suppress

from streamminer.connectors.options import KafkaOptions
from streamminer.connectors.sink import Sink
from streamminer.connectors.source import Source
from streamminer.formats.reading.decoded import Notify
from streamminer.mining.snapshot import Snapshot
from streamminer.model.errors import CancelledError, InputError, StreamMinerError
from streamminer.model.execution import Execution
from streamminer.model.input_options import InputOptions
from streamminer.model.query import Query
from streamminer.service.asking import Answer
from streamminer.service.connections import Connections
from streamminer.service.folder import StateFolder
from streamminer.service.gauges import Gauges, to_status
from streamminer.service.lifecycle import Lifecycle
from streamminer.service.options import TIME_LIMIT, StreamOptions
from streamminer.service.pipeline import Pipeline
from streamminer.service.setup import settings_of
from streamminer.service.status import Status
from streamminer.service.turns import Turn
from streamminer.store.database import DiskError
from streamminer.store.marks import Head
from streamminer.store.store import Store
from streamminer.windows.ledger import Ledger

log = logging.getLogger(__name__)

_GAUGE_SECONDS = 1.0


class Service(StateFolder, Lifecycle):
    """The constructor locks and checks the state folder, and `close` frees it.

    `source` and `sink` take the place of the addresses in `options`.
    """

    def __init__(
        self,
        options: StreamOptions,
        queries: Mapping[str | None, Query],
        *,
        input_options: InputOptions | None = None,
        kafka: KafkaOptions | None = None,
        execution: Execution | None = None,
        notify: Notify | None = None,
        source: Source | None = None,
        sink: Sink | None = None,
    ) -> None:
        if options.state is None or (options.source is None and source is None):
            raise InputError("run needs a SOURCE, and --state with a folder to keep its data in")
        settings = settings_of(options, queries, input_options or InputOptions())
        Lifecycle.__init__(self, options)
        kafka = kafka or KafkaOptions()
        connections = Connections(options, settings.input, kafka, self._health.stop, notify)
        self._made_folder = not os.path.exists(options.state)
        super().__init__(Store(options.state, settings, defer=True), execution)
        self._is_running = False
        self._saved_gauges: Gauges | None = None
        try:
            self._pipeline = Pipeline(
                self._store, self._health, self._crew, connections, source, sink
            )
        except BaseException:
            self._release()
            raise

    def close(self) -> None:
        self._pipeline.close()
        self._release()

    def run(self) -> None:
        """Until the source ends and all is published, or until `stop`. Call it once."""
        log.info("started", extra={"source": self._options.source, "state": self._options.state})
        self._is_running = True
        try:
            self._supervise(self._crew.start("service", self._conduct))
        finally:
            self._wind_down()
            self._is_running = False
            self._save_gauges()
        if self._crew.failure is not None:
            raise self._crew.failure
        log.info("stopped", extra={"transactions": self._store.head().intake.serial})

    def status(self) -> Status:
        return to_status(self._store, self._gauges())

    def _conduct(self) -> None:
        def ready() -> None:
            self._state = "running"

        self._pipeline.run(self._execution, self.query, self._announce, ready)

    @property
    def _is_mining(self) -> bool:
        has_begun = self._is_running and self._store.proposed is None
        return has_begun and not self._pipeline.mined.is_set()

    def _release(self) -> None:
        """A wrong call leaves no new folder behind, unless something has been stored in it."""
        was_refused = self._state == "starting" or isinstance(self._crew.failure, InputError)
        is_new, self._made_folder = self._made_folder, False
        if is_new and was_refused and self._store.head() == Head():
            self._store.discard()
        else:
            self._store.close()

    def _supervise(self, conductor: threading.Thread) -> None:
        """It never waits on `stop` itself, which a signal handler on this thread may set."""
        sampled_at = 0.0
        while conductor.is_alive() and not self._health.stop.is_set():
            if time.monotonic() - sampled_at >= _GAUGE_SECONDS:
                sampled_at = time.monotonic()
                self._rate.sample(self._store.head().intake.serial)
                self._save_gauges()
            conductor.join(0.05)

    def _gauges(self) -> Gauges:
        failure, is_running = self._crew.failure, self._state == "running"
        cause = str(failure) if isinstance(failure, StreamMinerError) else type(failure).__name__
        return Gauges(
            state=self._state,
            problem=self._health.problem if failure is None else cause,
            started_at=self._started_at,
            lag=None if (ingest := self._pipeline.ingest) is None else ingest.lag,
            throughput=self._rate.value if is_running else 0.0,
        )

    def _save_gauges(self) -> None:
        """For `status --state`. They are not worth waiting for a disk."""
        if (gauges := self._gauges()) != self._saved_gauges:
            with suppress(DiskError):
                self._store.database.put("gauges", gauges)
                self._saved_gauges = gauges

    def _announce(self, snapshots: list[Snapshot]) -> None:
        for snapshot in snapshots:
            place = {"query": snapshot.name, "key": snapshot.key, "sequence": snapshot.sequence}
            log.debug("snapshot", extra=place | {"itemsets": len(snapshot)})
            for callback in list(self._subscribers):
                callback(snapshot)

    def _turn(self, cancel: threading.Event | None) -> AbstractContextManager[Turn]:
        return self._turns.take(cancel)

    def _with_ledger(self, work: Callable[[Ledger], Answer], turn: Turn) -> Answer:
        """From the live windows while there are any, and otherwise from the store."""
        if self._is_mining:
            patience = TIME_LIMIT + self._options.query_time_limit
            with suppress(CancelledError):
                return self._pipeline.desk.ask(
                    work, lambda: turn.cancel.is_set() or not self._is_mining, patience
                )
        if turn.cancel.is_set():
            raise CancelledError("the query was stopped")
        return super()._with_ledger(work, turn)

    def _labels(self) -> Mapping[str, str]:
        ingest = self._pipeline.ingest
        return super()._labels() if ingest is None else ingest.labels
