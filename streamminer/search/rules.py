"""What a search looks for, in the terms that kernels understand."""

from typing import Literal, NamedTuple

import numpy as np

from streamminer.index.primitives import record
from streamminer.jit import inlined

ALL, CLOSED = 0, 1
UNDOMINATED = 2
"""Itemsets that no item joins for free: at no loss of support or utility.

Every maximal itemset is one, at any threshold. Without negative utilities they are the closed ones.
"""

NO_LIMIT = 2**31 - 1

ITEM_RULE = record(letter=np.int32, support=np.int32, banned=np.bool_, required=np.bool_)
"""`letter` is the item's place among the sorted names, and `support` its own in the window."""


class Rules(NamedTuple):
    kind: int = CLOSED
    min_length: int = 1
    max_length: int = NO_LIMIT
    min_support: int = 1
    min_bond: float = 0.0
    with_units: bool = True
    """Whether to work out the utility unit arrays."""
    overlapping: Literal[True] | None = None
    """The rows are closed itemsets: see `dahu`. Not a bool, so that each case is compiled apart."""


class Bar(NamedTuple):
    """What an itemset must reach to be kept. It only rises during a search."""

    utility: int
    tie_length: int = NO_LIMIT
    """An itemset of exactly that utility may have at most this many items."""


@inlined
def clears(bar: Bar, utility: int, length: int) -> bool:
    return utility >= bar.utility + (length > bar.tie_length)


@inlined
def is_reportable(rules: Rules, bar: Bar, utility: int, support: int, length: int) -> bool:
    return (
        clears(bar, utility, length)
        and rules.min_length <= length <= rules.max_length
        and support >= rules.min_support
    )


@inlined
def combine(overlapping: bool | None, total: int, more: int) -> int:
    """Transactions add up. Closed itemsets overlap, and the largest figure is the true one."""
    return total + more if overlapping is None else max(total, more)
