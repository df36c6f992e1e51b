"""Sets a search up on the live index, without copying it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from streamminer.index.index import Index
from streamminer.index.primitives import Records
from streamminer.model.arrays import Int64s
from streamminer.search.chui.state import BRANCH, NO_PIVOT
from streamminer.search.chui.walk import ChuiPlan, Root
from streamminer.search.rules import ITEM_RULE, Rules
from streamminer.search.stack import Plan

# Rows that hold many of few items repeat, so it pays to merge them once before branching.
_DENSE_ITEMS, _DENSE_ROW = 150, 8


class Scope(NamedTuple):
    """The items that a search may use."""

    promising: Int64s
    item_rules: Records
    names: list[str]
    """By letter."""


def scope_of(index: Index, floor: int, required: Sequence[int], banned: Sequence[int]) -> Scope:
    figures = index.figures
    usable = figures["twu"] >= floor
    usable[list(banned)] = False
    promising = np.flatnonzero(usable)
    names, places = index.alphabet()
    item_rules = np.zeros(len(figures), ITEM_RULE)
    item_rules["support"], item_rules["banned"] = figures["support"], ~usable
    item_rules["required"][list(required)] = True
    item_rules["letter"] = places
    if len(promising) <= _DENSE_ITEMS:
        # A short alphabet lets more of a tie be settled in one word.
        used = np.sort(places[promising])
        item_rules["letter"][promising] = np.searchsorted(used, places[promising])
        names = [names[place] for place in used.tolist()]
    return Scope(promising, item_rules, names)


def chui_plan(index: Index, scope: Scope, rules: Rules, floor: int) -> ChuiPlan:
    figures, required = index.figures, np.flatnonzero(scope.item_rules["required"])
    firsts = scope.promising[figures["path_utility"][scope.promising] >= floor]
    lines = int(figures["support"][firsts].sum())
    dense = len(scope.promising) <= _DENSE_ITEMS and lines >= _DENSE_ROW * index.rows
    if len(required) or dense:
        seed_rows = index.places_holding(required.tolist())
        possible = len(firsts) and not scope.item_rules["banned"][required].any()
        bound = figures["path_utility"][firsts].max() if possible else 0
        branches = np.array([(bound, 0, len(seed_rows), NO_PIVOT)], BRANCH)
    else:
        seed_rows, branches = np.zeros(0, np.uint32), first_branches(figures, firsts)
    root = Root(index.stored, branches, scope.item_rules, seed_rows, index.longest_row)
    return ChuiPlan(root, rules, figures, index.rows)


def first_branches(figures: Records, items: Int64s) -> Records:
    """A branch for each of these items, over its live EU-List."""
    branches = np.empty(len(items), BRANCH)
    branches["item"], branches["bound"] = items, figures["path_utility"][items]
    branches["first"], branches["size"] = figures["list_start"][items], figures["list_size"][items]
    return branches


def up_growth_plan(index: Index, scope: Scope, rules: Rules) -> Plan:
    from streamminer.search.up_growth import Tree, UpGrowthPlan, header_table

    nodes = index.tree()
    tree = Tree(nodes, header_table(index.figures, scope.promising))
    return UpGrowthPlan(
        tree, index.stored, index.figures, scope.item_rules, rules, index.longest_row
    )
