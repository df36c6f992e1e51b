"""The worked examples of the two papers."""

import numpy as np

from streamminer.search import planning
from streamminer.search.rules import ALL, Bar, Rules
from tests.mining.support import mine, plain, window_of


def priced(profits, *transactions):
    return [{item: count * profits[item] for item, count in row.items()} for row in transactions]


UP_GROWTH = priced(
    {"A": 5, "B": 2, "C": 1, "D": 2, "E": 3, "F": 1, "G": 1},
    {"A": 1, "C": 1, "D": 1},
    {"A": 2, "C": 6, "E": 2, "G": 5},
    {"A": 1, "B": 2, "C": 1, "D": 6, "E": 1, "F": 5},
    {"B": 4, "C": 3, "D": 3, "E": 1},
    {"B": 2, "C": 2, "E": 1, "G": 2},
)
CHUI_MINER = priced(
    {"A": 4, "B": 3, "C": 1, "D": 2, "E": 1, "F": 4},
    {"A": 3, "B": 3, "C": 2, "E": 3},
    {"B": 2, "D": 7},
    {"A": 2, "C": 5, "D": 5, "E": 2},
    {"A": 1, "C": 6, "D": 5, "E": 1, "F": 2},
)


def paths_of(names, nodes):
    """Node 0 is the root."""
    paths, tree = [""], {}
    for node in nodes[1:]:
        paths.append(paths[node["parent"]] + names[node["item"]])
        tree[paths[-1]] = (node["count"], node["utility"])
    return tree


def figure(index, name):
    return dict(zip(index.names, index.figures[name].tolist(), strict=True))


def test_twu_and_minimum_item_utilities():
    index = window_of(UP_GROWTH).index
    assert figure(index, "twu") == {"A": 65, "B": 61, "C": 96, "D": 58, "E": 88, "F": 30, "G": 38}
    assert [figure(index, "least_utility")[item] for item in "ABCDE"] == [5, 4, 1, 2, 3]


def test_the_live_tree_cut_at_the_threshold_is_the_papers():
    index = window_of(UP_GROWTH).index
    tree = paths_of(index.names, index.tree())
    assert {path: node for path, node in tree.items() if path[-1] not in "FG"} == {
        "C": (5, 13),
        "CA": (1, 6),
        "CAD": (1, 8),
        "CE": (4, 27),
        "CEA": (2, 31),
        "CEAB": (1, 13),
        "CEABD": (1, 25),
        "CEB": (2, 23),
        "CEBD": (1, 20),
    }


def test_expiry_subtracts_along_the_path():
    window = window_of(UP_GROWTH)
    window.remove(np.array([2]))
    tree = paths_of(window.index.names, window.index.tree())
    assert [tree[path] for path in ("C", "CE", "CEA", "CEABD")] == [
        (4, 12),
        (3, 23),
        (1, 22),
        (0, 0),
    ]
    assert window.index.rankings == 1


def test_the_conditional_tree_of_d_after_dlu_and_dln():
    index = window_of(UP_GROWTH).index
    plan = planning.up_growth_plan(index, planning.scope_of(index, 40, [], []), Rules(ALL))
    stack, d = plan.start(), index.id_of("D")
    assert plan.tree.headers["estimate"][d] == 53
    stack.frames["next"][0] = d
    stack.make_room(100)
    plan.worker().step(stack, Bar(40), work=1)
    nodes = stack.arena[0][: stack.frames["top"][1]]
    assert paths_of(index.names, nodes) == {"C": (3, 29), "CB": (2, 34), "CBE": (2, 40)}


def test_up_growth_finds_the_one_itemset_among_few_candidates():
    snapshot = mine(window_of(UP_GROWTH), min_utility=40, kind="all", algorithm="up-growth")
    assert plain(snapshot) == [(("B", "C", "D", "E"), 40, 2, (12, 4, 18, 6))]
    # Only D, DE, DEB and DEBC have an estimate of 40 or more.
    assert snapshot.effort.candidates == 4


def test_chui_miner_and_dahu():
    closed = mine(window_of(CHUI_MINER), min_utility=30)
    assert plain(closed) == [
        (("A", "C", "D", "E"), 46, 2, (12, 11, 20, 3)),
        (("A", "C", "E"), 43, 3, (24, 13, 6)),
        (("D",), 34, 3, (34,)),
    ]
    assert closed[1:] == [closed[1], closed[-1]]
    every = {"".join(itemset.items): itemset.utility for itemset in closed.expand()}
    assert every == {
        "D": 34,
        "AC": 37,
        "AD": 32,
        "AE": 30,
        "CD": 31,
        "ACD": 43,
        "ACE": 43,
        "ADE": 35,
        "CDE": 34,
        "ACDE": 46,
    }
