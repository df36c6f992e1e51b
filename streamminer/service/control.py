"""The thread that answers the control topic's requests on the output."""

import threading
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import msgspec

from streamminer.connectors.source import Delivery, Position, Source
from streamminer.formats.writing.snapshots import encode_snapshot
from streamminer.mining.snapshot import Snapshot
from streamminer.model.errors import CancelledError, InputError, StreamMinerError
from streamminer.model.input_options import MAX_NAME_LENGTH
from streamminer.model.query import Query
from streamminer.service.health import Health, wall_clock
from streamminer.service.ingest import POLL_SECONDS
from streamminer.service.status import BusyError
from streamminer.store.outbox import Stored
from streamminer.store.store import Store

Ask = Callable[[Query, str | None, Any, Any], Snapshot]
"""Takes a query, a key, since and until."""


class Asked(msgspec.Struct, frozen=True):
    address: str
    position: Position


def control_position(store: Store, address: str) -> Position | None:
    asked = store.database.get("control", Asked)
    return asked.position if asked is not None and asked.address == address else None


class Control:
    """Answers commit with the topic's position, so each request is answered once."""

    def __init__(
        self, store: Store, health: Health, source: Source, address: str, ask: Ask
    ) -> None:
        self._store, self._health, self._source = store, health, source
        self._address, self._ask = address, ask
        self._position = control_position(store, address)

    def run(self, finished: threading.Event) -> None:
        while not self._health.stop.is_set():
            is_last = finished.is_set()
            delivery = self._health.persist("control", lambda: self._source.poll(POLL_SECONDS))
            if delivery.position != self._position:
                self._save(list(self._answers(delivery)), delivery.position)
            if is_last and delivery.backlog_read:
                return

    def _answers(self, delivery: Delivery) -> Iterator[bytes]:
        for part in delivery.messages:
            for value, offset in zip(part.values, part.offsets, strict=True):
                yield answer(value, self._source.place(part.partition, offset), self._ask_in_turn)

    def _ask_in_turn(self, query: Query, key: str | None, since: Any, until: Any) -> Snapshot:
        while True:
            try:
                return self._ask(query, key, since, until)
            except BusyError:
                if self._health.stop.wait(POLL_SECONDS):
                    raise CancelledError("stopped") from None

    def _save(self, answers: list[bytes], position: Position) -> None:
        store, made = self._store, (self._store.log.last_number(), wall_clock())

        def write() -> None:
            store.outbox.add(
                Stored(None, None, None, 0, None, None, *made, body) for body in answers
            )
            store.database.put("control", Asked(self._address, position))

        self._health.commit("control", store.database, write)
        self._position = position


def answer(request: bytes, place: str, ask: Ask) -> bytes:
    """A snapshot or an error, as JSON, under the request's id or else its place."""
    request_id = place
    try:
        fields = _fields(request)
        given = fields.pop("request_id", fields.pop("id", None))
        if given is not None:
            request_id = str(given)[:MAX_NAME_LENGTH]
        key, since, until = (fields.pop(name, None) for name in ("key", "since", "until"))
        if not isinstance(nested := fields.pop("query", {}), dict):
            raise InputError("a request's query must be an object")
        query = Query.of(**nested | fields)
        snapshot = ask(query, None if key is None else str(key), since, until)
        return encode_snapshot(replace(snapshot, request_id=request_id))
    except CancelledError:
        raise
    except (StreamMinerError, TypeError) as error:
        return msgspec.json.encode({"schema": 1, "request_id": request_id, "error": str(error)})


def _fields(request: bytes) -> dict[str, Any]:
    codec = msgspec.json if request.lstrip().startswith(b"{") else msgspec.msgpack
    try:
        return codec.decode(request, type=dict[str, Any])  # type: ignore[no-any-return]
    except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
        raise InputError(f"a request must be a JSON or MessagePack object: {error}") from None
