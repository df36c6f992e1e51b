"""Which column of a table plays which part."""

from dataclasses import dataclass, field

from streamminer.formats.reading import roles
from streamminer.formats.reading.columns import Table
from streamminer.formats.reading.timestamps import holds_only_clocks
from streamminer.formats.reading.valuation import PROFITS_BESIDE_UTILITIES
from streamminer.model.errors import InputError
from streamminer.model.input_options import InputOptions

_LISTED_COLUMNS = 30


@dataclass(slots=True)
class Layout:
    columns: dict[str, list[int]] = field(default_factory=dict)
    """By role: transaction, item, quantity, price, utility, time, key and label."""
    totals: list[int] = field(default_factory=list)
    """Columns that look like line totals beside a price, which they must then agree with."""
    places: list[int] = field(default_factory=list)
    """Columns, such as the store, that should not vary within a receipt."""
    utility_is_a_guess: bool = False
    """Its name, such as "total", might also mean the whole receipt's."""

    def one(self, role: str) -> int | None:
        return self.columns[role][0] if self.columns.get(role) else None

    def describe(self, table: Table, options: InputOptions) -> str:
        chosen = {role: found for role, found in self.columns.items() if found}
        parts = [f"{role} {' + '.join(map(table.title, found))}" for role, found in chosen.items()]
        notes = [] if table.header else ["no header row"]
        if not options.profits and chosen.keys().isdisjoint(("price", "utility")):
            notes.append("no price column, so each unit is worth 1")
        elif chosen.keys().isdisjoint(("quantity", "utility")):
            notes.append("no quantity column, so each row is one unit")
        return f"{table.name}: " + "; ".join([", ".join(parts), *notes])


def find_column(table: Table, wanted: str, option: str) -> int:
    """By name, or by number from 1."""
    found = roles.named(wanted, table.header or ())
    if not found and wanted.isdecimal() and len(wanted) < 9 and 1 <= int(wanted) <= table.width:
        return int(wanted) - 1
    if len(found) > 1:
        numbers = " or ".join(str(number + 1) for number in found)
        raise InputError(f"{table.name}: several columns are {wanted!r}; give {option} {numbers}")
    if not found:
        raise InputError(f"{table.name}: {option} {wanted!r} is not a column; {listing(table)}")
    return found[0]


def listing(table: Table) -> str:
    if table.header is None:
        return f"it has no header row, so its columns are numbered 1 to {table.width}"
    titles = [table.title(number)[:60] for number in range(min(table.width, _LISTED_COLUMNS))]
    return f"its columns are {', '.join(titles)}{', ...' * (table.width > _LISTED_COLUMNS)}"


class _Chooser:
    """Collects every doubt, so that one message can name all the options needed."""

    def __init__(self, table: Table, options: InputOptions) -> None:
        self.table, self.options = table, options
        self.header = table.header or ()
        self.layout = Layout()
        self.doubts: list[str] = []
        for role in ("transaction", "item", "quantity", "price", "utility", "time", "key", "label"):
            option = "key_by" if role == "key" else role
            given = getattr(options, option) or ()
            self.layout.columns[role] = [
                find_column(table, name, f"--{option.replace('_', '-')}")
                for name in ([given] if isinstance(given, str) else given)
                if role != "label" or not options.catalog
            ]

    def free(self, role: str) -> list[int]:
        shared = ("transaction", "key") if role in ("time", "date", "clock") else ()
        columns = self.layout.columns.items()
        taken = [number for other, found in columns if other not in shared for number in found]
        return roles.candidates(role, self.header, taken)

    def recognise(self, role: str, found: list[int] | None = None, *, needed: bool = False) -> None:
        if self.layout.columns[role]:
            return
        found = self.free(role) if found is None else found
        if len(found) > 1:
            self.doubt(role, found)
        elif needed and not found:
            self.doubts.append(f"no column is known as the {role}: name it with --{role}")
        self.layout.columns[role] = found

    def doubt(self, role: str, found: list[int]) -> None:
        titles = [self.table.title(number) for number in found]
        if len(set(titles)) < len(titles):
            titles = [f"column {number + 1}" for number in found]
        self.doubts.append(f"the {role} could be {' or '.join(titles)}: choose with --{role}")

    def doubt_lists_of_items(self) -> None:
        number = self.layout.one("item")
        if self.options.item or number is None:
            return
        if roles.simplified(self.header[number]) in ("items", "products"):
            cells = [str(cell) for cell in self.table.column(number).values.head(100)]
            if 2 * sum(not set(cell).isdisjoint(",;|") for cell in cells) >= len(cells):
                self.doubts.append(
                    f"{self.table.title(number)} seems to list several items a row: give each "
                    "its own row or, if a cell is one item, say so with --item"
                )

    def money(self) -> None:
        options, columns = self.options, self.layout.columns
        if options.utility:
            return
        self.recognise("quantity")
        if options.profits:
            if self.free("utility"):
                raise InputError(f"{self.table.name}: {PROFITS_BESIDE_UTILITIES}")
            columns["price"] = []
            amounts = [
                n for n in self.free("total") if roles.simplified(self.header[n]) == "amount"
            ]
            if amounts and not columns["quantity"]:
                self.doubts.append("if 'amount' is the quantity, say so with --quantity")
        elif not options.price:
            self.recognise("price")
            self.recognise("utility")
            if not columns["utility"] and columns["price"]:
                self.layout.totals = self.free("total")
            elif not columns["utility"]:
                self.recognise("utility", self.free("total"))
                self.layout.utility_is_a_guess = bool(columns["utility"])
        if columns["utility"] and not columns["price"]:
            columns["quantity"] = []

    def time(self) -> None:
        if self.layout.columns["time"]:
            return
        whole, dates, clocks = self.free("time"), self.free("date"), self.free("clock")
        if not whole and not dates:
            parts = [roles.named(part, self.header) for part in ("year", "month", "day")]
            dates = [found[0] for found in parts] if all(parts) else []
        elif len(whole or dates) > 1:
            self.doubt("time", whole or dates)
        if len(clocks) > 1 and not whole:
            self.doubt("time", clocks)
        found = whole or dates + clocks
        if len(found) == 1 and holds_only_clocks(self.table.column(found[0])):
            found = [*dates, *found] if whole and dates else []
        self.layout.columns["time"] = found


def choose_layout(table: Table, options: InputOptions) -> Layout:
    chooser = _Chooser(table, options)
    columns = chooser.layout.columns
    chooser.recognise("transaction", needed=True)
    chooser.recognise("item", needed=True)
    chooser.doubt_lists_of_items()
    chooser.money()
    chooser.time()
    chooser.recognise("key", chooser.free("key")[:1])
    if not options.item and not options.catalog:
        chooser.recognise("label", chooser.free("label")[:1])
    if not (options.transaction or options.events or options.id_scope or columns["key"]):
        chooser.layout.places = chooser.free("place")
    if chooser.doubts:
        raise InputError(f"{table.name}: {'; '.join(chooser.doubts)} ({listing(table)})")
    return chooser.layout
