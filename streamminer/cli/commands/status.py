"""`streamminer status`."""

from datetime import datetime
from typing import Any

import msgspec

from streamminer.cli import asking
from streamminer.cli.output import Output
from streamminer.cli.settings import Settings
from streamminer.model.errors import StreamMinerError
from streamminer.model.text import printable
from streamminer.service.status import Status

_TITLES = {
    "names": "named queries",
    "refreshed": "answered by refresh",
    "searched": "answered by full search",
    "rejected": "ever rejected",
    "set_aside": "still set aside",
    "throughput": "transactions a second",
    "last_refreshed": "last was a refresh",
}


def execute(_: list[str], settings: Settings) -> int:
    output = Output(settings)
    status = _ask(settings)
    text = msgspec.json.encode(status) if output.format == "json" else _table(status).encode()
    with output.opened() as file:
        file.write(text + b"\n")
    return 0


def _ask(settings: Settings) -> Status:
    if settings.one_of("state", "url") == "state":
        with asking.folder(settings) as folder:
            return folder.status()
    try:
        return msgspec.json.decode(asking.service(settings).status(), type=Status)
    except msgspec.DecodeError as error:
        raise StreamMinerError(f"the answer is not a streamminer status: {error}") from None


def _table(status: Status) -> str:
    rows = {
        _TITLES.get(name, name.replace("_", " ")): text
        for name, value in msgspec.structs.asdict(status).items()
        if (text := _text(value))
    }
    width = max(map(len, rows))
    return "\n".join(f"{title:<{width}}  {printable(text)}" for title, text in rows.items())


def _text(value: Any) -> str:
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case int() | float():
            return f"{round(value, 3):,}"
        case datetime():
            return value.isoformat(timespec="seconds").replace("+00:00", "Z")
        case tuple():
            return ", ".join(filter(None, value))
    return str(value)
