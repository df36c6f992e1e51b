"""Exact high-utility itemset mining on live streams of transactions."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from streamminer.connectors.kafka.reader import read_snapshots
    from streamminer.formats.writing.decoding import read_snapshot
    from streamminer.miner.moving import Miner
    from streamminer.miner.once import mine
    from streamminer.mining.snapshot import Itemset, Snapshot
    from streamminer.model.errors import InputError, MoneyRangeError, StreamMinerError

__all__ = [
    "InputError",
    "Itemset",
    "Miner",
    "MoneyRangeError",
    "Snapshot",
    "StreamMinerError",
    "mine",
    "read_snapshot",
    "read_snapshots",
]

# Each is imported on first use, so that the command line starts without numpy or numba.
_HOMES = {
    "InputError": "model.errors",
    "Itemset": "mining.snapshot",
    "Miner": "miner.moving",
    "MoneyRangeError": "model.errors",
    "Snapshot": "mining.snapshot",
    "StreamMinerError": "model.errors",
    "mine": "miner.once",
    "read_snapshot": "formats.writing.decoding",
    "read_snapshots": "connectors.kafka.reader",
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
