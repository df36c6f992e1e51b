"""Bounds memory where a key's window never empties, or its last result has nowhere else to go."""

from collections.abc import Collection

from streamminer.model.batch import Batch
from streamminer.model.errors import InputError

MAX_KEYS = 100_000


def check_key_count(count: int) -> None:
    if count > MAX_KEYS:
        raise InputError(
            f"--key-by gives more than the limit of {MAX_KEYS:,} keys; start afresh with a field "
            "that has fewer values. There is no limit for `run` without --group if --window and "
            "--every are both spans of time"
        )


def check_new_keys(known: Collection[str | None], batch: Batch) -> set[str]:
    """Those that a batch would add, unless they are too many. Ask before it is stored."""
    keys = () if batch.keys is None else batch.keys.tolist()
    fresh = {key for key in set(keys) if key is not None and key not in known}
    check_key_count(len(known) - (None in known) + len(fresh))
    return fresh
