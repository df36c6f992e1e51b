"""A real service with its HTTP API on a loopback port, fed by the test."""

import json
import queue
import threading
import time
from contextlib import ExitStack

import httpx

from streamminer.connectors.source import Delivery, Messages
from streamminer.model.input_options import InputOptions
from streamminer.model.query import Query
from streamminer.service.options import StreamOptions
from streamminer.service.service import Service
from streamminer.web.options import HttpOptions
from streamminer.web.server import serving


def wait_until(condition, seconds=120):
    """The first snapshot of a run may have to wait for kernels to compile."""
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)


class Feed:
    live = True

    def __init__(self):
        self.waiting = queue.SimpleQueue()
        self._read = 0

    def poll(self, timeout):
        try:
            values = self.waiting.get(timeout=min(timeout, 0.02))
        except queue.Empty:
            values = []
        if isinstance(values, Exception):
            raise values
        offsets = range(self._read, self._read + len(values))
        self._read += len(values)
        messages = [Messages(0, values, offsets)] if values else []
        lags = {0: self.waiting.qsize()}
        return Delivery(position={"read": self._read}, messages=messages, lags=lags)

    def place(self, partition, offset):
        return f"message {offset}"

    def close(self):
        pass


class Running:
    def __init__(self, folder, *, queries=None, token=None, hosts=(), inputs=None, **options):
        self.output = folder / "snapshots.jsonl"
        paths = {"state": str(folder / "state"), "to": str(self.output)}
        self._options = StreamOptions(**paths | options)
        self._queries = queries or {None: Query()}
        self._inputs = InputOptions(**inputs or {})
        self._http = {"http_token": token, "http_hosts": hosts}
        self.headers = {"Authorization": f"Bearer {token}"} if token else {}
        self.port = 0

    def __enter__(self):
        """After a first run, it starts again on the same port and state."""
        self.feed = Feed()
        with ExitStack() as stack:
            self.service = stack.enter_context(
                Service(self._options, self._queries, input_options=self._inputs, source=self.feed)
            )
            options = HttpOptions(http=self.port, **self._http)
            self.url = stack.enter_context(serving(self.service, options))
            self.port = httpx.URL(self.url).port
            self.http = stack.enter_context(
                httpx.Client(
                    base_url=self.url,
                    headers=self.headers,
                    timeout=120,
                    trust_env=False,
                    verify=False,  # There is no TLS here, and loading certificates is slow.
                )
            )
            runner = threading.Thread(target=self.service.run)
            runner.start()
            stack.callback(runner.join)
            stack.callback(self.service.stop)
            wait_until(lambda: self.service.status().state == "running")
            self.stop = stack.pop_all().close
        return self

    def __exit__(self, *_):
        self.stop()

    def send(self, *messages, snapshots=0):
        """Waits until they are indexed, and have led to this many more snapshots."""
        before = self.service.status()
        self.feed.waiting.put(
            [one if isinstance(one, bytes) else json.dumps(one).encode() for one in messages]
        )

        def is_done():
            now = self.service.status()
            taken = now.transactions + now.rejected - before.transactions - before.rejected
            made = now.snapshots - before.snapshots
            return taken == len(messages) and not now.backlog and made >= snapshots

        wait_until(is_done)
