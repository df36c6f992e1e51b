"""A transaction in our own shape."""

from typing import Annotated, ClassVar, Generic, TypeVar

import msgspec

Number = TypeVar("Number")
Finite = Annotated[float, msgspec.Meta(ge=-1e300, le=1e300)]


class Line(msgspec.Struct, Generic[Number], forbid_unknown_fields=True, gc=False):
    item: str | int
    quantity: Number = 1  # type: ignore[assignment]
    price: Number | None = None
    utility: Number | None = None


class Transaction(msgspec.Struct, Generic[Number], forbid_unknown_fields=True, gc=False):
    """Any other field sends the message to the reshaper, lest `qty` be overlooked."""

    items: list[Line[Number] | str | int] | dict[str, Number]
    id: str | int | None = None
    time: str | int | float | None = None
    key: str | int | None = None
    void: ClassVar[None] = None


class Voiding(msgspec.Struct, gc=False):
    """Stands among transactions, as one without items."""

    void: str | int
    key: str | int | None = None
    items: ClassVar[tuple[()]] = ()
    id: ClassVar[None] = None
    time: ClassVar[None] = None


def lines_of(transaction: Transaction[Number]) -> list[Line[Number]]:
    if isinstance(transaction.items, dict):
        return list(map(Line, transaction.items, transaction.items.values()))
    return [Line(line) if isinstance(line, str | int) else line for line in transaction.items]
