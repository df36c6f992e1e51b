"""The running service: source, store, windows, outbox and sink, each step on its own thread."""

import logging
import os
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, closing, suppress

from streamminer.connectors.opening import open_dead_letters, open_requests, open_sink, open_source
from streamminer.connectors.options import KafkaOptions, is_kafka
from streamminer.connectors.sink import Sink
from streamminer.connectors.source import Position, Source
from streamminer.formats.reading.decoded import Notify
from streamminer.mining.snapshot import Snapshot
from streamminer.model.errors import CancelledError, InputError, StreamMinerError
from streamminer.model.execution import Execution
from streamminer.model.input_options import InputOptions
from streamminer.model.query import Query
from streamminer.service.asking import Answer
from streamminer.service.control import Control, control_position
from streamminer.service.desk import Desk
from streamminer.service.engine import Engine
from streamminer.service.folder import StateFolder
from streamminer.service.gauges import Gauges, to_status
from streamminer.service.ingest import Ingest
from streamminer.service.lifecycle import Lifecycle
from streamminer.service.options import TIME_LIMIT, StreamOptions
from streamminer.service.publisher import DEAD_LETTERS, SNAPSHOTS, Publisher
from streamminer.service.setup import settings_of
from streamminer.service.status import Status
from streamminer.service.turns import Turn
from streamminer.store.database import DiskError
from streamminer.store.marks import Head, Settings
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
        self._kafka, self._notify = kafka or KafkaOptions(), notify
        # A misspelt address must not get as far as changing a folder's settings. A source that
        # exists is opened only once, as a pipe would lose what the first opening read.
        if source is None and options.source != "-" and not os.path.exists(str(options.source)):
            self._open_source(settings, None).close()
        if sink is None and not is_kafka(options.to):
            self._open_sink(writer_id="").close()
        self._made_folder = not os.path.exists(options.state)
        super().__init__(Store(options.state, settings), execution)
        self._records_stored, self._snapshots_stored = threading.Event(), threading.Event()
        self._desk = Desk(self._records_stored)
        self._mining = False
        self._ingest: Ingest | None = None
        self._saved_gauges: Gauges | None = None
        try:
            self._sink = sink or self._open_sink(self._store.writer_id())
            self._source = source or self._open_source(settings, self._store.head().position)
        except BaseException:
            self._release()
            raise

    def close(self) -> None:
        if self._ingest is None:
            self._source.close()
        self._release()

    def run(self) -> None:
        """Until the source ends and all is published, or until `stop`. Call it once."""
        log.info("started", extra={"source": self._options.source, "state": self._options.state})
        self._mining = True
        try:
            self._supervise(self._crew.start("service", self._conduct))
        finally:
            self._wind_down()
            self._mining = False
            self._save_gauges()
        if self._crew.failure is not None:
            raise self._crew.failure
        log.info("stopped", extra={"transactions": self._store.head().intake.serial})

    def status(self) -> Status:
        return to_status(self._store, self._gauges())

    def _conduct(self) -> None:
        """Start each thread, and as the source ends, let each finish in turn."""
        store, health, start = self._store, self._health, self._crew.start
        ingest = self._ingest = Ingest(
            store,
            health,
            self._source,
            until_caught_up=self._options.until_caught_up,
            notify=self._notify,
        )
        read, answered, mined = threading.Event(), threading.Event(), threading.Event()
        publishers = [start("output", lambda: self._publish(mined))]
        if self._options.dead_letter:
            publishers.append(start("dead letters", lambda: self._copy_rejects(read)))
        start("ingest", lambda: self._read(ingest, read, answered))
        engine = Engine(
            store, health, self._options, self._execution, ingest.labels, self._announce
        )
        self._state = "running"
        engine.run(self._desk, self._records_stored, answered)
        self._mining = False
        mined.set()
        self._snapshots_stored.set()
        for publisher in publishers:
            publisher.join()
        while not health.stop.is_set() and engine.trim():
            pass

    def _read(self, ingest: Ingest, read: threading.Event, answered: threading.Event) -> None:
        asked = self._options.control and self._crew.start("control", lambda: self._answer(read))
        with closing(self._source):
            ingest.run(self._records_stored.set)
        read.set()
        if asked:
            asked.join()
        answered.set()
        self._records_stored.set()

    def _publish(self, finished: threading.Event) -> None:
        address = self._store.settings.sink
        with closing(self._sink):
            publisher = Publisher(self._store, self._health, SNAPSHOTS, self._sink, address)
            publisher.run(self._snapshots_stored, finished)

    def _copy_rejects(self, finished: threading.Event) -> None:
        address, writer_id = str(self._options.dead_letter), self._store.writer_id()
        stop = self._health.stop
        sink = open_dead_letters(address, writer_id=writer_id, kafka=self._kafka, stop=stop)
        with closing(sink):
            publisher = Publisher(self._store, self._health, DEAD_LETTERS, sink, address)
            publisher.run(threading.Event(), finished)

    def _answer(self, finished: threading.Event) -> None:
        address = str(self._options.control)
        position = control_position(self._store, address)
        source = open_requests(address, position, kafka=self._kafka, stop=self._health.stop)
        with closing(source):
            Control(self._store, self._health, source, address, self.query).run(finished)

    def _open_source(self, settings: Settings, position: Position | None) -> Source:
        return open_source(
            str(self._options.source),
            position,
            input_options=settings.input,
            kafka=self._kafka,
            stop=self._health.stop,
            notify=self._notify or log.info,
            until_caught_up=self._options.until_caught_up,
        )

    def _open_sink(self, writer_id: str) -> Sink:
        stop = self._health.stop
        return open_sink(self._options.to, writer_id=writer_id, kafka=self._kafka, stop=stop)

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
            lag=None if self._ingest is None else self._ingest.lag,
            throughput=self._rate.value if is_running else 0.0,
        )

    def _save_gauges(self) -> None:
        """For `status --state`. They are not worth waiting for a disk."""
        if (gauges := self._gauges()) != self._saved_gauges:
            with suppress(DiskError):
                self._store.database.put("gauges", gauges)
                self._saved_gauges = gauges

    def _announce(self, snapshots: list[Snapshot]) -> None:
        self._snapshots_stored.set()
        for snapshot in snapshots:
            place = {"query": snapshot.name, "key": snapshot.key, "sequence": snapshot.sequence}
            log.debug("snapshot", extra=place | {"itemsets": len(snapshot)})
            for callback in list(self._subscribers):
                callback(snapshot)

    def _turn(self, cancel: threading.Event | None) -> AbstractContextManager[Turn]:
        return self._turns.take(cancel)

    def _with_ledger(self, work: Callable[[Ledger], Answer], turn: Turn) -> Answer:
        """From the live windows while there are any, and otherwise from the store."""
        if self._mining:
            patience = TIME_LIMIT + self._options.query_time_limit
            with suppress(CancelledError):
                return self._desk.ask(
                    work, lambda: turn.cancel.is_set() or not self._mining, patience
                )
        if turn.cancel.is_set():
            raise CancelledError("the query was stopped")
        return super()._with_ledger(work, turn)

    def _labels(self) -> Mapping[str, str]:
        return super()._labels() if self._ingest is None else self._ingest.labels
