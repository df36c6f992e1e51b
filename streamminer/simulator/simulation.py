"""An endless stream of baskets. Each depends only on the seed and its place in the stream."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from typing import NamedTuple

import numpy as np

from streamminer.model.arrays import Floats, Int32s, Int64s, offsets_of
from streamminer.simulator.baskets import Baskets
from streamminer.simulator.scenario import Scenario
from streamminer.simulator.shop import shop

# Baskets are drawn a block at a time, so that any part of the stream can be had by itself.
_BLOCK = 4096
_FIRST_NUMBER = 100_001
_TICK_SECONDS = 0.1


class _Block(NamedTuple):
    times: Int64s
    keys: Int64s
    lengths: Int64s
    items: Int32s
    quantities: Int64s


@dataclass(frozen=True, eq=False)
class Simulation:
    """For example `Simulation(shop(), promotion_at=500).baskets(1000).to_transactions()`."""

    scenario: Scenario = field(default_factory=shop)
    seed: int = 0
    promotion_at: int | None = None
    """The place in the stream where the promotion starts; None for no promotion."""
    promotion_ramp: int = 1000
    """How many baskets it takes to reach its full share."""
    start_time: datetime = datetime(2025, 6, 2, 8, tzinfo=UTC)
    rate: float = 0.1
    """Baskets a second of event time."""

    def baskets(self, count: int, start: int = 0) -> Baskets:
        """`count` baskets, from place `start` of the stream on."""
        first, skipped = divmod(start, _BLOCK)
        last = max(first, (start + count - 1) // _BLOCK)
        blocks = map(self._block, range(first, last + 1))
        drawn = _Block(*map(np.concatenate, zip(*blocks, strict=True)))
        rows = slice(skipped, skipped + count)
        offsets = offsets_of(drawn.lengths)[skipped : skipped + count + 1]
        lines = slice(offsets[0], offsets[-1])
        return Baskets(
            self.scenario,
            numbers=np.arange(start, start + count) + _FIRST_NUMBER,
            times=drawn.times[rows],
            keys=drawn.keys[rows],
            offsets=offsets - offsets[0],
            items=drawn.items[lines],
            quantities=drawn.quantities[lines],
        )

    def stream(self, count: int | None = None, paced: bool = False) -> Iterator[Baskets]:
        """The stream in pieces, endless without `count`. If `paced`, at `rate` by the clock."""
        step = min(max(1, round(self.rate * _TICK_SECONDS)), _BLOCK) if paced else _BLOCK
        began, done = time.monotonic(), 0
        while size := step if count is None else min(step, count - done):
            piece = self.baskets(size, done)
            done += size
            if paced:
                time.sleep(max(0, began + done / self.rate - time.monotonic()))
            yield piece

    def _block(self, number: int) -> _Block:
        scenario, random = self.scenario, np.random.default_rng([self.seed, number])
        places = np.arange(number * _BLOCK, (number + 1) * _BLOCK)
        milliseconds = ((places + random.random(_BLOCK)) * 1000 / self.rate).astype(np.int64)
        keys = random.integers(len(scenario.keys), size=_BLOCK)
        lines = np.concatenate([self._chance_lines(random), *self._planted_lines(random, places)])
        lines.sort()
        rows, items = np.divmod(lines[np.diff(lines, prepend=-1) > 0], len(scenario.names))
        return _Block(
            times=(int(self.start_time.timestamp() * 1000) + milliseconds) * 1000,
            keys=keys,
            lengths=np.bincount(rows),
            items=items.astype(np.int32),
            quantities=random.geometric(1 - scenario.repeat_chance, len(items)),
        )

    def _chance_lines(self, random: np.random.Generator) -> Int64s:
        """Each line as one number: row times the count of items, plus item."""
        extra = self.scenario.mean_lines - 1
        lengths = 1 + random.negative_binomial(3, 3 / (3 + extra), _BLOCK)
        rows = np.repeat(np.arange(_BLOCK), lengths)
        items = np.searchsorted(self._cumulative_popularity, random.random(len(rows)))
        return rows * len(self.scenario.names) + items

    def _planted_lines(self, random: np.random.Generator, places: Int64s) -> Iterator[Int64s]:
        scenario = self.scenario
        since = 0 if self.promotion_at is None else places - self.promotion_at + 1
        promoted = np.clip(since / self.promotion_ramp, 0, 1)
        for bundle in (*scenario.bundles, scenario.promotion):
            share = bundle.share * (promoted if bundle is scenario.promotion else 1)
            rows = np.flatnonzero(random.random(_BLOCK) < share)
            for name in bundle.items:
                yield rows * len(scenario.names) + scenario.names.index(name)

    @cached_property
    def _cumulative_popularity(self) -> Floats:
        sums: Floats = np.cumsum(self.scenario.popularity)
        return sums / float(sums[-1])
