"""Reads each call and runs its endpoint on a worker thread, for as long as anyone waits for it."""

import asyncio
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from streamminer.service.status import BusyError
from streamminer.web.requests import read_request
from streamminer.web.responses import json_response
from streamminer.web.routes import Lane, Route

# Searches only wait on their threads: the service runs them, and has its own lower limit.
MAX_CALLS_PER_LANE = 128
THREADS: dict[Lane, int] = {"watch": 4, "read": 2, "search": MAX_CALLS_PER_LANE}
CHECK_SECONDS = 0.1


class Dispatcher:
    """Once `closing` is set, every waiting call ends."""

    def __init__(self) -> None:
        self.closing = threading.Event()
        self._calls: Counter[Lane] = Counter()
        self._pools = {
            lane: ThreadPoolExecutor(threads, f"http-{lane}") for lane, threads in THREADS.items()
        }

    async def answer(self, route: Route, request: Request) -> Response:
        cancel = threading.Event()
        with self._place_in(route.lane):
            arguments: list[Any] = [await read_request(request, route.takes)] if route.takes else []
            arguments += [cancel] * route.cancellable
            job = asyncio.wrap_future(
                self._pools[route.lane].submit(_respond, route.handler, arguments)
            )
            try:
                while not (await asyncio.wait([job], timeout=CHECK_SECONDS))[0]:
                    if self.closing.is_set() or await request.is_disconnected():
                        raise HTTPException(503, "the service is stopping")
                return job.result()
            finally:
                job.cancel()
                cancel.set()

    def dismiss(self) -> None:
        """Ends the threads, once no call can come."""
        for pool in self._pools.values():
            pool.shutdown(wait=False, cancel_futures=True)

    @contextmanager
    def _place_in(self, lane: Lane) -> Iterator[None]:
        if self._calls[lane] >= MAX_CALLS_PER_LANE:
            raise BusyError("too many calls are waiting; try again shortly")
        self._calls[lane] += 1
        try:
            yield
        finally:
            self._calls[lane] -= 1


def _respond(handler: Callable[..., Any], arguments: list[Any]) -> Response:
    answer = handler(*arguments)
    return answer if isinstance(answer, Response) else json_response(answer)
