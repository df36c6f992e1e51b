"""The thread that moves the source into the store. It never waits for mining."""

from collections.abc import Callable
from functools import partial

from streamminer.connectors.options import is_kafka
from streamminer.connectors.source import Delivery, Source
from streamminer.formats.reading.decoded import Notify
from streamminer.service.health import Health, wall_clock
from streamminer.service.journal import Journal
from streamminer.service.pacing import Pacer
from streamminer.store.store import Store
from streamminer.windows.record import Signal

POLL_SECONDS = 0.2
_TRICKLE, _GATHER_SECONDS = 200, 0.1
"""After so few messages a topic is left to gather more: tiny records slow a restart down."""


class Ingest:
    def __init__(
        self,
        store: Store,
        health: Health,
        source: Source,
        *,
        until_caught_up: bool,
        notify: Notify | None,
    ) -> None:
        self._store, self._health, self._source = store, health, source
        self._until_caught_up = until_caught_up
        self._may_gather = is_kafka(store.settings.source or "")
        self._commit = partial(health.commit, "ingest", store.database)
        self._journal = Journal(store, self._commit, live=source.live, notify=notify)
        self._pacer = Pacer(store.settings.plan, self._journal.intake, wall_clock())
        self.labels = store.labels() | dict(self._journal.decoder.labels)
        self.lag: int | None = None

    def run(self, stored: Callable[[], None], first: Delivery | None) -> None:
        """Until the source ends or the service stops. `first` has been polled already."""
        self._save_labels()
        ended = False
        while not ended and not self._health.stop.is_set():
            retried = False
            while self._journal.retry():
                retried = True
            delivery, first = first or self._health.persist("source", self._poll), None
            ended = delivery.ended or (self._until_caught_up and delivery.backlog_read)
            if self._take(delivery, retried=retried, ended=ended) or retried:
                stored()
            if self._may_gather and delivery.caught_up and not ended:
                count = sum(len(part.values) for part in delivery.messages)
                self._health.stop.wait(_GATHER_SECONDS if 0 < count < _TRICKLE else 0)

    def _poll(self) -> Delivery:
        try:
            delivery = self._source.poll(POLL_SECONDS)
        except BaseException:
            self.lag = None
            raise
        lags = list(delivery.lags.values())
        self.lag = None if None in lags or not lags else sum(filter(None, lags))
        return delivery

    def _take(self, delivery: Delivery, *, retried: bool, ended: bool) -> bool:
        journal, now = self._journal, wall_clock()
        if delivery.labels:
            self.labels.update(delivery.labels)
            self._save_labels()
        if delivery.priced is not None:
            journal.decoder.priced = delivery.priced
        screened, newest = journal.screen.delivery(
            delivery, journal.decoder, self._source.place, now
        )
        clock = self._pacer.clock(newest, delivery.lags, now, last=ended)
        signal: Signal | None = "end" if ended else None
        if self._source.live and not ended:
            arrived = bool(retried or len(screened.batch) or screened.voids)
            idle_clock, signal = self._pacer.decide(delivery.lags, now, arrived=arrived)
            clock = clock if idle_clock is None else idle_clock
        return journal.write(screened, delivery.position, clock=clock, signal=signal)

    def _save_labels(self) -> None:
        if self.labels:
            self._commit(lambda: self._store.save_labels(self.labels))
