"""The API as one table, from which both the server and openapi.json are made."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from msgspec import Struct
from starlette.responses import HTMLResponse

from streamminer.model.answers import Explanation, Suggestions
from streamminer.service.running import Running
from streamminer.service.status import Status
from streamminer.web import requests
from streamminer.web.documents import Health, History, Reject, Snapshot
from streamminer.web.endpoints import Endpoints
from streamminer.web.events import EVENT_STREAM, Events
from streamminer.web.metrics import PROMETHEUS_TEXT, Metrics
from streamminer.web.pages import Page, Turnover
from streamminer.web.responses import CSV

Lane = Literal["watch", "read", "search"]
"""Each lane has its own threads, so that no query or download can hold up a probe."""


@dataclass(frozen=True, slots=True)
class Route:
    path: str
    summary: str
    handler: Callable[..., Any]
    """Gives a response, or a value to send as JSON."""
    takes: type[Struct] | None = None
    gives: Any = None
    """The type of its JSON answer."""
    text: str | None = None
    """The media type of its other answer."""
    lane: Lane = "read"
    cancellable: bool = False
    """The handler also takes an event, which is set if nobody waits for it any longer."""

    @property
    def method(self) -> str:
        return "POST" if self.lane == "search" else "GET"


def operation_routes(service: Running, api: Endpoints, events: Events, page: bytes) -> list[Route]:
    def watch(path: str, summary: str, handler: Callable[..., Any], **answer: Any) -> Route:
        return Route(path, summary, handler, lane="watch", **answer)

    scrape = Metrics(service.status).scrape
    return [
        watch("/", "The dashboard", lambda: HTMLResponse(page), text="text/html"),
        watch("/healthz", "200 unless it has failed or ended", api.healthz, gives=Health),
        watch("/readyz", "200 while it can answer queries", api.readyz, gives=Health),
        watch("/status", "Settings, counts and delays", service.status, gives=Status),
        watch("/metrics", "The status, for Prometheus", scrape, text=PROMETHEUS_TEXT),
        watch("/events", "`status` and `snapshot` events", events.open, text=EVENT_STREAM),
        Route("/keys", "The keys that have a window", service.keys, gives=list[str]),
        Route("/rejects", "Messages set aside", api.rejects, requests.RejectsRequest, list[Reject]),
    ]


def snapshot_routes(api: Endpoints) -> list[Route]:
    feed = list[Turnover]
    return [
        Route("/snapshot", "A snapshot", api.snapshot, requests.SnapshotRequest, Snapshot, CSV),
        Route("/snapshots", "Which snapshots are stored", api.snapshots, requests.Series, History),
        Route("/itemsets", "A page of a snapshot", api.itemsets, requests.PageRequest, Page),
        Route("/changes", "What entered and left", api.changes, requests.ChangesRequest, feed),
    ]


def question_routes(api: Endpoints) -> list[Route]:
    def ask(path: str, summary: str, handler: Any, takes: type[Struct], gives: Any) -> Route:
        mines = takes is requests.QueryRequest
        return Route(path, summary, handler, takes, gives, lane="search", cancellable=mines)

    return [
        ask("/query", "Mine now", api.query, requests.QueryRequest, Snapshot),
        ask("/answers", "Mine now, and keep the answer", api.answers, requests.QueryRequest, Page),
        ask("/explain", "One itemset in depth", api.explain, requests.ExplainRequest, Explanation),
        ask("/suggest", "What to offer next", api.suggest, requests.SuggestRequest, Suggestions),
    ]
