"""Runs the HTTP API on a thread of its own."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from streamminer.web.options import HttpOptions


@contextmanager
def serving(service: Any, options: HttpOptions) -> Iterator[str]:
    """Serve `service` until the block ends. Gives the dashboard's address."""
    raise NotImplementedError
