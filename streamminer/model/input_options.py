"""How input is read. The command line and the config file derive their options from here."""

from decimal import Decimal, InvalidOperation
from typing import Annotated, Any, Literal, Self

import msgspec
from msgspec import Meta

from streamminer.model.errors import InputError
from streamminer.model.money import DEFAULT_DECIMALS, MAX_DECIMALS
from streamminer.model.options import about, build_options
from streamminer.model.times import parse_duration, time_zone

MAX_MESSAGE_BYTES = 16 * 2**20
MAX_LINES = 100_000
"""In one transaction."""
MAX_NAME_LENGTH = 1000
"""Of an item, an id or a key, in characters."""
MAX_NESTING = 32

FileFormat = Literal["csv", "parquet", "xlsx", "jsonl", "spmf"]

MEANING = ("decimals", "timezone", "level", "key_by", "events")
"""The options that say what stored transactions mean, as opposed to how to read new ones."""

_REPEATABLE = ("transaction", "time")
_TEXTS = ("item", "quantity", "price", "utility", "key_by", "label", "level", "sheet")


class InputOptions(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Make one from users' values with `InputOptions.of`.

    A column is given by its name or number, and a field of a message by its dotted path.
    """

    transaction: Annotated[
        tuple[str, ...], about("Column or field of the receipt or visit. Repeatable.", "COLUMN")
    ] = ()
    item: Annotated[str | None, about("Column or field of the item.", "COLUMN")] = None
    quantity: Annotated[str | None, about("Column or field of the quantity.", "COLUMN")] = None
    price: Annotated[str | None, about("Column or field of the unit price.", "COLUMN")] = None
    utility: Annotated[
        str | None, about("Column or field of a whole line's worth; never multiplied.", "COLUMN")
    ] = None
    time: Annotated[
        tuple[str, ...],
        about("Column or field of the time. Repeat it for a date and a time of day.", "COLUMN"),
    ] = ()
    key_by: Annotated[
        str | None, about("Column or field, such as the store, to mine separately by.", "COLUMN")
    ] = None
    label: Annotated[str | None, about("Column of the items' display names.", "COLUMN")] = None
    events: Annotated[
        bool, Meta(description="Each message is one line item or click: group them into baskets.")
    ] = False
    gap: Annotated[
        str, about("With --events, a basket closes after this long without one.", "SPAN")
    ] = "30m"
    max_events: Annotated[
        int, Meta(description="With --events, a basket closes at this many: a cap for bots.")
    ] = 2000
    profits: Annotated[
        str | None, about("A table of item and unit profit, used in place of prices.", "FILE")
    ] = None
    default_profit: Annotated[
        int | float | str | None, about("Unit profit of items that --profits lacks.", "AMOUNT")
    ] = None
    catalog: Annotated[
        str | None, about("A table of items with display names and categories.", "FILE")
    ] = None
    level: Annotated[
        str | None, about("Mine this column of --catalog in place of items.", "COLUMN")
    ] = None
    decimals: Annotated[int, Meta(description="Decimal places to which money is kept exactly.")] = (
        DEFAULT_DECIMALS
    )
    timezone: Annotated[
        str, about("Zone of times that state none, and of midnight for windows.", "ZONE")
    ] = "UTC"
    skip_bad: Annotated[
        bool, Meta(description="Skip and count a file's unreadable rows instead of stopping.")
    ] = False
    input_format: Annotated[
        FileFormat | None, Meta(description="The files' format, where their names do not say.")
    ] = None
    delimiter: Annotated[
        str | None, about("What separates columns: one character, or 'tab'.", "CHAR")
    ] = None
    encoding: Annotated[str, about("Of text files, such as cp1252 or utf-16.", "NAME")] = "utf-8"
    no_header: Annotated[
        bool, Meta(description="The table has no header row: give columns by number, from 1.")
    ] = False
    sheet: Annotated[str | None, about("The sheet of a workbook to read.", "NAME")] = None
    decimal_mark: Annotated[
        Literal["point", "comma"] | None,
        Meta(description="Settles whether 1,250 is 1250 (point) or 1.25 (comma)."),
    ] = None
    date_order: Annotated[
        Literal["dmy", "mdy", "ymd"] | None,
        Meta(description="Settles whether 01/02/2027 is in February (dmy) or January (mdy)."),
    ] = None
    id_scope: Annotated[
        Literal["day", "file", "all"] | None,
        Meta(description="A table's receipt numbers are unique within a day, a file, or all."),
    ] = None

    def __post_init__(self) -> None:
        if not 0 <= self.decimals <= MAX_DECIMALS:
            raise InputError(f"--decimals must be from 0 to {MAX_DECIMALS}")
        if not 1 <= self.max_events <= MAX_LINES:
            raise InputError(f"--max-events must be from 1 to {MAX_LINES:,}")
        if not parse_duration(self.gap, "--gap"):
            raise InputError("--gap must be above 0")
        if self.level and not self.catalog:
            raise InputError("--level names a column of the catalog: give --catalog too")
        if self.utility and (self.profits or self.price):
            other = "--profits" if self.profits else "--price"
            raise InputError(f"--utility already says what a line is worth: leave out {other}")
        if self.delimiter not in (None, "tab", "\\t") and len(str(self.delimiter).encode()) != 1:
            raise InputError("--delimiter must be one ASCII character, or 'tab'")
        time_zone(self.timezone)
        self._check_default_profit()
        try:
            b"0000".decode(self.encoding, "replace")
        except (LookupError, ValueError):
            raise InputError(f"--encoding {self.encoding!r} is not a text encoding") from None

    @classmethod
    def of(cls, **options: Any) -> Self:
        for name in _REPEATABLE:
            given = options.get(name)
            if given is not None:
                options[name] = tuple(map(str, [given] if isinstance(given, str | int) else given))
        options |= {name: str(options[name]) for name in _TEXTS if type(options.get(name)) is int}
        return build_options(cls, options)

    def _check_default_profit(self) -> None:
        if self.default_profit is None:
            return
        if not self.profits:
            raise InputError("--default-profit fills gaps in --profits: give that too")
        try:
            if Decimal(str(self.default_profit)).is_finite():
                return
        except InvalidOperation:
            pass
        raise InputError(f"--default-profit must be a number: {self.default_profit!r}")
