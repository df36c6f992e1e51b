"""The demo's plot: ordinary trade, then a promotion whose bundle enters the table and climbs."""

import math
import time
from datetime import UTC, datetime, timedelta

import msgspec

from streamminer.cli.options import DemoOptions
from streamminer.connectors.source import Delivery, Messages
from streamminer.mining.snapshot import Snapshot
from streamminer.model.query import Query
from streamminer.service.options import StreamOptions
from streamminer.simulator.clickstream import clickstream
from streamminer.simulator.shop import shop
from streamminer.simulator.simulation import Simulation

# In transactions. The first window is there from the start, so that the table is never thin.
WINDOW = 4000
EVERY = 250
PROMOTION_AT = WINDOW + 1000
END = PROMOTION_AT + WINDOW + 1000

PIECE_SECONDS = 0.1
TICK_SECONDS = 0.02

BUNDLES = "bundles"
QUERIES: dict[str | None, Query] = {
    BUNDLES: Query(top=15, min_length=2, min_bond=0.05),
    "best": Query(top=100),
}
_SCENARIOS = {"shop": shop, "clickstream": clickstream}


def stream_options(scenario: str, state: str) -> StreamOptions:
    return StreamOptions(
        source=f"simulated://{scenario}",
        state=state,
        window=WINDOW,
        every=EVERY,
        retain=25 * WINDOW,
    )


class Story:
    """A source of simulated transactions, which also says how the promotion is doing."""

    live = True

    def __init__(self, options: DemoOptions, endless: bool) -> None:
        self._endless, self._rate = endless, options.rate
        self._simulation = Simulation(
            _SCENARIOS[options.scenario](),
            seed=options.seed,
            promotion_at=PROMOTION_AT,
            promotion_ramp=WINDOW,
            start_time=datetime.now(UTC) - timedelta(seconds=WINDOW / options.rate),
            rate=options.rate,
        )
        self._sent = self._mined = 0
        self._due = 0.0

    def poll(self, timeout: float) -> Delivery:
        # Trade waits for the miner, or the plot would be over before the kernels had compiled.
        if self._sent - self._mined > 2 * EVERY or time.monotonic() < self._due:
            time.sleep(min(timeout, TICK_SECONDS))
            return Delivery(position={}, lags={0: 0})
        start = self._sent
        count = min(math.ceil(self._rate * PIECE_SECONDS), EVERY) if start else WINDOW
        count = count if self._endless else min(count, END - start)
        self._sent += count
        self._due = max(self._due, time.monotonic() - PIECE_SECONDS)
        self._due += count / self._rate if start else 0
        transactions = self._simulation.baskets(count, start).to_transactions()
        values = list(map(msgspec.json.encode, transactions))
        ended = not self._endless and self._sent == END
        messages = [Messages(0, values, range(start, self._sent))]
        return Delivery(position={}, messages=messages, lags={0: 0}, ended=ended)

    def place(self, partition: int, offset: int) -> str:
        return f"simulated transaction {offset}"

    def close(self) -> None:
        """It holds nothing open."""

    def follow(self, snapshot: Snapshot) -> None:
        """Subscribe this to the service."""
        if snapshot.key is None:
            self._mined = transactions_before(snapshot)

    def caption(self, bundles: Snapshot) -> str:
        items = self._simulation.scenario.promotion.items
        names = " + ".join(items)
        if transactions_before(bundles) <= PROMOTION_AT:
            return f"Soon on promotion: {names}"
        for rank, itemset in enumerate(bundles, 1):
            if set(itemset.items) == set(items):
                return f"No. {rank} of {len(bundles)}: {names}"
        return f"Now on promotion: {names}"


def transactions_before(snapshot: Snapshot) -> int:
    return (snapshot.sequence or 0) * EVERY
