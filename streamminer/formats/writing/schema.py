"""The fields of a snapshot document, as the reader checks them.

Long lists stay raw here, so that they become Python objects only a block at a time.
"""

from decimal import Decimal
from typing import Annotated, Any, Generic, TypeVar

from msgspec import Meta, Raw, Struct, field

from streamminer.formats.writing import SCHEMA
from streamminer.model.money import MAX_DECIMALS

Amount = TypeVar("Amount", float, Decimal)
Count = Annotated[int, Meta(ge=0, lt=2**32)]
Names = Annotated[list[str], Meta(min_length=1)]


class Envelope(Struct):
    """What any message has, be it a snapshot or one part of one."""

    schema: int = SCHEMA
    parts: int = 0


class WindowDocument(Struct):
    transactions: Annotated[int, Meta(ge=0)]
    total_utility: Decimal
    start: str | None = None
    end: str | None = None


class ChangesDocument(Struct):
    entered: list[Raw] = []
    rose: list[Raw] = []
    fell: list[Raw] = []
    left: list[Raw] = []


class Document(Struct, kw_only=True):
    schema: int = SCHEMA
    sequence: int | None = None
    revision: int = 0
    key: str | None = None
    window: WindowDocument
    query: dict[str, Any] = {}
    min_utility: Decimal | None
    complete: bool = True
    expandable: bool = False
    decimals: Annotated[int, Meta(ge=0, le=MAX_DECIMALS)] | None = None
    name: str | None = None
    request_id: str | None = None
    not_expandable: str | None = None
    hides_subsets: bool = False
    best_utility: Decimal | None = None
    candidates: int | None = None
    absent_items: tuple[str, ...] = ()
    labels: dict[str, str] = {}
    itemsets: list[Raw]
    changes: ChangesDocument | None = None


class ItemsetRecord(Struct, Generic[Amount], gc=False):
    items: Names
    utility: Amount
    support: Count
    item_utilities: list[Amount] | None = None
    bond: float | None = None
    lift: float | None = None


class LeftRecord(ItemsetRecord[Amount], gc=False):
    utility: Amount = field(name="previous_utility")
    support: Count = field(name="previous_support")


class MovedRecord(Struct, Generic[Amount], gc=False):
    index: Count
    previous_utility: Amount | None = None
