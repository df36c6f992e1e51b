"""Cuts a message that is too large for its transport into parts, and puts them together.

A part has a slice of the message's bytes and no `itemsets`, so that a consumer that knows nothing
of parts cannot take one for the whole answer, and so that even a single huge itemset fits.
"""

import hashlib
from collections.abc import Iterable, Iterator
from typing import Annotated

import msgspec

from streamminer.formats.writing import SCHEMA
from streamminer.formats.writing.values import codec_of
from streamminer.model.errors import InputError

_ENVELOPE_BYTES = 160
MIN_PART_BYTES = 2 * _ENVELOPE_BYTES


class Part(msgspec.Struct, kw_only=True):
    schema: int = SCHEMA
    part: Annotated[int, msgspec.Meta(ge=1)] = 1
    parts: Annotated[int, msgspec.Meta(ge=1)] = 1
    sha256: str = ""
    """Of the whole message. It tells which parts belong together."""
    data: bytes | None = None
    """Base64 in JSON."""


def split_message(message: bytes, limit: int) -> list[bytes]:
    """Parts of at most `limit` bytes, in the message's encoding; or just itself, if it fits."""
    if len(message) <= limit:
        return [message]
    if limit < MIN_PART_BYTES:
        raise InputError(f"a message limit of {limit} bytes is too low; allow {MIN_PART_BYTES}")
    codec, size = codec_of(message), limit - _ENVELOPE_BYTES
    if codec is msgspec.json:
        size = size // 4 * 3
    digest = hashlib.sha256(message).hexdigest()
    slices = [message[start : start + size] for start in range(0, len(message), size)]
    return [
        codec.encode(Part(part=number, parts=len(slices), sha256=digest, data=data))
        for number, data in enumerate(slices, 1)
    ]


def join_parts(messages: Iterable[bytes]) -> Iterator[bytes]:
    """Each whole message, as its last missing part arrives. Parts may interleave or repeat."""
    waiting: dict[tuple[str, int], dict[int, bytes]] = {}
    for message in messages:
        part = _as_part(message)
        if part.data is None:
            yield message
            continue
        slices = waiting.setdefault((part.sha256, part.parts), {})
        slices[part.part] = part.data
        if len(slices) == part.parts:
            del waiting[part.sha256, part.parts]
            whole = b"".join(data for _, data in sorted(slices.items()))
            if hashlib.sha256(whole).hexdigest() != part.sha256:
                raise InputError(f"the {part.parts} parts of a snapshot do not match its checksum")
            yield whole


def _as_part(message: bytes) -> Part:
    try:
        part: Part = codec_of(message).decode(message, type=Part)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"not a snapshot or a part of one: {error}") from None
    return part
