"""kafka-python's clients with safe settings, calls that end, and errors that explain."""

import contextlib
import logging
import math
import threading
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Self, TypeVar

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, errors
from kafka.net.compat import KafkaNetClient
from kafka.net.manager import KafkaConnectionManager
from kafka.net.selector import NetworkSelector

from streamminer.connectors.blocking import interruptible
from streamminer.connectors.errors import UnavailableError
from streamminer.connectors.kafka.security import knock, security_settings
from streamminer.connectors.options import KafkaOptions
from streamminer.model.errors import StreamMinerError

Result = TypeVar("Result")

REQUEST_SECONDS = 15
CALL_SECONDS = 40
MAX_RECORD_BYTES = 64 << 20

_WRONG_MECHANISM = (errors.UnsupportedSaslMechanismError, errors.IllegalSaslStateError)


class _Socket:
    """The client reads 4 KiB at a time, and waits its turn for the GIL after every read. And it
    loses a broker's last answer, such as a refused login, if it sees the end in the same go."""

    def __init__(self, socket: Any) -> None:
        self._socket, self._gave_data = socket, False

    def __getattr__(self, name: str) -> Any:
        return getattr(self._socket, name)

    def recv(self, size: int) -> bytes:
        received: bytes = self._socket.recv(1 << 18)
        gave_data, self._gave_data = self._gave_data, bool(received)
        if gave_data and not received:
            raise BlockingIOError
        return received


class _Manager(KafkaConnectionManager):  # type: ignore[misc]
    """At start-up the client only logs a refused login, and tries again until it times out."""

    _refusal: Exception | None = None

    def get_connection(self, *arguments: Any, **settings: Any) -> Any:
        if self.bootstrapped:
            return super().get_connection(*arguments, **settings)
        if self._refusal:
            raise self._refusal
        connection = super().get_connection(*arguments, **settings)
        connection.init_future.add_errback(self._note_refusal)
        return connection

    async def _build_transport(self, *arguments: Any, **settings: Any) -> Any:
        transport = await super()._build_transport(*arguments, **settings)
        transport._sock = _Socket(transport._sock)
        return transport

    def _note_refusal(self, error: Exception) -> None:
        if isinstance(error, (errors.SaslAuthenticationFailedError, *_WRONG_MECHANISM)):
            self._refusal = error


class _Producer(KafkaProducer):  # type: ignore[misc]
    def flush(self, timeout: float | None = None) -> None:
        """Callers wait on each record's future, since a flush hides failed records. And `close`
        would give up, leaving its thread running, when a flush times out."""


class Connection:
    """The clients of one source or sink. After any failure, drop them all and take `fresh()`:
    a consumer may spin for ever once it has raised, and a producer stays dead."""

    def __init__(self, servers: Sequence[str], options: KafkaOptions, stop: threading.Event):
        # The client logs its settings, password included, and a traceback for every retry.
        logging.getLogger("kafka").setLevel(logging.CRITICAL + 1)
        self._servers, self._options, self._stop = servers, options, stop
        self._security = security_settings(options)
        self._closers: list[Callable[[], None]] = []
        self._closed = False
        self._admin: Any = None

    def call(self, work: Callable[[], Result], timeout: float = CALL_SECONDS) -> Result:
        """`work` may be left running, so it should change nothing but this connection."""
        # The client would retry in silence, long after the broker has gone.
        check = partial(knock, self._servers, None) if timeout < math.inf else None
        try:
            return interruptible(work, self._stop, timeout, check)
        except StreamMinerError:
            raise
        except Exception as error:
            raise self._explain(error) from None

    @property
    def admin(self) -> Any:
        if self._admin is None:
            self._admin = self._make(KafkaAdminClient)
            self._keep(self._admin.close)
        return self._admin

    def consumer(self, **settings: Any) -> Any:
        consumer = self._make(
            KafkaConsumer,
            enable_auto_commit=False,
            auto_offset_reset="none",
            isolation_level="read_committed",
            allow_auto_create_topics=False,
            metrics_enabled=False,
            **settings,
        )
        self._keep(lambda: consumer.close(autocommit=False, timeout_ms=500))
        return consumer

    def producer(self, max_message_bytes: int, **settings: Any) -> Any:
        producer = self._make(
            _Producer,
            enable_idempotence=True,
            allow_auto_create_topics=False,
            metrics_enabled=False,
            max_block_ms=REQUEST_SECONDS * 1000,
            delivery_timeout_ms=2 * REQUEST_SECONDS * 1000,
            max_request_size=MAX_RECORD_BYTES,
            # The broker applies a topic's message limit to whole batches.
            batch_size=min(max_message_bytes // 2, 1 << 18),
            retry_backoff_ms=20,
            **settings,
        )
        self._keep(lambda: producer.close(timeout=0))
        return producer

    def fresh(self) -> Self:
        self.close()
        return type(self)(self._servers, self._options, self._stop)

    def close(self) -> None:
        self._closed = True
        closing = threading.Thread(target=self._close_clients, name="kafka-close", daemon=True)
        closing.start()
        closing.join(0.7)

    def _close_clients(self) -> None:
        while self._closers:
            with contextlib.suppress(Exception):
                self._closers.pop()()

    def _keep(self, closer: Callable[[], None]) -> None:
        self._closers.append(closer)
        if self._closed:
            self._close_clients()

    def _make(self, kind: Any, **settings: Any) -> Any:
        if not self._closers:
            knock(self._servers, self._security["ssl_context"])
        # A client that fails to start leaves its thread and sockets behind, unless we close them.
        with contextlib.ExitStack() as unless_started:

            def network(**config: Any) -> Any:
                selector = NetworkSelector(**config)
                made = KafkaNetClient(selector, _Manager(selector, **config))
                return unless_started.enter_context(contextlib.closing(made))

            try:
                client = kind(
                    bootstrap_servers=list(self._servers),
                    client_id="streamminer",
                    bootstrap_timeout_ms=5000,
                    request_timeout_ms=REQUEST_SECONDS * 1000,
                    reconnect_backoff_max_ms=1000,
                    kafka_client=network,
                    **self._security,
                    **settings,
                )
            except errors.KafkaTimeoutError:
                raise UnavailableError(
                    f"{','.join(self._servers)} takes connections but does not answer as Kafka; "
                    "if this lasts, check the port, --tls, --tls-cert, --sasl-username "
                    "and --sasl-mechanism"
                ) from None
            unless_started.pop_all()
        return client

    def _explain(self, error: Exception) -> StreamMinerError:
        cluster = f"Kafka at {','.join(self._servers)}"
        if isinstance(error, errors.SaslAuthenticationFailedError):
            return StreamMinerError(
                f"{cluster} refused the login; check --sasl-username, the password "
                "and --sasl-mechanism"
            )
        if isinstance(error, _WRONG_MECHANISM):
            return StreamMinerError(
                f"{cluster} offers no {self._options.sasl_mechanism} login on that port; "
                "check --sasl-mechanism and the port"
            )
        cause = " ".join((str(error) or type(error).__name__).split())[:300]
        if isinstance(error, errors.AuthorizationError):
            return StreamMinerError(f"{cluster} denied access ({cause}); grant it with an ACL")
        return UnavailableError(f"{cluster} failed: {cause}")
