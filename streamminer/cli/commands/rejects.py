"""`streamminer rejects`."""

import base64
import logging

import msgspec

from streamminer.cli import asking
from streamminer.cli.options import RejectsOptions
from streamminer.cli.output import Output
from streamminer.cli.settings import Settings
from streamminer.model.input_options import InputOptions
from streamminer.model.text import printable
from streamminer.service.status import Rejected

log = logging.getLogger(__name__)

EXCERPT_BYTES = 200


def execute(_: list[str], settings: Settings) -> int:
    options, output = settings.build(RejectsOptions), Output(settings)
    if options.retry and not _retry(settings):
        return 0
    with asking.folder(settings) as folder:
        rejects = folder.rejects(options.limit)
    with output.opened() as file:
        file.writelines(map(_json if output.format == "json" else _text, rejects))
    if not rejects:
        log.info("nothing is set aside")
    return 0


def _retry(settings: Settings) -> bool:
    """Says whether any were refused again."""
    from streamminer.service.retry import retry_rejects

    retried = retry_rejects(settings.get(settings.one_of("state")), settings.given(InputOptions))
    if not retried.asked:
        log.info("nothing is set aside")
    elif retried.remaining is None:
        log.info("handed %d to the running service", retried.asked)
    else:
        log.info("took in %d of %d", retried.asked - retried.remaining, retried.asked)
    return bool(retried.remaining)


def _json(reject: Rejected) -> bytes:
    fields = msgspec.structs.asdict(reject)
    try:
        fields["message"] = reject.message.decode()
    except UnicodeDecodeError:
        fields["message_base64"] = base64.b64encode(fields.pop("message")).decode()
    return msgspec.json.encode(fields) + b"\n"


def _text(reject: Rejected) -> bytes:
    excerpt = reject.message[:EXCERPT_BYTES].decode(errors="backslashreplace").strip()
    if len(reject.message) > EXCERPT_BYTES:
        excerpt += f"… ({len(reject.message):,} bytes)"
    received = reject.received_at.isoformat(timespec="seconds").replace("+00:00", "Z")
    lines = [f"{reject.position}, received {received}", f"  {reject.reason}", f"  {excerpt}"]
    return "".join(f"{printable(line)}\n" for line in lines).encode()
