"""What a line is worth, and which item it counts as: one rule for every source."""

import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from streamminer.formats.reading.amounts import Amounts, multiply
from streamminer.formats.reading.decoded import Notify
from streamminer.formats.reading.faults import Faults, quote
from streamminer.model.arrays import Flags, Int32s, Int64s
from streamminer.model.batch import merge_names
from streamminer.model.errors import InputError
from streamminer.model.input_options import InputOptions

PROFITS_BESIDE_UTILITIES = "it has utilities of its own, so --profits cannot apply"
MONEY_AFTER_COUNTS = (
    "has a price or utility, but this source began without any and counts 1 a unit; "
    "to mine money, start afresh with --price or --utility"
)


class Money(NamedTuple):
    """A source's numbers for each line; None for what no line has."""

    quantity: Amounts | None = None
    price: Amounts | None = None
    utility: Amounts | None = None

    def stated(self, lines: int) -> Flags:
        """Which lines have a price or a utility."""
        found = np.zeros(lines, np.bool_)
        for amounts in filter(None, (self.price, self.utility)):
            found |= ~np.isnan(amounts.nearest)
        return found


class Valuation:
    def __init__(self, options: InputOptions, notify: Notify) -> None:
        self._options, self._notify = options, notify
        self._profits: Mapping[str, str] = {}
        self._profits_version: tuple[int, int, int] | None = None
        self._categories: Mapping[str, str] = {}
        self.labels: dict[str, str] = {}
        self.priced: bool | None = None
        """Whether lines are worth money or 1 a unit. Once that is settled, others are refused."""
        if options.profits:
            self._load_profits(options.profits)
        if options.catalog:
            from streamminer.formats.reading.lookups import read_catalog

            self.labels, self._categories = read_catalog(options.catalog, options, notify)

    def follow_profits(self) -> None:
        """Take up a changed profit table; while it cannot be read, the last one stands."""
        path = self._options.profits
        if path and _version(path) != self._profits_version:
            try:
                self._load_profits(path)
                self._notify(f"{path} changed: its profits apply from now on")
            except InputError as error:
                self._notify(f"keeping the earlier profits: {error}")

    def settle(self, *, has_price: bool) -> None:
        """By a stream's first transaction, unless the options name where its money is."""
        options = self._options
        self.priced = has_price or bool(options.price or options.utility or options.profits)

    def utilities(
        self, names: Sequence[str], items: Int32s, money: Money, faults: Faults
    ) -> Int64s:
        quantity, price, utility = money
        if self.priced is None and (price or utility or self._options.profits):
            self.priced = True
        if self.priced is False:
            faults.add(
                money.stated(len(items)),
                lambda line: f"{quote(names[items[line]])} {MONEY_AFTER_COUNTS}",
            )
            price = None
        elif self._options.profits:
            if utility is not None:
                faults.add(~np.isnan(utility.nearest), PROFITS_BESIDE_UTILITIES)
            price = self._unit_profits(names, items, faults)
        elif utility is not None and price is None:
            quantity, price = None, utility
        elif utility is not None and price is not None:
            stated = ~np.isnan(utility.nearest)
            quantity = quantity and Amounts.ones(len(items)).where(stated, quantity)
            price = utility.where(stated, price)
        elif price is None and self.priced:
            price = Amounts(np.full(len(items), np.nan), lambda _: [])
        price = price or Amounts.ones(len(items))
        faults.add(
            np.isnan(price.nearest),
            lambda line: f"{quote(names[items[line]])} has no price or utility, as others have",
        )
        return multiply(quantity, price, self._options.decimals, faults)

    def items(
        self, names: Sequence[str], items: Int32s, faults: Faults
    ) -> tuple[Sequence[str], Int32s]:
        """The items to mine: with `--level`, their categories."""
        level = self._options.level
        if not level:
            return names, items
        categories = [self._categories.get(name, "") for name in names]
        faults.add(
            np.array([not category for category in categories], np.bool_)[items],
            lambda line: f"{quote(names[items[line]])} has no {quote(level)} in the catalog",
        )
        return merge_names([(categories, items)])

    def _load_profits(self, path: str) -> None:
        from streamminer.formats.reading.lookups import read_profits

        self._profits_version = _version(path)
        self._profits = read_profits(path, self._options, self._notify)

    def _unit_profits(self, names: Sequence[str], items: Int32s, faults: Faults) -> Amounts:
        default = self._options.default_profit
        missing = "nan" if default is None else str(default)
        texts = [self._profits.get(name, missing) for name in names]
        nearest = np.fromiter(map(float, texts), np.float64, len(texts))[items]
        faults.add(
            np.isnan(nearest),
            lambda line: (
                f"{quote(names[items[line]])} is not in {self._options.profits}; "
                "add it, or give --default-profit"
            ),
        )
        return Amounts(nearest, lambda lines: [texts[item] for item in items[lines].tolist()])


def _version(path: str) -> tuple[int, int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino
