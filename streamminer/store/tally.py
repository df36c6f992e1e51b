"""What mining has done so far. It loads nothing heavy, as a status is made of it."""

import msgspec


class Tally(msgspec.Struct, kw_only=True):
    snapshots: int = 0
    refreshed: int = 0
    """Answers to triggers that came from updating the one before; `searched` counts the rest."""
    searched: int = 0
    incomplete: int = 0
    skipped_triggers: int = 0
    search_seconds: float = 0.0
    last_search_seconds: float | None = None
    last_refreshed: bool | None = None
