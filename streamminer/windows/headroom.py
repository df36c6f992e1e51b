"""Refuses a batch that would overflow a window, before anything has changed."""

import math

import numpy as np

from streamminer.model.arrays import Floats, Int64s
from streamminer.model.batch import Batch
from streamminer.model.money import MAX_UNITS, too_large
from streamminer.windows.ledger import Ledger
from streamminer.windows.record import NEVER, rows_by_key


class Headroom:
    """Keeps a bound on every window's absolute utilities, and looks closer only near the limit."""

    def __init__(self) -> None:
        self._bound = math.inf

    def check(self, ledger: Ledger, batch: Batch) -> None:
        bound = self._bound + float(np.abs(batch.utilities).sum(dtype=np.float64))
        if bound >= MAX_UNITS:
            shares: dict[str | None, Int64s] = {None: np.arange(len(batch))}
            shares.update(rows_by_key(batch) if ledger.plan.keyed else ())
            bound = max(
                _weight_after(ledger, key, batch.take(shares.get(key, np.arange(0))))
                for key in {*ledger.tracks, *shares}
            )
        if bound >= MAX_UNITS:
            raise too_large("the window's total utility", ledger.plan.decimals)
        self._bound = bound


def _weight_after(ledger: Ledger, key: str | None, batch: Batch) -> float:
    held = ledger.newest(key).live.holding(()) if key in ledger.tracks else Batch.empty()
    weights = np.concatenate([_weights(held), _weights(batch)])
    count, span = ledger.plan.window
    if span:
        times = np.concatenate([held.times, batch.times])
        weights = weights[times > int(times.max(initial=NEVER + span)) - span]
    return float(weights[-count:].sum())


def _weights(batch: Batch) -> Floats:
    return np.add.reduceat(np.abs(batch.utilities).astype(np.float64), batch.offsets[:-1])
