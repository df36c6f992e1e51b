"""Calls a running service, for `--url`. Answers come back as the JSON bytes that it sent."""

import http.client
import json
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote, urlsplit

import msgspec

from streamminer.model.errors import InputError, StreamMinerError
from streamminer.model.query import Query
from streamminer.model.text import printable
from streamminer.web.options import check_token

CONNECT_SECONDS = 10
# A query may wait behind other searches before its own time limit starts.
ANSWER_SECONDS = 600

_CONNECTIONS: dict[str, type[http.client.HTTPConnection]] = {
    "http": http.client.HTTPConnection,
    "https": http.client.HTTPSConnection,
}
_WRONG_CALL = {400, 401, 403, 413}


class Client:
    """It follows no redirect and uses no proxy, so the token goes to `url` and nowhere else."""

    def __init__(self, url: str, token: str | None = None) -> None:
        try:
            parts = urlsplit(url if "://" in url else f"http://{url}")
            self._connect = _CONNECTIONS[parts.scheme]
            self._port = parts.port or self._connect.default_port
        except (KeyError, ValueError):
            parts = urlsplit("")
        if not parts.hostname or parts.username is not None or " " in parts.hostname:
            raise InputError("--url must look like http://HOST:PORT, with no user or password")
        self._host = parts.hostname
        self._prefix = quote(parts.path.rstrip("/"), safe="/%")
        self._url = f"{parts.scheme}://{parts.netloc}{self._prefix}"
        self._headers = {"Content-Type": "application/json"}
        if token:
            check_token(token)
            self._headers["Authorization"] = f"Bearer {token}"

    def status(self) -> bytes:
        return self._call("/status")

    def query(
        self,
        query: Query,
        *,
        key: str | None = None,
        since: str | None = None,
        until: str | None = None,
    ) -> bytes:
        place = {"key": key, "since": since, "until": until}
        return self._call("/query", msgspec.structs.asdict(query) | place)

    def explain(self, items: Sequence[str], *, key: str | None = None) -> bytes:
        return self._call("/explain", {"items": list(items), "key": key})

    def suggest(self, items: Sequence[str], *, key: str | None = None, **options: Any) -> bytes:
        """The options are `top`, `by` and `min_support`."""
        return self._call("/suggest", {"items": list(items), "key": key, **options})

    def _call(self, path: str, options: dict[str, Any] | None = None) -> bytes:
        given = {name: value for name, value in (options or {}).items() if value is not None}
        method, body = ("GET", None) if options is None else ("POST", json.dumps(given))
        connection = self._connect(self._host, self._port, timeout=CONNECT_SECONDS)
        try:
            connection.connect()
            connection.sock.settimeout(ANSWER_SECONDS)
            connection.request(method, self._prefix + path, body, self._headers)
            response = connection.getresponse()
            answer = response.read()
        except (OSError, UnicodeError, http.client.HTTPException) as error:
            raise StreamMinerError(
                f"no answer from {self._url} ({error}); is `streamminer run --http` serving there?"
            ) from None
        finally:
            connection.close()
        if response.status != 200 or response.getheader("Content-Type") != "application/json":
            raise self._refusal(response.status, answer)
        return answer

    def _refusal(self, status: int, answer: bytes) -> StreamMinerError:
        try:
            message = printable(str(json.loads(answer)["error"]))
        except (ValueError, KeyError, TypeError):
            return StreamMinerError(f"{self._url} is not a streamminer service (HTTP {status})")
        return (InputError if status in _WRONG_CALL else StreamMinerError)(message)
