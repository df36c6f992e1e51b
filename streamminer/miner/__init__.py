"""The Python API: `mine` for data at rest, and `Miner` for a window that moves."""
