"""One JSON or MessagePack message, or Python object, to a typed transaction."""

from collections.abc import Callable
from datetime import date, datetime
from decimal import Decimal
from typing import Annotated, Any, Generic, TypeVar

import msgspec

from streamminer.formats.reading.message_fields import TOO_DEEP, Reshaper, check_nesting
from streamminer.model.errors import InputError
from streamminer.model.input_options import MAX_MESSAGE_BYTES, MAX_NESTING

Number = TypeVar("Number")
Finite = Annotated[float, msgspec.Meta(ge=-1e300, le=1e300)]

_PACKED_ARRAYS = frozenset((*range(0x90, 0xA0), 0xDC, 0xDD))
_PACKED = _PACKED_ARRAYS | {*range(0x80, 0x90), 0xDE, 0xDF}
_OBJECT, _ARRAY = b"{["
_BYTE_ORDER_MARK = "\ufeff".encode()
_UNREADABLE = (msgspec.MsgspecError, ValueError, RecursionError, OverflowError, TypeError)


class Line(msgspec.Struct, Generic[Number], forbid_unknown_fields=True, gc=False):
    item: str | int
    quantity: Number = 1  # type: ignore[assignment]
    price: Number | None = None
    utility: Number | None = None


class Transaction(msgspec.Struct, Generic[Number], forbid_unknown_fields=True, gc=False):
    """Any other field sends the message to the reshaper, lest `qty` be overlooked."""

    items: list[Line[Number] | str | int] | dict[str, Number] | None = None
    id: str | int | None = None
    time: str | int | float | None = None
    key: str | int | None = None
    void: str | int | None = None

    def lines(self) -> list[Line[Number]]:
        if isinstance(self.items, dict):
            return list(map(Line, self.items, self.items.values()))
        return [line if isinstance(line, Line) else Line(line) for line in self.items or ()]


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


class Parser:
    """Reads numbers as floats or, if `exact`, as decimals."""

    def __init__(self, reshaper: Reshaper, *, exact: bool = False) -> None:
        self._reshaper = reshaper
        self._type: Any = Transaction[Decimal] if exact else Transaction[Finite]
        self._json: Callable[[bytes], Any] = msgspec.json.Decoder(self._type, strict=False).decode
        self._packed: Callable[[bytes], Any] = msgspec.msgpack.Decoder(
            self._type, strict=False
        ).decode
        self._any_json = msgspec.json.Decoder(float_hook=Decimal if exact else None).decode

    def parse(self, part: Any) -> Transaction[Any]:
        if not self._reshaper.is_needed:
            try:
                found: Transaction[Any] = (
                    msgspec.convert(part, self._type, strict=False)
                    if type(part) is not bytes
                    else (self._packed if part[0] in _PACKED else self._json)(part)
                )
                if found.items is not None or found.void is not None:
                    return found
            except _UNREADABLE:
                pass
        try:
            return self._reshaped(part)
        except _UNREADABLE as error:
            raise _refusal(error) from None

    def _reshaped(self, part: Any) -> Transaction[Any]:
        if type(part) is not bytes:
            check_nesting(message := part)
        elif part[0] in _PACKED:
            check_nesting(message := msgspec.msgpack.decode(part))
        else:
            message = self._any_json(part)
            if part.count(b"{") + part.count(b"[") > MAX_NESTING:
                check_nesting(message)
        fields = self._reshaper.reshape(message, is_decoded=type(part) is bytes)
        if isinstance(time := fields.get("time"), date | datetime | Decimal):
            fields["time"] = str(time)
        found: Transaction[Any] = msgspec.convert(fields, self._type, strict=False)
        if found.items is None and found.void is None:
            raise InputError("it has no 'items'")
        return found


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
