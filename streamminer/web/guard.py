"""Decides who may call, before any endpoint runs, and marks every response as untrusted data."""

import hmac
import ipaddress
import re
import socket

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from streamminer.web.options import HttpOptions, is_loopback
from streamminer.web.responses import refusal

# The page and the probes tell nothing of the data, and their callers cannot send a header.
OPEN_PATHS = ("/", "/healthz", "/readyz")
STATIC_PREFIX = "/static/"

_HOST_AND_PORT = re.compile(r"([\w.-]+|\[[0-9a-f:.]+\])(?::\d{1,5})?", re.ASCII)
_RESPONSE_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
        "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    def __init__(self, app: ASGIApp, options: HttpOptions) -> None:
        self._app = app
        self._token = options.http_token
        bound, _ = options.address()
        self._is_local = is_loopback(bound)
        self._proxies = {host.lower() for host in options.http_hosts}
        self._names = self._proxies | {bound, "localhost"}
        if not self._is_local:
            self._names.add(socket.gethostname().lower())

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_RESPONSE_HEADERS)
            await send(message)

        answer = self._refuse(scope["path"], Headers(scope=scope)) or self._app
        await answer(scope, receive, send_marked)

    def _refuse(self, path: str, headers: Headers) -> Response | None:
        host = headers.get("host", "").lower()
        if not self._is_own_host(_name_of(host)):
            return refusal(400, f"Host {host[:80]!r} is not this service's; see --http-hosts")
        if self._is_cross_origin(path, host, headers):
            return refusal(403, "calls from another site's pages are not allowed")
        is_open = path in OPEN_PATHS or path.startswith(STATIC_PREFIX)
        if self._token and not is_open and not _bears(headers, self._token):
            message = "missing or wrong token: set STREAMMINER_HTTP_TOKEN, or send it as a Bearer"
            return refusal(401, message, {"WWW-Authenticate": "Bearer"})
        return None

    def _is_own_host(self, name: str) -> bool:
        """Another site can point its own name at this machine, but not an IP address."""
        if name in self._names:
            return True
        try:
            return ipaddress.ip_address(name.strip("[]")).is_loopback or not self._is_local
        except ValueError:
            return False

    def _is_cross_origin(self, path: str, host: str, headers: Headers) -> bool:
        site = headers.get("sec-fetch-site")
        if site not in (None, "none", "same-origin"):
            return not (path == "/" and headers.get("sec-fetch-dest") == "document")
        if "origin" not in headers:
            return False
        # A proxy may put this service's address in Host, while the browser names the proxy.
        origin = headers["origin"].lower().partition("://")[2]
        return origin != host and _name_of(origin) not in self._proxies - {_name_of(host)}


def _name_of(host: str) -> str:
    match = _HOST_AND_PORT.fullmatch(host)
    return match[1] if match else ""


def _bears(headers: Headers, token: str) -> bool:
    scheme, _, given = headers.get("authorization", "").partition(" ")
    is_same = hmac.compare_digest(given.strip().encode(), token.encode())
    return is_same and scheme.lower() == "bearer"
