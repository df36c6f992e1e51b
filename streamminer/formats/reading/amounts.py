"""Exact products of quantities and prices, at the speed of floating point."""

import functools
from collections.abc import Callable
from decimal import MAX_EMAX, MIN_EMIN, Context
from typing import NamedTuple

import numpy as np

from streamminer.formats.reading.faults import Faults
from streamminer.model.arrays import Flags, Floats, Int64s
from streamminer.model.errors import MoneyRangeError
from streamminer.model.money import to_units

# Two conversions and two products each err by at most 2^-53 of the result; this is twice that.
_RELATIVE_ERROR = 2.0**-50
_WIDE = Context(prec=100, Emax=MAX_EMAX, Emin=MIN_EMIN, traps=[])


class Amounts(NamedTuple):
    nearest: Floats
    """For each line, the float nearest to its number, or NaN if it has none."""
    exact: Callable[[Int64s], list[str]]
    """The numbers of these lines as decimal text. Asked for only where floats leave doubt."""

    @classmethod
    def ones(cls, count: int) -> "Amounts":
        return cls(np.ones(count), lambda lines: ["1"] * len(lines))

    def where(self, chosen: Flags, other: "Amounts") -> "Amounts":
        """These numbers on the chosen lines, and the other's on the rest."""

        def exact(lines: Int64s) -> list[str]:
            texts = np.empty(len(lines), object)
            for amounts, own in ((self, chosen[lines]), (other, ~chosen[lines])):
                texts[own] = amounts.exact(lines[own])
            return list(texts)

        return Amounts(np.where(chosen, self.nearest, other.nearest), exact)


def multiply(quantity: Amounts | None, price: Amounts, decimals: int, faults: Faults) -> Int64s:
    """Each product in money units, rounded once, half to even.

    A float product that is further from a half than its error can be rounds as the true one
    does. The few others are worked out in decimal.
    """
    with np.errstate(all="ignore"):
        scaled = price.nearest * 10.0**decimals
        if quantity is not None:
            scaled *= quantity.nearest
        rounded = np.rint(scaled)
        units = rounded.astype(np.int64)
        doubtful = _doubtful(scaled, rounded)
    doubtful = doubtful[~faults.dropped[doubtful]]
    if len(doubtful):
        counts = ["1"] * len(doubtful) if quantity is None else quantity.exact(doubtful)
        product = functools.cache(functools.partial(_exact_product, decimals))
        results = dict(
            zip(doubtful.tolist(), map(product, counts, price.exact(doubtful)), strict=True)
        )
        units[doubtful] = [0 if isinstance(result, str) else result for result in results.values()]
        refused = [line for line, result in results.items() if isinstance(result, str)]
        faults.add(np.array(refused, np.int64), lambda line: str(results[line]))
    return units


def _doubtful(scaled: Floats, rounded: Floats) -> Int64s:
    """Lines near a half, too large for a float to tell, or that round to nothing."""
    vanished = (rounded == 0) & (scaled != 0)
    distance = np.abs(np.subtract(scaled, rounded, out=rounded), out=rounded)
    error = np.multiply(np.abs(scaled, out=scaled), _RELATIVE_ERROR, out=scaled)
    return np.flatnonzero(vanished | ~(np.add(distance, error, out=distance) < 0.5))


def _exact_product(decimals: int, quantity: str, price: str) -> int | str:
    """The units, or why there are none."""
    product = _WIDE.multiply(_WIDE.create_decimal(quantity), _WIDE.create_decimal(price))
    if not product.is_finite():
        return "its worth is not a finite number"
    try:
        return to_units(product, decimals)
    except MoneyRangeError as error:
        return str(error)
