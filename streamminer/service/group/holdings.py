"""The partitions that this instance owns: taking them over, committing, and letting go."""

import logging
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from typing import NamedTuple, TypeVar

from streamminer.connectors.errors import BrokenStreamError, UnavailableError
from streamminer.connectors.kafka.group import Committed, Group, Layout
from streamminer.connectors.kafka.membership import Assignment, Membership
from streamminer.connectors.kafka.records import (
    Record,
    dead_letter_record,
    label_of,
    result_records,
)
from streamminer.connectors.kafka.shelf import Shelf
from streamminer.connectors.kafka.source import KafkaSource
from streamminer.connectors.kafka.topics import EARLIEST
from streamminer.connectors.sink import dead_letter
from streamminer.connectors.source import Messages
from streamminer.model.errors import CancelledError
from streamminer.model.execution import Execution
from streamminer.service.desk import Desk
from streamminer.service.group.keys import Keys
from streamminer.service.group.partition import FORMAT, Head, Means, Output, Partition
from streamminer.service.group.rules import Terms, check_same
from streamminer.service.health import Health
from streamminer.service.status import Published
from streamminer.store.tally import Tally

Result = TypeVar("Result")

log = logging.getLogger(__name__)


class Shown(NamedTuple):
    entry: Published
    encoded: bytes


@dataclass(slots=True)
class Holding:
    partition: Partition
    committed: Committed | None
    """The commit that what is in memory builds on."""
    desk: Desk
    shown: dict[tuple[str | None, str | None], Shown] = field(default_factory=dict)
    """The latest committed snapshot of each query and key."""
    ended: bool = False

    def show(self, snapshots: Iterable[bytes]) -> None:
        for encoded in snapshots:
            label = label_of(encoded)
            entry = Published(label.sequence or 0, label.revision, datetime.now(UTC))
            before = self.shown.get((label.name, label.key))
            if before is None or before.entry.sequence <= entry.sequence:
                self.shown[label.name, label.key] = Shown(entry, encoded)


class Holdings:
    """What is in memory may be dropped at any time: Kafka has all that a commit has shown."""

    def __init__(self, group: Group, terms: Terms, execution: Execution, health: Health) -> None:
        self._group, self._terms, self._execution, self._health = group, terms, execution, health
        self.keys, self.tally = Keys(group, health), Tally()
        self.held: dict[int, Holding] = {}
        """Replaced, never changed, so that other threads can look at it."""
        self._membership: Membership | None = None
        self._assignment: Assignment | None = None

    def ask(self, work: Callable[[], Result]) -> Result:
        return self._health.persist("group", work)

    def take_over(self) -> None:
        for number in sorted(self._settle().partitions - self.held.keys()):
            # A rebuild can take long enough for the partitions to move again.
            if number in self._settle().partitions:
                self.held = self.held | {number: self._rebuild(number)}

    def commit(self) -> list[Output]:
        """Publish all that is new with the state that it leads to, or lose both and rebuild."""
        assignment = self._settle()
        changed = {n: held.partition for n, held in self.held.items() if held.partition.changed}
        if not changed:
            return []
        layout = self.ask(self._group.layout)
        records = [record for each in changed.values() for record in self._records(each, layout)]
        offsets = {number: partition.head.offset for number, partition in changed.items()}
        try:
            note = self._group.commit(assignment, records, offsets)
        except UnavailableError as error:
            log.warning("a commit failed, so its work is done again", extra={"cause": str(error)})
            self._keep(self.held.keys() - changed.keys())
            # Reconnecting aborts the transaction, which a new owner may be waiting for.
            self.ask(self._group.layout)
            return []
        outputs = [partition.output for partition in changed.values()]
        for number, partition in changed.items():
            self.held[number].committed = Committed(offsets[number], note)
            self.held[number].show(encoded for _, encoded in partition.output.snapshots)
            partition.output, partition.changed = Output(), False
        return outputs

    def source(self, offsets: dict[int, int]) -> KafkaSource:
        group, places = self._group, {str(number): at for number, at in offsets.items()}
        position = {**self.ask(group.layout).identity, "offsets": places}
        return KafkaSource(
            group.source, position, group.options, group.stop, partitions=list(offsets)
        )

    def first_offset(self, number: int) -> int:
        return self.ask(lambda: self._group.offsets([number], EARLIEST))[number]

    def close(self) -> None:
        if self._membership is not None:
            self._membership.close()
        self._group.close()

    def _settle(self) -> Assignment:
        """Wait out a rebalance, and keep only partitions that nobody else has worked on."""
        group = self._group
        self._membership = self._membership or Membership(group.source, group.name, group.options)
        while (assignment := self.ask(self._membership.assignment)) is None:
            if group.stop.wait(0.05):
                raise CancelledError("stopped")
        if assignment is not self._assignment:
            still = assignment.partitions & self.held.keys()
            self._keep({n for n in still if self._committed(n) == self.held[n].committed})
            self._assignment = assignment
            log.info("assigned", extra={"partitions": sorted(assignment.partitions)})
        return assignment

    def _keep(self, numbers: set[int]) -> None:
        self.held = {number: self.held[number] for number in numbers}

    def _committed(self, number: int) -> Committed | None:
        return self.ask(lambda: self._group.committed(number))

    def _rebuild(self, number: int) -> Holding:
        committed = self._committed(number)
        shelf = self.ask(lambda: self._group.shelf(number))
        if committed is not None and not shelf.names("head"):
            raise BrokenStreamError(
                f"group {self._group.name} has offsets but no state: its state topic was emptied, "
                "or other consumers use that name; give a new --group"
            )
        means = Means(
            self._terms,
            self._execution,
            self.tally,
            partial(self._reread, number),
            partial(self.first_offset, number),
            partial(self.keys.claim, number),
            partial(self.keys.is_whole_on, number),
        )
        name = f"{self._group.source.name} partition {number}"
        partition = Partition(name, self._head(number, shelf), shelf, means)
        partition.rebuild(accept_loss=self._group.options.accept_changed_source)
        log.info("took over", extra={"partition": number, "offset": partition.head.offset})
        holding = Holding(partition, committed, Desk(threading.Event()))
        holding.show(partition.results.all_latest())
        return holding

    def _head(self, number: int, shelf: Shelf) -> Head:
        group, identity = self._group, self.ask(self._group.layout).identity
        if not shelf.names("head"):
            fixed = dict(self._terms.fixed)
            return Head(fixed=fixed, identity=identity, offset=self.first_offset(number))
        if shelf.load("head", dict[str, object])["format"] != FORMAT:
            raise BrokenStreamError(f"a newer streamminer has run in group {group.name}; upgrade")
        head = shelf.load("head", Head)
        if head.identity != identity:
            raise BrokenStreamError(
                f"{group.source} is not the topic that group {group.name} was reading, or it was "
                "deleted and made again; give a new --group"
            )
        check_same(head.fixed, self._terms.fixed, group.name)
        return head

    def _reread(self, number: int, offset: int) -> Messages:
        return self.ask(lambda: self._group.reread(number, offset))

    def _records(self, partition: Partition, layout: Layout) -> list[Record]:
        records: list[Record] = []
        encoding = self._group.options.message_format
        for _, encoded in partition.output.snapshots:
            records += result_records(encoded, layout.output, encoding, partition.head.parts)
        for refusal in partition.output.refusals:
            letter = dead_letter(0, refusal.message, refusal.position, refusal.reason)
            records.append(dead_letter_record(letter, layout.rejects))
        partition.shelve()
        return [*records, *partition.shelf.take_changes()]
