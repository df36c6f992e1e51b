"""Exact money: a utility is a 64-bit count of units, each worth 10**-decimals."""

from decimal import Context, Decimal

from streamminer.model.errors import MoneyRangeError

DEFAULT_DECIMALS = 6
MAX_DECIMALS = 18
# Half of the 64-bit range, so that a bound may add two sums without wrapping.
MAX_UNITS = 2**62

_EXACT = Context(prec=100)


def to_units(value: Decimal, decimals: int) -> int:
    """Round a finite value once, half to even; refuse what would overflow or vanish."""
    if value and value.adjusted() + decimals > MAX_DECIMALS:
        raise too_large(str(value), decimals)
    units = round(value.scaleb(decimals, _EXACT))
    if abs(units) >= MAX_UNITS:
        raise too_large(str(value), decimals)
    if value and not units:
        raise MoneyRangeError(f"{value} rounds to 0 at {decimals} decimals; raise --decimals")
    return units


def too_large(what: str, decimals: int) -> MoneyRangeError:
    return MoneyRangeError(
        f"{what} is too large for exact money at {decimals} decimals; lower --decimals"
    )


def format_units(units: int, decimals: int) -> str:
    """A plain decimal: no exponent and no trailing zeros."""
    whole, fraction = divmod(abs(units), 10**decimals)
    text = f"{whole}.{fraction:0{decimals}d}".rstrip("0") if fraction else str(whole)
    return f"-{text}" if units < 0 else text


def to_decimal(units: int, decimals: int) -> Decimal:
    return Decimal(format_units(units, decimals))
