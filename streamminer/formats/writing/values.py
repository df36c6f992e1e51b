"""Small values as JSON or MessagePack, with exact decimals."""

from collections.abc import Mapping
from datetime import datetime
from decimal import Decimal
from types import ModuleType
from typing import Any

import msgspec

from streamminer.formats.writing import Encoding
from streamminer.model.text import quoted
from streamminer.model.times import EARLIEST, LATEST, to_datetime


def encode_value(value: Any, encoding: Encoding) -> bytes:
    """MessagePack has no decimal type, so there an amount is a string of its digits."""
    encode = msgspec.json.encode if encoding == "json" else msgspec.msgpack.encode
    return encode(plain(value, encoding == "json"))


def codec_of(data: bytes) -> ModuleType:
    """No text starts with one of MessagePack's tags for a map of up to 65,535 entries."""
    return msgspec.msgpack if data and (data[0] >> 4 == 0x8 or data[0] == 0xDE) else msgspec.json


def window_time(micros: int | None) -> datetime | None:
    """A very long window may reach past the years that have a date; it is shown up to them."""
    return None if micros is None else to_datetime(min(max(micros, EARLIEST), LATEST))


def plain(value: Any, is_json: bool) -> Any:
    """Lists, dicts and scalars only. For JSON, amounts and text are already encoded."""
    match value:
        case Decimal():
            return msgspec.Raw(f"{value:f}") if is_json else f"{value:f}"
        case str() if is_json:
            return msgspec.Raw(quoted(value))
        case datetime():
            return value.isoformat().replace("+00:00", "Z")
        case msgspec.Struct():
            return plain(msgspec.structs.asdict(value), is_json)
        case Mapping():
            return {name: plain(entry, is_json) for name, entry in value.items()}
        case list() | tuple():
            return [plain(entry, is_json) for entry in value]
    return value
