"""Small values as JSON or MessagePack, with exact decimals."""

import math
from collections.abc import Mapping
from datetime import datetime
from decimal import Decimal
from types import ModuleType
from typing import Any

import msgspec

from streamminer.formats.writing import Encoding
from streamminer.formats.writing.text import quoted


def encode_value(value: Any, encoding: Encoding) -> bytes:
    """MessagePack has no decimal type, so there an amount is a string of its digits."""
    encode = msgspec.json.encode if encoding == "json" else msgspec.msgpack.encode
    return encode(_plain(value, encoding == "json"))


def codec_of(data: bytes) -> ModuleType:
    """No text starts with one of MessagePack's tags for a map of up to 65,535 entries."""
    return msgspec.msgpack if data and (data[0] >> 4 == 0x8 or data[0] == 0xDE) else msgspec.json


def iso_time(time: datetime) -> str:
    return time.isoformat().replace("+00:00", "Z")


def _plain(value: Any, is_json: bool) -> Any:
    match value:
        case Decimal():
            return msgspec.Raw(f"{value:f}") if is_json else f"{value:f}"
        case str() if is_json:
            return msgspec.Raw(quoted(value))
        case float() if not math.isfinite(value):
            return None
        case datetime():
            return iso_time(value)
        case msgspec.Struct():
            return _plain(msgspec.structs.asdict(value), is_json)
        case Mapping():
            return {name: _plain(entry, is_json) for name, entry in value.items()}
        case list() | tuple():
            return [_plain(entry, is_json) for entry in value]
    return value
