"""Each kind, filter and limit, with both algorithms, against brute force."""

import random

import pytest

from streamminer.model.errors import InputError
from tests import oracle
from tests.mining.support import mine, plain, random_query, random_rows, window_of

ALGORITHMS = ["chui-miner", "up-growth"]


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_any_query(algorithm):
    answered = 0
    for seed in range(700):
        rng = random.Random(seed)
        rows = random_rows(rng)
        query = random_query(rng, rows)
        snapshot = mine(window_of(rows), algorithm=algorithm, **query)
        assert snapshot.complete
        assert plain(snapshot) == oracle.mine(rows, **query), (seed, query)
        answered += len(snapshot) > 0
    assert answered > 350


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_limited_answer_is_exact_for_the_threshold_it_states(algorithm):
    cut = 0
    for seed in range(300):
        rng = random.Random(seed)
        rows = random_rows(rng)
        query, limit = random_query(rng, rows), rng.choice([1, 3, 10, 30])
        snapshot = mine(window_of(rows), algorithm=algorithm, max_results=limit, **query)
        assert len(snapshot) <= limit
        if snapshot.complete:
            assert plain(snapshot) == oracle.mine(rows, **query), (seed, query)
            continue
        if algorithm == "chui-miner":
            assert len(oracle.mine(rows, **query)) > limit
        stated = query | {"min_utility": snapshot.min_utility}
        expected = [] if snapshot.min_utility is None else oracle.mine(rows, **stated)
        assert plain(snapshot) == expected, (seed, query)
        cut += 1
    assert cut > 50


def test_expanding_recovers_every_itemset_or_is_refused():
    expanded = refused = 0
    for seed in range(500):
        rng = random.Random(seed)
        rows = random_rows(rng)
        query = random_query(rng, rows) if seed % 2 else {"min_utility": rng.randint(1, 40)}
        snapshot = mine(window_of(rows), **query | {"kind": "closed"})
        if snapshot.expandable:
            without = query.get("without_items", ())
            every = oracle.mine(rows, snapshot.min_utility, kind="all", without_items=without)
            assert plain(snapshot.expand()) == every, (seed, query)
            assert plain(snapshot.expand().snapshot) == every
            expanded += 1
        else:
            with pytest.raises(InputError, match="cannot be expanded"):
                snapshot.expand()
            refused += 1
    assert expanded > 100
    assert refused > 100


@pytest.mark.parametrize("seed", range(25))
def test_rows_with_more_items_than_a_cube_takes(seed):
    rng = random.Random(seed)
    low, items = rng.choice([0, 1, 1, -4]), "abcdefghijklmnopqrstuv"[: rng.choice([14, 22])]
    rows = [
        {item: rng.randint(low, 12) for item in rng.sample(items, rng.choice([2, 11, 12, 12]))}
        for _ in range(rng.randint(2, 5))
    ]
    window, threshold = window_of(rows), rng.randint(45, 75)
    every = oracle.mine(rows, threshold, kind="all")
    assert plain(mine(window, min_utility=threshold, kind="all")) == every
    closed = mine(window, min_utility=threshold)
    assert plain(closed) == [each for each in every if oracle.is_closed(rows, each[0])]
    if low >= 0:
        assert plain(closed.expand().snapshot) == every


def test_bond_and_lift():
    for seed in range(40):
        rows = random_rows(random.Random(seed))
        window = window_of(rows)
        for itemset in mine(window, top=10, measures=True):
            lift = itemset.support / len(rows)
            for item in itemset.items:
                lift *= len(rows) / sum(item in row for row in rows)
            expected = pytest.approx((oracle.bond(rows, itemset.items), lift))
            assert (itemset.bond, itemset.lift) == expected
            assert window.measure(itemset.items) == expected
