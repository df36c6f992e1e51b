"""One instance of a group, with the same calls as the service that has a store."""

import logging
import tempfile
from collections import deque
from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

import msgspec

from streamminer.connectors.kafka.group import Group
from streamminer.connectors.options import KafkaOptions, parse_topic
from streamminer.formats.reading.named_fields import absence
from streamminer.model.execution import Execution
from streamminer.model.input_options import InputOptions
from streamminer.model.query import Query
from streamminer.model.times import to_datetime
from streamminer.service.group.holdings import Holdings
from streamminer.service.group.partition import Output
from streamminer.service.group.questions import Questions
from streamminer.service.group.rules import check_options, terms_of
from streamminer.service.group.worker import Worker
from streamminer.service.lifecycle import Lifecycle
from streamminer.service.options import StreamOptions
from streamminer.service.setup import settings_of
from streamminer.service.status import Rejected, Status, join_problems
from streamminer.windows.record import NEVER

log = logging.getLogger(__name__)

_RECENT_REJECTS = 100


class GroupService(Questions, Lifecycle):
    def __init__(
        self,
        options: StreamOptions,
        queries: Mapping[str | None, Query],
        *,
        input_options: InputOptions,
        kafka: KafkaOptions,
        execution: Execution,
    ) -> None:
        check_options(options, input_options)
        Lifecycle.__init__(self, options)
        self._settings = settings_of(options, queries, input_options)
        source, output = parse_topic(str(options.source)), parse_topic(options.to)
        rejects = parse_topic(options.dead_letter) if options.dead_letter else None
        self._group = Group(str(options.group), source, output, rejects, kafka, self._health.stop)
        self._scratch = tempfile.TemporaryDirectory(prefix="streamminer-")
        terms = terms_of(self._settings, options, Path(self._scratch.name))
        holdings = Holdings(
            self._group, terms, replace(execution, cancel=self._health.stop), self._health
        )
        super().__init__(
            holdings, [name for name, _ in self._settings.queries], self._turns, execution
        )
        plan = self._settings.plan
        self._worker = Worker(self._group, self._holdings, self._health, plan, self._announce)
        self._rejects: deque[Rejected] = deque(maxlen=_RECENT_REJECTS)
        self._published_at: datetime | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._scratch.cleanup()

    def run(self) -> None:
        log.info("started", extra={"source": self._options.source, "group": self._options.group})
        until_caught_up = self._options.until_caught_up
        worker = self._crew.start(
            "group", lambda: self._worker.run(until_caught_up=until_caught_up)
        )
        try:
            while worker.is_alive() and not self._health.stop.is_set():
                self._state = "running" if self._worker.ready else "starting"
                self._rate.sample(self._worker.admitted)
                worker.join(0.2)
        finally:
            self._wind_down()
        if self._crew.failure is not None:
            raise self._crew.failure

    def status(self) -> Status:
        """Counts of input cover the whole life of the partitions that it owns now."""
        partitions = [held.partition for held in self._holdings.held.values()]
        heads, plan, worker = [each.head for each in partitions], self._settings.plan, self._worker
        newest = max((head.intake.newest for head in heads), default=NEVER)
        absent = absence(self._settings.input, *(head.fields_found for head in heads))
        problems = (self._health.problem, self._holdings.keys.problem, worker.problem, absent)
        tracks = [track for each in partitions for track in [*each.stream.ledger.tracks.values()]]
        return Status(
            **msgspec.structs.asdict(self._holdings.tally),
            state=self._state,
            problem=join_problems(*problems),
            group=self._group.name,
            source=self._settings.source,
            sink=self._settings.sink,
            window=plan.window.text,
            every=plan.every.text,
            names=tuple(self._names),
            keys=len(tracks) - len(partitions),
            started_at=self._started_at,
            transactions=sum(head.intake.serial for head in heads),
            late=sum(head.stream.late for head in heads),
            duplicates=sum(head.intake.duplicates for head in heads),
            rejected=sum(head.rejected for head in heads),
            voided=sum(head.stream.voided + head.intake.voided_baskets for head in heads),
            unmatched_voids=sum(head.stream.unmatched_voids for head in heads),
            lag=None if self._health.problem else worker.lag,
            unpublished=sum(len(each.output.snapshots) for each in partitions),
            open_baskets=sum(each.intake.open_baskets for each in partitions),
            window_transactions=sum(track.rows.indexed for track in tracks),
            newest_time=None if newest == NEVER else to_datetime(newest),
            throughput=self._rate.value,
            last_snapshot_at=self._published_at,
        )

    def rejects(self, limit: int | None = None) -> list[Rejected]:
        """The newest of this process. The dead-letter topic has them all."""
        return list(self._rejects)[:limit]

    def _announce(self, output: Output) -> None:
        for snapshot, _ in output.snapshots:
            self._published_at = datetime.now(UTC)
            for callback in list(self._subscribers):
                callback(snapshot)
        for position, reason, received, message, *_ in output.refusals[-_RECENT_REJECTS:]:
            number = self._rejects[0].number + 1 if self._rejects else 1
            self._rejects.appendleft(
                Rejected(number, position, reason, to_datetime(received), message)
            )
        if output.refusals:
            where = {"position": position, "reason": reason, "topic": self._group.rejects.name}
            log.warning("set aside", extra=where | {"count": len(output.refusals)})
