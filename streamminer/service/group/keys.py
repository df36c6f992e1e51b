"""Makes sure that a key is mined only if all of its transactions are on one partition."""

import logging
import time
from collections.abc import Collection

from streamminer.connectors.kafka.group import Group
from streamminer.service.health import Health

log = logging.getLogger(__name__)

_FRESH_SECONDS = 1.0


class Keys:
    def __init__(self, group: Group, health: Health) -> None:
        self._group, self._health = group, health
        self._homes: dict[str, frozenset[int]] = {}
        self._split: list[str] = []
        self._read_at = 0.0
        self.problem: str | None = None

    def claim(self, partition: int, keys: Collection[str]) -> None:
        """Before any snapshot of these keys: of two claimants, the later one sees the other."""
        new = [key for key in keys if partition not in self._homes.get(key, ())]
        if new or time.monotonic() - self._read_at > _FRESH_SECONDS:
            self.refresh(new, partition)

    def refresh(self, new: Collection[str] = (), partition: int = 0) -> None:
        self._homes = self._health.persist("group", lambda: self._group.claim(new, partition))
        self._read_at = time.monotonic()
        split = sorted(key for key, homes in self._homes.items() if len(homes) > 1)
        if split != self._split:
            self._split, self.problem = split, self._describe(split) if split else None
            if split:
                log.error("keys are on several partitions", extra={"cause": self.problem})

    def is_whole_on(self, partition: int, key: str) -> bool:
        return self._homes.get(key, frozenset()) <= {partition}

    def _describe(self, split: list[str]) -> str:
        homes = " and ".join(map(str, sorted(self._homes[split[0]])))
        others = f", like {len(split) - 1:,} more," if len(split) > 1 else ""
        return (
            f"the key {split[0]!r}{others} is on partitions {homes} of {self._group.source}, so it "
            "gets no more snapshots; produce each transaction with its key as the record's key"
        )
