import random
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from streamminer.mining.changes import compare
from streamminer.web.pages import FEED_ITEMSETS, page_of, turnover_of
from streamminer.web.shelf import Shelf, weight_of
from tests.answers.samples import snapshot_of

NAMES = ["tea", "Green Tea", "cake", "jam", "007"]
LABELS = {"007": "Teapot"}


def random_series(seed):
    rng = random.Random(seed)
    series = []
    for _ in range(3):
        itemsets = {tuple(sorted(rng.sample(NAMES, rng.randint(1, 3)))) for _ in range(seed * 3)}
        rows = [
            ({item: rng.randint(1, 99) for item in items}, rng.randint(1, 3))
            for items in sorted(itemsets)
        ]
        series.append(snapshot_of(rows, decimals=1, labels=LABELS))
    return *series[:2], replace(series[2], changes=compare(*series[1:]))


def by_share(itemset):
    return sorted(
        itemset.items, key=lambda item: -itemset.item_utilities[itemset.items.index(item)]
    )


def is_bundle(itemset):
    return len(itemset.items) > 1 and itemset.support > 1


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("bundles", [False, True])
def test_a_page_is_a_slice_of_what_passes(seed, bundles):
    *earlier, snapshot = random_series(seed)
    past = [{itemset.items: itemset.utility for itemset in old} for old in earlier]
    passing = [
        itemset
        for itemset in snapshot
        if {"tea", "Green Tea", "007"} & set(itemset.items) and (is_bundle(itemset) or not bundles)
    ]
    page = page_of(snapshot, offset=1, limit=5, bundles=bundles, search="TEA", earlier=earlier)
    assert (page.total, page.matching) == (len(snapshot), len(passing))
    assert page.bundles == sum(map(is_bundle, snapshot))
    assert [
        (row.items, row.item_utilities, row.previous_utility, row.recent) for row in page.itemsets
    ] == [
        (items, parts, past[-1].get(items, 0), [*(old.get(items) for old in past), utility])
        for items, utility, _, parts, *_ in passing[1:6]
    ]


@pytest.mark.parametrize("seed", range(1, 12))
@pytest.mark.parametrize("bundles", [False, True])
def test_the_feed_has_what_entered_and_left(seed, bundles):
    _, before, after = random_series(seed)

    def only_in(one, other):
        known = {itemset.items for itemset in other}
        chosen = [itemset for itemset in one if is_bundle(itemset) or not bundles]
        return [(by_share(one), one.utility) for one in chosen if one.items not in known]

    entered, left = only_in(after, before), only_in(before, after)
    turnover = turnover_of(after, before, datetime.now(UTC), bundles)
    if turnover is None:
        assert entered == left == []
        return
    assert (turnover.entered_count, turnover.left_count) == (len(entered), len(left))
    assert [(one.items, one.utility) for one in turnover.entered] == entered[:FEED_ITEMSETS]
    assert [(one.items, one.utility) for one in turnover.left] == left[:FEED_ITEMSETS]


def test_the_shelf_drops_what_was_used_longest_ago():
    snapshot = random_series(3)[0]
    shelf = Shelf(2 * weight_of(snapshot))
    for label in "aab":
        shelf.put(label, snapshot)
    shelf.get("a")
    shelf.put("c", snapshot)
    assert [label for label in "abc" if shelf.get(label)] == ["a", "c"]
