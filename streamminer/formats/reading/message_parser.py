"""One JSON or MessagePack message, or Python object, to a typed transaction."""

import functools
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal
from typing import Any

import msgspec

from streamminer.formats.reading.message_fields import TOO_DEEP, Reshaper, check_nesting
from streamminer.formats.reading.message_shapes import learn_shape
from streamminer.formats.reading.message_types import Finite, Transaction, Voiding
from streamminer.model.errors import InputError
from streamminer.model.input_options import MAX_MESSAGE_BYTES, MAX_NESTING

_MOST_SHAPES = 5
_MISSES_A_LESSON = 1024
_PACKED_ARRAYS = frozenset((*range(0x90, 0xA0), 0xDC, 0xDD))
_PACKED = _PACKED_ARRAYS | {*range(0x80, 0x90), 0xDE, 0xDF}
_OBJECT, _ARRAY = b"{["
_BYTE_ORDER_MARK = "\ufeff".encode()
_UNREADABLE = (msgspec.MsgspecError, ValueError, RecursionError, OverflowError, TypeError)


def split(message: Any) -> list[Any]:
    """The transactions of a message: its elements if it is an array of them, else itself."""
    if isinstance(message, str):
        message = message.encode(errors="surrogatepass")
    if not isinstance(message, bytes | bytearray | memoryview | msgspec.Raw):
        return [] if message is None else [message]
    data = bytes(message)
    if len(data) > MAX_MESSAGE_BYTES:
        raise InputError(f"larger than the limit of {MAX_MESSAGE_BYTES // 2**20} MiB a message")
    if data and data[0] not in _PACKED:
        data = data.removeprefix(_BYTE_ORDER_MARK).strip()
    if not data or (data[0] != _ARRAY and data[0] not in _PACKED_ARRAYS):
        return [data] if data else []
    codec = msgspec.json if data[0] == _ARRAY else msgspec.msgpack
    try:
        parts = list(map(bytes, codec.decode(data, type=list[msgspec.Raw])))
    except _UNREADABLE as error:
        raise _refusal(error) from None
    starts = (_OBJECT, _ARRAY) if codec is msgspec.json else _PACKED
    return parts if not parts or any(part[0] in starts for part in parts) else [data]


class _Typed:
    """Decodes what fits one type."""

    def __init__(self, kind: Any) -> None:
        self._json = msgspec.json.Decoder(kind, strict=False).decode
        self._packed = msgspec.msgpack.Decoder(kind, strict=False).decode
        self.convert = functools.partial(msgspec.convert, type=kind, strict=False)

    def decoder_for(self, part: Any) -> Callable[[Any], Any]:
        if type(part) is not bytes:
            return self.convert
        return self._packed if part[0] in _PACKED else self._json


class Parser:
    """Reads numbers as floats or, if `exact`, as decimals."""

    def __init__(self, reshaper: Reshaper, *, exact: bool = False) -> None:
        self._reshaper, self._exact = reshaper, exact
        self._ours = _Typed(Transaction[Decimal] if exact else Transaction[Finite])
        # The one that fitted last comes first.
        self._shapes = [] if reshaper.is_needed else [self._ours]
        self._misses = 0
        self._any_json = msgspec.json.Decoder(float_hook=Decimal if exact else None).decode

    def parse_alike(self, model: Any, messages: Sequence[Any]) -> list[Any]:
        """As many of the first messages as are like `model`, the last one parsed.

        They must be all bytes within the limit, or all dicts.
        """
        found: list[Any] = []
        with suppress(*_UNREADABLE):
            if self._shapes:
                found.extend(map(self._shapes[0].decoder_for(model), messages))
        return found

    def parse(self, part: Any) -> Any:
        """A `Voiding`, a `Transaction`, or something with the same attributes."""
        for place, shape in enumerate(self._shapes):
            try:
                found = shape.decoder_for(part)(part)
            except _UNREADABLE:
                continue
            self._shapes.insert(0, self._shapes.pop(place))
            return found
        try:
            return self._reshaped(part)
        except _UNREADABLE as error:
            raise _refusal(error) from None

    def _reshaped(self, part: Any) -> Any:
        if type(part) is not bytes:
            check_nesting(message := part)
        elif part[0] in _PACKED:
            check_nesting(message := msgspec.msgpack.decode(part))
        else:
            message = self._any_json(part)
            if part.count(b"{") + part.count(b"[") > MAX_NESTING:
                check_nesting(message)
        fields = self._reshaper.reshape(message, is_decoded=type(part) is bytes)
        if "void" in fields:
            return msgspec.convert(fields, Voiding, strict=False)
        if isinstance(fields["time"], date | datetime | Decimal):
            fields["time"] = str(fields["time"])
        found = self._ours.convert(fields)
        self._learn(message)
        return found

    def _learn(self, message: Any) -> None:
        """Ever more rarely, as a feed whose every message differs would gain nothing."""
        self._misses += 1
        is_due = self._misses.bit_count() == 1 or self._misses % _MISSES_A_LESSON == 0
        if is_due and not self._exact and (shape := learn_shape(message, self._reshaper)):
            typed = _Typed(shape)
            with suppress(*_UNREADABLE):
                typed.convert(message)  # A shape that misses its own model would only cost time.
                ours = [each for each in self._shapes[_MOST_SHAPES:] if each is self._ours]
                self._shapes = [typed, *self._shapes[:_MOST_SHAPES], *ours]


def _refusal(error: Exception) -> InputError:
    if isinstance(error, InputError):
        return error
    if isinstance(error, RecursionError):
        return InputError(TOO_DEEP)
    if isinstance(error, UnicodeError):
        return InputError("it is not UTF-8 text")
    if type(error) is msgspec.DecodeError:
        return InputError(f"not valid JSON or MessagePack: {error}")
    return InputError(str(error).replace("`$.", "`").replace("`float", "`number")[:200])
