"""What each endpoint does. These block, and are run on worker threads."""

import io
from itertools import zip_longest
from threading import Event

import msgspec
from starlette.exceptions import HTTPException
from starlette.responses import Response

from streamminer.formats.writing.decoding import decode_snapshot
from streamminer.formats.writing.snapshots import encode_snapshot, write_snapshot
from streamminer.mining.snapshot import Snapshot
from streamminer.model.answers import Explanation, Suggestions
from streamminer.service.running import Running
from streamminer.web import requests
from streamminer.web.archive import RECENT_SNAPSHOTS, Archive, no_snapshot
from streamminer.web.documents import Health, History, Reject
from streamminer.web.pages import Page, Turnover, page_of, turnover_of
from streamminer.web.responses import CSV, JSON
from streamminer.web.shelf import Shelf

ANSWER_BYTES = 64 * 2**20
EXCERPT_BYTES = 300
FIRST_PAGE = 25
MEASURED = 100


class Endpoints:
    def __init__(self, service: Running, archive: Archive) -> None:
        self._service = service
        self._archive = archive
        self._answers = Shelf(ANSWER_BYTES)

    def healthz(self) -> Health:
        return self._health("starting", "running", "stopping")

    def readyz(self) -> Health:
        return self._health("running")

    def snapshot(self, asked: requests.SnapshotRequest) -> Response:
        kept = None if asked.answer is None else self._kept(asked.answer)
        if asked.format == "json":
            body = self._published(asked) if kept is None else encode_snapshot(kept)
            return Response(body, media_type=JSON)
        snapshot = decode_snapshot(self._published(asked)) if kept is None else kept
        file = io.BytesIO()
        write_snapshot(snapshot, "csv", file)
        return Response(file.getvalue(), media_type=CSV)

    def snapshots(self, asked: requests.Series) -> History:
        recent = self._service.history(asked.name, asked.key, RECENT_SNAPSHOTS)
        first, last = self._service.sequence_range(asked.name, asked.key) or (None, None)
        return History(first, last, recent)

    def itemsets(self, asked: requests.PageRequest) -> Page:
        view = {name: getattr(asked, name) for name in ("limit", "offset", "bundles", "search")}
        if asked.answer is not None:
            return page_of(self._kept(asked.answer), **view)
        newest, *older = self._archive.recent(asked)
        page = page_of(newest.snapshot, earlier=[old.snapshot for old in older[::-1]], **view)
        return msgspec.structs.replace(page, published_at=newest.entry.published_at)

    def changes(self, asked: requests.ChangesRequest) -> list[Turnover]:
        recent = self._archive.recent(asked)
        older = (dated.snapshot for dated in recent[1:])
        turnovers = (
            turnover_of(snapshot, previous, entry.published_at, asked.bundles)
            for (entry, snapshot), previous in zip_longest(recent, older)
        )
        return [turnover for turnover in turnovers if turnover is not None]

    def rejects(self, asked: requests.RejectsRequest) -> list[Reject]:
        return [
            Reject(
                number=reject.number,
                position=reject.position,
                reason=reject.reason,
                received_at=reject.received_at,
                excerpt=reject.message[:EXCERPT_BYTES].decode(errors="backslashreplace"),
            )
            for reject in self._service.rejects(asked.limit)
        ]

    def query(self, asked: requests.QueryRequest, cancel: Event) -> Response:
        return Response(encode_snapshot(self._mine(asked, cancel, 0)), media_type=JSON)

    def answers(self, asked: requests.QueryRequest, cancel: Event) -> Page:
        snapshot = self._mine(asked, cancel, MEASURED)
        page = page_of(snapshot, limit=FIRST_PAGE)
        self._answers.put(page.id, snapshot)
        return page

    def explain(self, asked: requests.ExplainRequest) -> Explanation:
        return self._service.explain(asked.items, asked.key)

    def suggest(self, asked: requests.SuggestRequest) -> Suggestions:
        return self._service.suggest(
            asked.items, asked.key, top=asked.top, by=asked.by, min_support=asked.min_support
        )

    def _health(self, *healthy: str) -> Health:
        state = self._service.status().state
        if state not in healthy:
            raise HTTPException(503, f"the service's state is {state}")
        return Health(state)

    def _published(self, place: requests.Stored) -> bytes:
        body = self._service.snapshot_json(place.name, place.key, place.sequence)
        if body is None:
            raise no_snapshot(place)
        return body

    def _kept(self, answer: str) -> Snapshot:
        snapshot = self._answers.get(answer)
        if snapshot is None:
            raise HTTPException(404, "that answer is no longer kept; run the query again")
        return snapshot

    def _mine(self, asked: requests.QueryRequest, cancel: Event, measured: int) -> Snapshot:
        since, until = (None if time is None else str(time) for time in (asked.since, asked.until))
        return self._service.query(asked.query(), asked.key, since, until, cancel, measured)
