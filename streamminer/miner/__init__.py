"""The Python API: `mine` for data at rest, and `Miner` for a window that moves."""

from streamminer.miner.moving import Miner
from streamminer.miner.once import load, load_keys, mine
from streamminer.windows.view import View

__all__ = ["Miner", "View", "load", "load_keys", "mine"]
