"""Between the oracle's plain rows and the product's arrays."""

import random
from unittest import mock

import numpy as np

from streamminer.mining.live import LiveWindow
from streamminer.mining.refresh import standing
from streamminer.model.arrays import offsets_of
from streamminer.model.batch import NO_TIME, Batch
from streamminer.model.execution import Execution
from streamminer.model.query import Query


def batch_of(rows):
    names = list(dict.fromkeys(item for row in rows for item in row))
    place = {name: index for index, name in enumerate(names)}
    return Batch(
        names,
        offsets_of(np.array([len(row) for row in rows], np.int64)),
        np.array([place[item] for row in rows for item in row], np.int32),
        np.array([utility for row in rows for utility in row.values()], np.int64),
        np.full(len(rows), NO_TIME),
    )


def window_of(rows):
    window = LiveWindow(decimals=0)
    window.add(batch_of(rows))
    return window


def mine(window, execution=None, **options):
    return window.mine(Query.of(**options), execution or Execution())


def always_refresh():
    """Tiny windows are not worth refreshing, so lift the budget."""
    plenty = {"STAKE": 1e6, "WAGE": 1e6, "MOST_CREDIT": 1e7, "LEAST_SECONDS": 0, "MOST_CHANGE": 0.9}
    return mock.patch.multiple(standing, **plenty)


def plain(snapshot):
    return [tuple(itemset[:4]) for itemset in snapshot]


def random_rows(rng: random.Random, count=None, alphabet=None):
    """Small windows with ties, zeros and, in some, negative utilities."""
    items = "abcdefghijklm"[: alphabet or rng.randint(2, 13)]
    low, high = rng.choice([(1, 2), (0, 3), (1, 30), (-3, 9), (-9, 9)])
    longest = min(len(items), rng.randint(1, 9))
    return [
        {item: rng.randint(low, high) for item in rng.sample(items, rng.randint(1, longest))}
        for _ in range(count or rng.randint(1, 25))
    ]


def random_query(rng: random.Random, rows):
    gains = sum(max(utility, 0) for row in rows for utility in row.values())
    items = sorted({item for row in rows for item in row} | {"z"})
    query = {"kind": rng.choice(["closed", "all", "maximal"])}
    if query["kind"] == "maximal" or rng.random() < 0.7:
        query["min_utility"] = rng.randint(1, max(1, gains // rng.choice([3, 10, 30])))
    chosen = rng.sample(items, min(4, len(items)))
    for name, value in {
        "top": rng.choice([1, 2, 5, 20]),
        "min_length": rng.randint(1, 3),
        "max_length": rng.randint(3, 5) if rng.random() < 0.7 else query.get("min_length", 3),
        "min_support": rng.randint(1, 4),
        "min_bond": rng.choice([0.1, 0.2, 0.25, 0.5, 1]),
        "with_items": chosen[: rng.randint(1, 2)][: len(chosen) - 1],
        "without_items": chosen[2:] or chosen[-1:],
    }.items():
        if rng.random() < 0.25:
            query[name] = value
    if "min_length" not in query and "max_length" in query:
        query["max_length"] = rng.randint(1, 5)
    return query


def hard_rows(count, seed=0):
    """Long rows that overlap in every way: the closed itemsets double with each row or two."""
    rng = random.Random(seed)
    return [{f"{i}": rng.randint(1, 9) for i in rng.sample(range(120), 90)} for _ in range(count)]
