"""TLS and SASL, and why a broker cannot be reached."""

import socket
import ssl
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

from streamminer.connectors.errors import UnavailableError
from streamminer.connectors.options import DEFAULT_PORT, KafkaOptions
from streamminer.model.errors import InputError, StreamMinerError

_KNOCK_SECONDS = 3


def security_settings(options: KafkaOptions) -> dict[str, Any]:
    context = _tls_context(options) if options.uses_tls else None
    protocol = "SSL" if context else "PLAINTEXT"
    if options.sasl_username is None:
        return {"security_protocol": protocol, "ssl_context": context}
    return {
        "security_protocol": f"SASL_{protocol}",
        "ssl_context": context,
        "sasl_mechanism": options.sasl_mechanism,
        "sasl_plain_username": options.sasl_username,
        "sasl_plain_password": options.sasl_password,
    }


def _tls_context(options: KafkaOptions) -> ssl.SSLContext:
    """Our own context, because the client's `ssl_crlfile` setting raises."""
    reading = f"--tls-ca {options.tls_ca}"
    try:
        context = ssl.create_default_context(cafile=options.tls_ca)
        if options.tls_crl:
            reading = f"--tls-crl {options.tls_crl}"
            context.load_verify_locations(options.tls_crl)
            context.verify_flags |= ssl.VERIFY_CRL_CHECK_LEAF
        if options.tls_cert:
            reading = f"--tls-cert {options.tls_cert} with its key and the key's password"
            # With None for a password, OpenSSL would ask on the terminal.
            password = options.tls_key_password or ""
            context.load_cert_chain(options.tls_cert, options.tls_key, password)
    except OSError as error:
        raise InputError(f"cannot load {reading}: {error.strerror}") from None
    return context


def knock(servers: Sequence[str], context: ssl.SSLContext | None) -> None:
    """Raise unless some server takes a connection. The client would only say "timed out"."""
    failures: list[StreamMinerError] = []
    for server in servers:
        address = urlsplit(f"//{server}")
        place = (address.hostname, address.port or DEFAULT_PORT)
        try:
            with socket.create_connection(place, _KNOCK_SECONDS) as connection:
                if context:
                    context.wrap_socket(connection, server_hostname=address.hostname).close()
            return
        except ssl.SSLCertVerificationError as error:
            cause = f"the certificate of {server} is not trusted: {error.verify_message}"
            failures.append(StreamMinerError(f"{cause}; check the address and --tls-ca"))
        except (OSError, UnicodeError) as error:
            how = " with TLS" if context else ""
            cause = getattr(error, "strerror", None) or str(error)
            failures.append(UnavailableError(f"cannot reach Kafka at {server}{how}: {cause}"))
    raise failures[0]
