"""The ASGI application: the routes and the dashboard's files behind the guard."""

from functools import partial

from starlette import routing
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp

from streamminer.model.errors import InputError, StreamMinerError
from streamminer.service.running import Running
from streamminer.service.status import BusyError
from streamminer.web.archive import Archive
from streamminer.web.dispatch import Dispatcher
from streamminer.web.endpoints import Endpoints
from streamminer.web.events import Events
from streamminer.web.guard import STATIC_PREFIX, Guard
from streamminer.web.markup import dashboard_page, static_files
from streamminer.web.openapi import describe
from streamminer.web.options import HttpOptions
from streamminer.web.responses import refusal
from streamminer.web.routes import Route, operation_routes, question_routes, snapshot_routes


def build_app(service: Running, options: HttpOptions, dispatcher: Dispatcher) -> ASGIApp:
    needs_token = options.http_token is not None
    archive = Archive(service)
    api, events = Endpoints(service, archive), Events(service, archive, dispatcher.closing)
    routes: list[Route] = [
        *operation_routes(service, api, events, dashboard_page(needs_token)),
        *snapshot_routes(api),
        *question_routes(api),
        Route("/openapi.json", "This document", lambda: describe(routes, needs_token), gives=dict),
    ]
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
