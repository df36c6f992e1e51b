"""DAHU: every high-utility itemset, derived from the closed ones and their unit arrays.

A high-utility itemset's closure is among the closed ones, and of all that contain the itemset, it
has the largest support and the largest unit for each item. So the ordinary search finds each
itemset once, given the closed itemsets as rows and told to take the largest where it would add.
"""

import numpy as np

from streamminer.index.rows import ITEM, ROW, Table
from streamminer.model.arrays import Int64s, offsets_of
from streamminer.model.itemsets import Itemsets
from streamminer.search.chui.state import BRANCH
from streamminer.search.chui.walk import ChuiPlan, Root
from streamminer.search.rules import ALL, ITEM_RULE, Rules


def derivation_plan(closed: Itemsets, units: Int64s, with_units: bool) -> ChuiPlan:
    lengths = np.diff(closed.offsets)
    rows = np.zeros(len(closed), ROW)
    rows["start"], rows["count"] = closed.offsets[:-1], closed.supports
    rows["length"] = rows["extensions"] = lengths
    owners = np.repeat(np.arange(len(closed)), lengths)
    lists = np.sort(closed.items.astype(np.int64) << 32 | owners).astype(np.uint32)
    table = Table(rows, closed.items.astype(np.uint32), units.astype(np.int64), lists)

    letters = np.arange(len(closed.names))
    sizes = np.bincount(closed.items, minlength=len(letters))
    branches = np.zeros(len(letters), BRANCH)
    branches["item"], branches["size"], branches["first"] = letters, sizes, offsets_of(sizes)[:-1]
    branches["bound"] = closed.utilities.max(initial=0)
    item_rules = np.zeros(len(letters), ITEM_RULE)
    item_rules["letter"] = letters

    root = Root(table, branches, item_rules, lists[:0], int(lengths.max(initial=0)))
    rules = Rules(kind=ALL, with_units=with_units, overlapping=True)
    return ChuiPlan(root, rules, np.zeros(0, ITEM), len(closed))
