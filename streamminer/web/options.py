"""Where the HTTP API listens, and who may call it. It loads nothing heavy, for `--help`."""

import ipaddress
import re
from typing import Annotated

import msgspec
from msgspec import Meta

from streamminer.model.errors import InputError

LOOPBACK = "127.0.0.1"
_ADDRESS = re.compile(r"(?:(?:\[(?P<ipv6>[0-9a-f:.]+)\]|(?P<host>[\w.-]+)):)?(?P<port>\d{1,5})")
_HOST = re.compile(r"[\w.-]+|\[[0-9a-f:.]+\]", re.ASCII)


class HttpOptions(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    http: Annotated[
        int | str | None,
        Meta(
            description="Serve the dashboard and API. A bare port is for this machine only.",
            extra={"metavar": "[HOST:]PORT"},
        ),
    ] = None
    http_token: Annotated[
        str | None,
        Meta(
            description="The secret that HTTP callers must send. Needed beyond loopback.",
            extra={"metavar": "TOKEN", "secret": True},
        ),
    ] = None
    http_hosts: Annotated[
        tuple[str, ...],
        Meta(
            description="A host name that callers may use, such as a proxy's. Repeatable.",
            extra={"metavar": "NAME"},
        ),
    ] = ()

    def __post_init__(self) -> None:
        if self.http_token is not None:
            check_token(self.http_token)
        for host in self.http_hosts:
            if not _HOST.fullmatch(host.lower()):
                raise InputError(f"--http-hosts takes a name with no scheme or port: {host!r}")
        if self.http is not None and not is_loopback(self.address()[0]) and not self.http_token:
            raise InputError(
                f"--http {self.http} is open to other machines, so it needs a token: set "
                "STREAMMINER_HTTP_TOKEN, or give only a port to stay on this machine"
            )

    def __repr__(self) -> str:
        return f"HttpOptions(http={self.http!r}, http_hosts={self.http_hosts!r})"

    def address(self) -> tuple[str, int]:
        match = _ADDRESS.fullmatch(str(self.http).strip().lower())
        if not match or int(match["port"]) > 65535:
            raise InputError(f"--http must be PORT, HOST:PORT or [IPv6]:PORT: {self.http!r}")
        return match["ipv6"] or match["host"] or LOOPBACK, int(match["port"])


def check_token(token: str) -> None:
    """A token travels in a header, and must never be quoted in a message."""
    if not re.fullmatch(r"[!-~]+", token):
        raise InputError("the HTTP token must be printable ASCII, with no space or line break")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
