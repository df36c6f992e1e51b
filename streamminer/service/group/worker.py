"""The thread that reads, mines and commits. The topic is its queue, so it needs no other."""

import logging
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing

from streamminer.connectors.errors import BrokenStreamError, MissingTopicError
from streamminer.connectors.kafka.group import Group, Layout
from streamminer.connectors.kafka.source import KafkaSource
from streamminer.connectors.kafka.topics import LATEST
from streamminer.connectors.source import Delivery, Messages
from streamminer.model.errors import CancelledError, InputError
from streamminer.service.group.holdings import Holding, Holdings
from streamminer.service.group.partition import Output
from streamminer.service.group.rules import check_topic
from streamminer.service.health import Health, wall_clock
from streamminer.service.ingest import POLL_SECONDS
from streamminer.windows.plan import Plan

log = logging.getLogger(__name__)

PUBLISH_SECONDS = 0.5
"""While behind, snapshots that come faster than this share a transaction."""
CHECKPOINT_SECONDS = 10.0
RETENTION_SECONDS = 60.0


class Worker:
    def __init__(
        self,
        group: Group,
        holdings: Holdings,
        health: Health,
        plan: Plan,
        announce: Callable[[Output], None],
    ) -> None:
        self._group, self._holdings, self._health = group, holdings, health
        self._plan, self._announce = plan, announce
        self._targets: Mapping[int, int] = {}
        self._slice = 256
        self._committed_at, self._checked_at = time.monotonic(), 0.0
        self.ready = False
        self.lag: int | None = None
        self.problem: str | None = None
        self.admitted = 0

    def run(self, *, until_caught_up: bool) -> None:
        with closing(self._holdings) as holdings:
            layout = holdings.ask(lambda: self._layout(must_exist=until_caught_up))
            check_topic(layout.rules, self._plan, str(self._group.source))
            if until_caught_up:
                self._targets = holdings.ask(lambda: self._group.offsets(layout.partitions, LATEST))
            while not (until_caught_up and self._is_done()):
                holdings.take_over()
                self.ready = True
                self._read({n: held for n, held in holdings.held.items() if not held.ended})
            holdings.keys.refresh()
        if holdings.keys.problem:
            raise BrokenStreamError(holdings.keys.problem)

    def _layout(self, *, must_exist: bool) -> Layout:
        try:
            return self._group.layout()
        except MissingTopicError as error:
            if must_exist:
                raise InputError(f"{error}; check the name, or create the topic") from None
            raise

    def _is_done(self) -> bool:
        """The whole group is, so that a run does not end with a dead member's work undone."""
        if not self.ready or not all(held.ended for held in self._holdings.held.values()):
            return False
        group = self._group
        found = self._holdings.ask(lambda: {n: group.committed(n) for n in self._targets})
        return all(at is not None and at.offset >= self._targets[n] for n, at in found.items())

    def _read(self, reading: dict[int, Holding]) -> None:
        """Until these are no longer the partitions to read."""
        if not reading:
            self.lag = 0
            self._serve(behind=False)
            if self._health.stop.wait(POLL_SECONDS):
                raise CancelledError("stopped")
            return
        holdings, held = self._holdings, self._holdings.held
        offsets = {number: each.partition.head.offset for number, each in reading.items()}
        with closing(holdings.source(offsets)) as source:
            while holdings.held is held and not any(each.ended for each in reading.values()):
                delivery, now = self._poll(source), wall_clock()
                for number, each in reading.items():
                    self._digest(number, each, delivery, now)
                self._commit(is_last=delivery.caught_up)
                self._serve(behind=not delivery.caught_up)
                self._check_retention()
                holdings.take_over()

    def _poll(self, source: KafkaSource) -> Delivery:
        if self._health.stop.is_set():
            raise CancelledError("stopped")
        delivery = self._health.persist("source", lambda: source.poll(POLL_SECONDS))
        self.lag = sum(filter(None, delivery.lags.values()))
        return delivery

    def _digest(self, number: int, holding: Holding, delivery: Delivery, now: int) -> None:
        partition, head = holding.partition, holding.partition.head
        for messages in self._slices(number, delivery):
            if self._holdings.held.get(number) is not holding:
                return
            began, serial = time.monotonic(), head.intake.serial
            partition.take(messages, None, now, ended=False)
            partition.move_to(messages.offsets[-1] + 1)
            self.admitted += head.intake.serial - serial
            self._resize(time.monotonic() - began, len(messages.values))
            self._commit(is_last=False)
            self._serve(behind=True)
        if self._holdings.held.get(number) is holding:
            partition.move_to(delivery.position["offsets"][str(number)])
            holding.ended = number in self._targets and head.offset >= self._targets[number]
            partition.take(None, delivery.lags[number], now, ended=holding.ended)
            if holding.ended:
                self._commit(is_last=True, always=True)

    def _slices(self, number: int, delivery: Delivery) -> Iterator[Messages]:
        for whole in delivery.messages:
            at = 0
            while whole.partition == number and at < len(whole.values):
                part = slice(at, at := at + self._slice)
                times = None if whole.times is None else whole.times[part]
                yield Messages(number, whole.values[part], whole.offsets[part], times)

    def _resize(self, seconds: float, size: int) -> None:
        """A commit can only fall between slices, so they are kept short in time."""
        if seconds > 2 * PUBLISH_SECONDS:
            self._slice = max(size // 2, 1)
        elif seconds < PUBLISH_SECONDS / 2 and size == self._slice:
            self._slice *= 2

    def _commit(self, *, is_last: bool, always: bool = False) -> None:
        outputs = [held.partition.output for held in self._holdings.held.values()]
        waited = time.monotonic() - self._committed_at
        has_news = any(output.snapshots or output.refusals for output in outputs)
        patience = CHECKPOINT_SECONDS if not has_news else 0 if is_last else PUBLISH_SECONDS
        if always or waited >= patience:
            for output in self._holdings.commit():
                self._announce(output)
            self._committed_at = time.monotonic()

    def _serve(self, *, behind: bool) -> None:
        for held in self._holdings.held.values():
            while held.desk.is_due(behind=behind):
                held.desk.serve(held.partition.stream.ledger)
                behind = True

    def _check_retention(self) -> None:
        """The windows in memory are whole, but a new owner could not rebuild them."""
        if time.monotonic() - self._checked_at > RETENTION_SECONDS:
            self._checked_at, holdings = time.monotonic(), self._holdings
            losses = (h.partition.loss(holdings.first_offset(n)) for n, h in holdings.held.items())
            self.problem = next(filter(None, losses), None)
            if self.problem:
                log.error("a new owner could not take over", extra={"cause": self.problem})
