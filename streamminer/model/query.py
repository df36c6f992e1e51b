"""What to mine. The command line, the config file and HTTP derive their options from `Query`."""

import math
from decimal import Decimal, InvalidOperation
from fractions import Fraction
from typing import Annotated, Any, Literal, Self

import msgspec
from msgspec import Meta

from streamminer.model.errors import InputError
from streamminer.model.money import MAX_UNITS, format_units
from streamminer.model.options import about, build_options
from streamminer.model.text import tidy_names

DEFAULT_TOP = 100
DEFAULT_MAX_RESULTS = 10_000_000

Kind = Literal["closed", "all", "maximal"]
Algorithm = Literal["chui-miner", "up-growth"]


class Query(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A question to ask of a window. Make one from users' values with `Query.of`."""

    min_utility: Annotated[
        int | float | str | None,
        about("Least utility: an amount (40) or a share of the window's total (0.5%).", "AMOUNT"),
    ] = None
    top: Annotated[
        int | None,
        about("Only the K best. Without a threshold, 100 by default.", "K"),
    ] = None
    kind: Annotated[Kind, Meta(description="Which itemsets to report.")] = "closed"
    algorithm: Annotated[Algorithm, Meta(description="Both give the same answer.")] = "chui-miner"
    min_length: Annotated[int | None, Meta(description="At least this many items.")] = None
    max_length: Annotated[int | None, Meta(description="At most this many items.")] = None
    min_support: Annotated[
        int | None, Meta(description="Found in at least this many transactions.")
    ] = None
    min_bond: Annotated[
        float | None,
        about("Least share, 0 to 1, of the transactions with any item that have all.", "SHARE"),
    ] = None
    with_items: Annotated[
        tuple[str, ...],
        about("Only itemsets that contain this item. Repeatable.", "ITEM"),
    ] = ()
    without_items: Annotated[
        tuple[str, ...],
        about("Mine as if this item had never been sold. Repeatable.", "ITEM"),
    ] = ()
    measures: Annotated[bool, Meta(description="Add each itemset's bond and lift.")] = False
    max_results: Annotated[
        int | None, Meta(description="Raise the threshold rather than find more than this many.")
    ] = None
    time_limit: Annotated[
        float | None,
        about("Seconds after which to answer at a higher threshold.", "SECONDS"),
    ] = None

    def __post_init__(self) -> None:
        for name in ("top", "min_length", "max_length", "min_support", "max_results"):
            value = getattr(self, name)
            if value is not None and not 1 <= value < MAX_UNITS:
                raise InputError(f"--{name.replace('_', '-')} must be 1 or more, and below 2^62")
        if self.time_limit is not None and not 0 < self.time_limit < math.inf:
            raise InputError("--time-limit must be a number of seconds above 0")
        if self.min_bond is not None and not 0 <= self.min_bond <= 1:
            raise InputError("--min-bond must be between 0 and 1")
        if self.min_length and self.max_length and self.min_length > self.max_length:
            raise InputError("--min-length is above --max-length")
        if both := set(self.with_items) & set(self.without_items):
            raise InputError(f"{min(both)!r} is in both --with and --without")
        if self.min_utility is not None:
            self._amount()
        elif self.kind == "maximal":
            raise InputError("--kind maximal needs a threshold: give --min-utility")

    @classmethod
    def of(cls, **options: Any) -> Self:
        for name in ("with_items", "without_items"):
            items = options.get(name) or ()
            options[name] = tidy_names(items)
        return build_options(cls, options)

    @property
    def count(self) -> int | None:
        """How many of the best to keep, or None for all that reach the threshold."""
        return DEFAULT_TOP if self.top is None and self.min_utility is None else self.top

    def threshold(self, total_units: int, decimals: int) -> int:
        """The least utility, in money units, that passes `min_utility`."""
        if self.min_utility is None:
            return 1
        amount, is_share = self._amount()
        if is_share and total_units <= 0:
            raise InputError(
                f"--min-utility {self.min_utility} is a share of a total that is not positive "
                f"({format_units(total_units, decimals)}); give an amount or use --top"
            )
        scale = Fraction(total_units, 100) if is_share else 10**decimals
        return math.ceil(Fraction(amount) * scale)

    def describe(self) -> dict[str, Any]:
        """The options in force, as a snapshot states them."""
        stated: dict[str, Any] = {"kind": self.kind, "algorithm": self.algorithm}
        stated |= {name: value for name, value in msgspec.structs.asdict(self).items() if value}
        if self.min_utility is not None:
            amount, is_share = self._amount()
            plain = format(amount, "f")
            stated["min_utility"] = f"{plain}%" if is_share else Decimal(plain)
        if self.count:
            stated["top"] = self.count
        return stated

    def _amount(self) -> tuple[Decimal, bool]:
        text = str(self.min_utility).strip()
        try:
            amount = Decimal(text.removesuffix("%"))
        except InvalidOperation:
            amount = Decimal("NaN")
        if not amount.is_finite() or abs(amount.adjusted()) > 40:
            raise InputError(f"--min-utility must be an amount (40) or a share (0.5%): {text!r}")
        if amount <= 0:
            raise InputError("--min-utility must be above 0; for the best itemsets use --top")
        return amount, text.endswith("%")
