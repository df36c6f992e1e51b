"""Runs the HTTP API on a thread of its own."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn

from streamminer.model.errors import StreamMinerError
from streamminer.service.running import Running
from streamminer.web.app import build_app
from streamminer.web.dispatch import Dispatcher
from streamminer.web.options import LOOPBACK, HttpOptions

# A caller that has stopped reading gets this long; SIGTERM must be done within 5 s in all.
STOP_SECONDS = 1


@contextmanager
def serving(service: Running, options: HttpOptions) -> Iterator[str]:
    """Serve `service` until the block ends. Gives the dashboard's address."""
    dispatcher = Dispatcher()
    config = uvicorn.Config(
        build_app(service, options, dispatcher),
        lifespan="off",
        ws="none",
        log_config=None,
        log_level="warning",
        access_log=False,
        server_header=False,
        proxy_headers=False,
        timeout_graceful_shutdown=STOP_SECONDS,
    )
    server = uvicorn.Server(config)
    with _listen(options) as listener:
        url = _url_of(listener)
        thread = threading.Thread(target=server.run, args=([listener],), name="http", daemon=True)
        thread.start()
        try:
            yield url
        finally:
            dispatcher.closing.set()
            server.should_exit = True
            thread.join(STOP_SECONDS + 0.5)
            dispatcher.dismiss()


def _listen(options: HttpOptions) -> socket.socket:
    host, port = options.address()
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except (OSError, TypeError) as error:
        cause = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise StreamMinerError(
            f"cannot listen at --http {options.http}: {cause}; choose another address"
        ) from None
    # Connections inherit this. Without it, a reply's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": LOOPBACK, "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"
