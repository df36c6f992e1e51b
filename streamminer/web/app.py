"""The ASGI application: reads each call, runs its endpoint on a thread, and words its failure."""

import asyncio
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any

from starlette import routing
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp

from streamminer.model.errors import InputError, StreamMinerError
from streamminer.service.running import Running
from streamminer.service.status import BusyError
from streamminer.web.endpoints import Endpoints
from streamminer.web.events import Events
from streamminer.web.guard import STATIC_PREFIX, Guard
from streamminer.web.markup import dashboard_page, static_files
from streamminer.web.openapi import describe
from streamminer.web.options import HttpOptions
from streamminer.web.requests import read_request
from streamminer.web.responses import json_response, refusal
from streamminer.web.routes import Lane, Route, operation_routes, question_routes, snapshot_routes

# Searches only wait on their threads: the service runs them, and has its own lower limit.
MAX_CALLS_PER_LANE = 128
THREADS: dict[Lane, int] = {"watch": 4, "read": 2, "search": MAX_CALLS_PER_LANE}
CHECK_SECONDS = 0.1


def build_app(service: Running, options: HttpOptions, closing: threading.Event) -> ASGIApp:
    """Once `closing` is set, every event stream and waiting call ends."""
    needs_token = options.http_token is not None
    api, events = Endpoints(service), Events(service, closing)
    routes: list[Route] = [
        *operation_routes(service, api, events, dashboard_page(needs_token)),
        *snapshot_routes(api),
        *question_routes(api),
        Route("/openapi.json", "This document", lambda: describe(routes, needs_token), gives=dict),
    ]
    dispatcher = Dispatcher(closing)
    served = [
        routing.Route(route.path, partial(dispatcher.answer, route), methods=[route.method])
        for route in routes
    ]
    served += [
        routing.Route(STATIC_PREFIX + name, partial(_send_file, *file))
        for name, file in static_files().items()
    ]
    failures = (HTTPException, StreamMinerError, ClientDisconnect, Exception)
    app = Starlette(routes=served, exception_handlers=dict.fromkeys(failures, _worded))
    app.router.redirect_slashes = False
    return Guard(app, options)


class Dispatcher:
    def __init__(self, closing: threading.Event) -> None:
        self._closing = closing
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
                    if self._closing.is_set() or await request.is_disconnected():
                        raise HTTPException(503, "the service is stopping")
                return job.result()
            finally:
                job.cancel()
                cancel.set()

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


async def _send_file(content: bytes, media_type: str, _: Request) -> Response:
    return Response(content, media_type=media_type)


async def _worded(_: Request, error: Exception) -> Response:
    match error:
        case HTTPException():
            return refusal(error.status_code, error.detail, error.headers)
        case BusyError():
            return refusal(429, str(error), {"Retry-After": "1"})
        case InputError() | ClientDisconnect():
            return refusal(400, str(error))
        case StreamMinerError():
            return refusal(503, str(error))
    return refusal(500, "the service met a fault of its own; its log has the details")
