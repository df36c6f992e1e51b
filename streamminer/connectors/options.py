"""How to reach Kafka. It loads nothing heavy, for `--help`."""

import re
from typing import Annotated, Literal, NamedTuple

import msgspec
from msgspec import Meta

from streamminer.model.errors import InputError

SCHEME = "kafka://"
DEFAULT_PORT = 9092

_SERVER = re.compile(r"(?:[\w.-]+|\[[0-9A-Fa-f:.]+\])(?::(\d{1,5}))?", re.ASCII)
_TOPIC = re.compile(r"(?!\.\.?$)[\w.-]{1,249}", re.ASCII)


class KafkaOptions(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """They apply to every topic of a run. `extra={"secret": True}` marks what is never shown."""

    tls: Annotated[
        bool, Meta(description="Connect to Kafka with TLS. Implied by the other --tls options.")
    ] = False
    tls_ca: Annotated[
        str | None,
        Meta(
            description="PEM file of authorities to trust instead of the system's.",
            extra={"metavar": "FILE"},
        ),
    ] = None
    tls_cert: Annotated[
        str | None,
        Meta(description="PEM file of the client certificate.", extra={"metavar": "FILE"}),
    ] = None
    tls_key: Annotated[
        str | None,
        Meta(
            description="PEM file of the client's key, if it is not in --tls-cert.",
            extra={"metavar": "FILE"},
        ),
    ] = None
    tls_key_password: Annotated[
        str | None, Meta(description="Password of the client's key.", extra={"secret": True})
    ] = None
    tls_crl: Annotated[
        str | None, Meta(description="PEM file of revoked certificates.", extra={"metavar": "FILE"})
    ] = None
    sasl_mechanism: Annotated[
        Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"],
        Meta(description="How to log in to Kafka, if --sasl-username is given."),
    ] = "PLAIN"
    sasl_username: Annotated[str | None, Meta(description="User name for Kafka.")] = None
    sasl_password: Annotated[
        str | None, Meta(description="Password for Kafka.", extra={"secret": True})
    ] = None
    message_format: Annotated[
        Literal["json", "msgpack"], Meta(description="How messages written to a topic are encoded.")
    ] = "json"
    group_timeout: Annotated[
        float,
        Meta(
            description="With --group, seconds of silence after which others take over.",
            extra={"metavar": "SECONDS"},
        ),
    ] = 15.0
    accept_changed_source: Annotated[
        bool,
        Meta(
            description="If records aged out unread, or the topic or file is another one, keep "
            "the stored data and go on from the start of what is there now."
        ),
    ] = False

    def __post_init__(self) -> None:
        if (self.sasl_username is None) != (self.sasl_password is None):
            raise InputError("--sasl-username and STREAMMINER_SASL_PASSWORD go together")
        if not 1 <= self.group_timeout <= 900:
            raise InputError("--group-timeout must be from 1 to 900 seconds")
        if self.tls_key and not self.tls_cert:
            raise InputError("--tls-key needs --tls-cert")

    def __repr__(self) -> str:
        return "KafkaOptions(...)"

    @property
    def uses_tls(self) -> bool:
        return bool(self.tls or self.tls_ca or self.tls_cert or self.tls_crl)


class Topic(NamedTuple):
    servers: tuple[str, ...]
    name: str

    def __str__(self) -> str:
        return f"{SCHEME}{','.join(self.servers)}/{self.name}"


def is_kafka(address: str) -> bool:
    return address.lower().startswith(SCHEME)


def parse_topic(address: str) -> Topic:
    """Read `kafka://host:port[,host:port...]/topic`."""
    # Neither refusal repeats the address, which may hold a password.
    if "@" in address or "?" in address:
        raise InputError(
            "a Kafka address holds no login or settings; "
            "use --sasl-username and STREAMMINER_SASL_PASSWORD"
        )
    hosts, _, name = address[len(SCHEME) :].partition("/")
    servers = [_SERVER.fullmatch(host) for host in hosts.split(",")]
    good = [
        server[0] for server in servers if server and 0 < int(server[1] or DEFAULT_PORT) < 65536
    ]
    if not is_kafka(address) or len(good) < len(servers) or not _TOPIC.fullmatch(name):
        raise InputError(
            "a Kafka address is kafka://host:port/topic, "
            "with only letters, digits, '.', '_' and '-' in the topic"
        )
    return Topic(tuple(good), name)
