"""Snapshots made from plain rows, and seeded random ones."""

import random
from decimal import Decimal

import numpy as np

from streamminer.mining.snapshot import Snapshot, WindowSummary
from streamminer.model.arrays import offsets_of
from streamminer.model.batch import NO_TIME, Batch
from streamminer.model.itemsets import Itemsets
from streamminer.model.query import Query

AWKWARD_NAMES = [
    *["a", "007", "7", "green tea", "Crème brûlée", "寿司", "🍕", 'say "hi"', "back\\slash", "a,b"],
    *["=1+1", "-2", "@x", "x;=1+1", "#SUP:", "<b>x</b>", "[red]y", ":smile:", "", "n" * 300],
    *["two\nlines", "tab\t", "\x1b[31mred", "\x9b2J", "\u202eevil", "nul\0", "\x7f"],
]


def snapshot_of(rows, decimals=0, **fields):
    """Rows are ({item: units}, support)."""
    names = sorted({name for units, _ in rows for name in units} | {"never used"})
    place = {name: index for index, name in enumerate(names)}
    entries = [entry for units, _ in rows for entry in sorted(units.items())]
    found = Itemsets(
        names,
        offsets_of(np.array([len(units) for units, _ in rows], np.int64)),
        np.array([place[name] for name, _ in entries], np.int32),
        np.array([sum(units.values()) for units, _ in rows], np.int64),
        np.array([support for _, support in rows], np.int64),
        np.array([units for _, units in entries], np.int64),
    )
    defaults = {"window": WindowSummary(4, 100), "query": Query(), "min_units": 1}
    return Snapshot(itemsets=found, decimals=decimals, **defaults | fields)


def paper_snapshot(**fields):
    rows = [
        ({"A": 12, "C": 11, "D": 20, "E": 3}, 2),
        ({"A": 24, "C": 13, "E": 6}, 3),
        ({"D": 34}, 3),
    ]
    return snapshot_of(rows, **{"query": Query(min_utility=30), "min_units": 30} | fields)


def random_rows(seed, count=30, names=AWKWARD_NAMES, digits=17):
    rng = random.Random(seed)
    rows = {}
    for _ in range(count):
        items = rng.sample(names, min(len(names), rng.choice([1, 1, 2, 3, 15, 16, 17])))
        size = 10 ** rng.randint(0, digits)
        round_to = 10 ** rng.randint(0, 8)
        units = {item: rng.randint(-size // 3, size) // round_to * round_to for item in items}
        units[items[0]] += max(0, 1 - sum(units.values()))
        rows[frozenset(items)] = (units, rng.choice([1, 9, 10, 15, 16, 100, 255, 2**32 - 1]))
    return list(rows.values())


def exact(rows, decimals):
    """What readers should see, as (items, utility, support, item utilities)."""
    return [
        (
            sorted(units),
            Decimal(sum(units.values())).scaleb(-decimals),
            support,
            [Decimal(units[name]).scaleb(-decimals) for name in sorted(units)],
        )
        for units, support in rows
    ]


def batch_of(baskets, times=None, ids=None):
    """Baskets are lists of (item, units), in which an item may repeat."""
    names = list(dict.fromkeys(name for basket in baskets for name, _ in basket))
    lines = [line for basket in baskets for line in basket]
    return Batch(
        names,
        offsets_of(np.array([len(basket) for basket in baskets], np.int64)),
        np.array([names.index(name) for name, _ in lines], np.int32),
        np.array([units for _, units in lines], np.int64),
        np.array([NO_TIME] * len(baskets) if times is None else times, np.int64),
        None if ids is None else np.array(ids, object),
    )


def random_baskets(rng, count, names="abcdefghijkl"):
    return [
        [(rng.choice(names), rng.randint(-3, 9)) for _ in range(rng.randint(1, 5))]
        for _ in range(count)
    ]


def summed(basket):
    return {name: sum(units for item, units in basket if item == name) for name, _ in basket}
