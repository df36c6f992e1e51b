"""A table's quantities, prices and line totals."""

import numpy as np

from streamminer.formats.reading.amounts import Amounts
from streamminer.formats.reading.columns import Column, Table, run_starts
from streamminer.formats.reading.faults import Faults
from streamminer.formats.reading.layout import Layout
from streamminer.formats.reading.numbers import read_amounts
from streamminer.formats.reading.valuation import Money
from streamminer.model.errors import InputError
from streamminer.model.input_options import InputOptions


def read_money(table: Table, layout: Layout, options: InputOptions, faults: Faults) -> Money:
    numbers = {role: n for role in Money._fields if (n := layout.one(role)) is not None}
    amounts = read_amounts(table, numbers, options.decimal_mark, faults)
    needs_price = np.isnan(amounts["utility"].nearest) if "utility" in amounts else True
    for role in (
        ("quantity", "price") if "price" in amounts or "utility" not in amounts else ("utility",)
    ):
        if role in amounts:
            blank = np.isnan(amounts[role].nearest) & needs_price
            faults.add(blank, f"the {role} column {table.title(numbers[role])} is blank")
    for number in layout.totals:
        _refuse_rival_total(table, number, numbers, amounts, options, faults)
    return Money(**amounts)


def _refuse_rival_total(
    table: Table,
    number: int,
    numbers: dict[str, int],
    amounts: dict[str, Amounts],
    options: InputOptions,
    faults: Faults,
) -> None:
    """A total that is not quantity times price, to the cent, may be what the user means."""
    unread = Faults(table.height, faults.place)
    both = {"price": numbers["price"], "total": number}
    total = read_amounts(table, both, options.decimal_mark, unread)["total"].nearest
    with np.errstate(all="ignore"):
        worth = amounts["price"].nearest * amounts.get("quantity", Amounts.ones(1)).nearest
        differing = np.flatnonzero((np.abs(total - worth) > 0.00501) & ~faults.dropped)
    if len(differing):
        rival, price = table.title(number), table.title(numbers["price"])
        as_quantity = "" if "quantity" in numbers else f", with --quantity {rival} if it is that"
        raise InputError(
            f"{faults.place(int(differing[0]))}: {rival} is not the quantity times {price}; say "
            f"what a line is worth with --utility {rival} or --price {price}{as_quantity}"
        )


def refuse_receipt_totals(table: Table, number: int, totals: Amounts, ids: list[Column]) -> None:
    """Some exports repeat the whole receipt's total on each of its lines."""
    continues = ~run_starts([part.row_codes() for part in ids])[1:]
    changes = totals.nearest[1:] != totals.nearest[:-1]
    if not (changes & continues).any() and len(np.unique(totals.nearest[1:][continues])) > 1:
        raise InputError(
            f"{table.name}: {table.title(number)} is the same on all lines of a receipt; name what "
            "each line is worth with --utility or --price"
        )
