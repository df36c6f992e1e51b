"""Bond and lift, which tell a real bundle from a best-seller's padding."""

import numpy as np

from streamminer.index.index import Index
from streamminer.index.primitives import Ids
from streamminer.model.arrays import Floats
from streamminer.model.execution import Execution
from streamminer.model.itemsets import Itemsets
from streamminer.search.bond import bonds_of

_ROWS_PER_STEP = 20_000_000


def bonds(index: Index, found: Itemsets, execution: Execution) -> Floats:
    """The transactions that hold all of an itemset's items, over those that hold any."""
    items, result = _ids(index, found), np.empty(len(found))
    work = np.cumsum(index.figures["list_size"][items], dtype=np.int64)[found.offsets[1:] - 1]
    first = 0
    while first < len(found):
        execution.check_in("measuring", first / len(found))
        stop = int(np.searchsorted(work, work[first] + _ROWS_PER_STEP))
        offsets, supports = found.offsets[first : stop + 1], found.supports[first:stop]
        result[first:stop] = bonds_of(index.table, index.figures, offsets, items, supports)
        first = stop
    return result


def lifts(index: Index, found: Itemsets, transactions: int) -> Floats:
    """How many times as often an itemset sells as it would if its items were independent."""
    if not len(found):
        return np.zeros(0)
    rarities = transactions / index.figures["support"][_ids(index, found)]
    with np.errstate(over="ignore"):
        chance = np.multiply.reduceat(rarities, found.offsets[:-1])
        result: Floats = np.minimum(chance * found.supports / transactions, np.finfo(float).max)
    result[np.diff(found.offsets) == 1] = 1
    return result


def _ids(index: Index, found: Itemsets) -> Ids:
    ids = np.array([index.id_of(name) or 0 for name in found.names], np.uint32)
    return ids[found.items]
