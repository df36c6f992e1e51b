"""Source, store, windows, outbox and sink, each step on its own thread."""

import threading
from collections.abc import Callable
from contextlib import closing

from streamminer.connectors.sink import Sink
from streamminer.connectors.source import Delivery, Source
from streamminer.formats.reading.messages import MessageDecoder
from streamminer.mining.snapshot import Snapshot
from streamminer.model.execution import Execution
from streamminer.service.connections import Connections
from streamminer.service.control import Ask, Control, control_position
from streamminer.service.crew import Crew
from streamminer.service.desk import Desk
from streamminer.service.engine import Engine
from streamminer.service.health import Health
from streamminer.service.ingest import POLL_SECONDS, Ingest
from streamminer.service.publisher import DEAD_LETTERS, SNAPSHOTS, Publisher
from streamminer.store.store import Store


class Pipeline:
    def __init__(
        self,
        store: Store,
        health: Health,
        crew: Crew,
        connections: Connections,
        source: Source | None,
        sink: Sink | None,
    ) -> None:
        self._store, self._health, self._crew, self._connections = store, health, crew, connections
        self._options = connections.options
        self._sink = sink or connections.sink(store.writer_id())
        self._source = source or connections.source(store.head())
        self._records_stored, self._snapshots_stored = threading.Event(), threading.Event()
        # As the source ends, these are set in turn.
        self._read, self._answered, self.mined = (threading.Event() for _ in range(3))
        self.desk = Desk(self._records_stored)
        self.ingest: Ingest | None = None

    def close(self) -> None:
        """Once it has run, each thread closes what it used."""
        if self.ingest is None:
            self._source.close()

    def run(
        self,
        execution: Execution,
        ask: Ask,
        announce: Callable[[list[Snapshot]], None],
        ready: Callable[[], None],
    ) -> None:
        """Start the other threads, and mine on this one until all is published."""
        store, health, options, start = self._store, self._health, self._options, self._crew.start
        first = None if store.proposed is None else self._change_settings()
        ingest = self.ingest = Ingest(
            store,
            health,
            self._source,
            until_caught_up=options.until_caught_up,
            notify=self._connections.notify,
        )
        publishers = [start("output", self._publish)]
        if options.dead_letter:
            publishers.append(start("dead letters", self._copy_rejects))
        start("ingest", lambda: self._take_in(ingest, first, ask))

        def stored(snapshots: list[Snapshot]) -> None:
            self._snapshots_stored.set()
            announce(snapshots)

        engine = Engine(store, health, options, execution, ingest.labels, stored)
        ready()
        engine.run(self.desk, self._records_stored, self._answered)
        self.mined.set()
        self._snapshots_stored.set()
        for publisher in publishers:
            publisher.join()
        while not health.stop.is_set() and engine.trim():
            pass

    def _change_settings(self) -> Delivery:
        """Only once nothing is left that could refuse this start. Gives the first delivery."""
        connections, persist = self._connections, self._health.persist
        # It loads the profit table and the catalog.
        MessageDecoder(connections.reading)
        first = persist("source", lambda: self._source.poll(POLL_SECONDS))
        connections.check_topics(self._store.writer_id())
        persist("settings", self._store.adopt)
        return first

    def _take_in(self, ingest: Ingest, first: Delivery | None, ask: Ask) -> None:
        asked = self._options.control and self._crew.start("control", lambda: self._answer(ask))
        with closing(self._source):
            ingest.run(self._records_stored.set, first)
        self._read.set()
        if asked:
            asked.join()
        self._answered.set()
        self._records_stored.set()

    def _publish(self) -> None:
        address = self._store.settings.sink
        with closing(self._sink):
            publisher = Publisher(self._store, self._health, SNAPSHOTS, self._sink, address)
            publisher.run(self._snapshots_stored, self.mined)

    def _copy_rejects(self) -> None:
        address = self._options.dead_letter
        with closing(self._connections.dead_letters(self._store.writer_id())) as sink:
            publisher = Publisher(self._store, self._health, DEAD_LETTERS, sink, address)
            publisher.run(threading.Event(), self._read)

    def _answer(self, ask: Ask) -> None:
        address = str(self._options.control)
        with closing(self._connections.requests(control_position(self._store, address))) as source:
            Control(self._store, self._health, source, address, ask).run(self._read)
