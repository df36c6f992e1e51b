"""Server-sent events: the status every second, and word of each new snapshot."""

import asyncio
import itertools
import threading
from collections.abc import AsyncIterator
from datetime import UTC, datetime

from msgspec import Struct
from starlette.responses import Response, StreamingResponse

from streamminer.formats.writing.values import encode_value
from streamminer.mining.snapshot import Snapshot
from streamminer.service.running import Running
from streamminer.service.status import BusyError
from streamminer.web.archive import Archive
from streamminer.web.documents import Announcement, Pulse

EVENT_STREAM = "text/event-stream"
MAX_STREAMS = 64
TICKS_PER_SECOND = 4


class Events:
    def __init__(self, service: Running, archive: Archive, closing: threading.Event) -> None:
        self._service = service
        self._archive = archive
        self._closing = closing
        self._streams = 0

    def open(self) -> Response:
        if self._streams >= MAX_STREAMS:
            raise BusyError(f"{MAX_STREAMS} event streams are open already; close one")
        # The header stops nginx from holding events back.
        return StreamingResponse(self._stream(), 200, {"X-Accel-Buffering": "no"}, EVENT_STREAM)

    async def _stream(self) -> AsyncIterator[bytes]:
        # Only the newest of each series waits here, so a slow reader costs no memory.
        news: dict[tuple[str | None, str | None], Announcement] = {}

        def note(snapshot: Snapshot) -> None:
            self._archive.offer(snapshot)
            series = (snapshot.name, snapshot.key)
            news[series] = Announcement(*series, snapshot.sequence, snapshot.revision)

        unsubscribe = self._service.subscribe(note)
        self._streams += 1
        try:
            for tick in itertools.count():
                if self._closing.is_set():
                    return
                if tick % TICKS_PER_SECOND == 0:
                    status = await asyncio.to_thread(self._service.status)
                    yield _event("status", Pulse(datetime.now(UTC), status))
                if news:
                    yield b"".join(_event("snapshot", news.pop(series)) for series in list(news))
                await asyncio.sleep(1 / TICKS_PER_SECOND)
        finally:
            self._streams -= 1
            unsubscribe()


def _event(kind: str, data: Struct) -> bytes:
    return b"event: %b\ndata: %b\n\n" % (kind.encode(), encode_value(data, "json"))
