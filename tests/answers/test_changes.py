import json
import random
from dataclasses import replace

import numpy as np
import pytest

from streamminer.formats.writing.snapshots import encode_snapshot
from streamminer.mining import changes
from streamminer.mining.changes import compare
from streamminer.mining.snapshot import Measures
from tests.answers.samples import paper_snapshot, snapshot_of


def random_answer(rng):
    names = rng.sample("abcdefg", 5)
    itemsets = (
        tuple(sorted(rng.sample(names, rng.randint(1, 4)))) for _ in range(rng.randrange(40))
    )
    return {items: rng.randint(1, 3) for items in itemsets}


def as_snapshot(answer):
    rows = [(dict.fromkeys(items, 0) | {items[0]: value}, 1) for items, value in answer.items()]
    return snapshot_of(rows)


@pytest.mark.parametrize("hashes_collide", [False, True])
def test_changes_equal_brute_force(hashes_collide, monkeypatch):
    if hashes_collide:
        monkeypatch.setattr(changes, "_item_codes", lambda n: np.arange(n, dtype=np.uint64) % 2)
    for seed in range(100):
        rng = random.Random(seed)
        before, now = random_answer(rng), random_answer(rng)
        current = as_snapshot(now)
        found = compare(as_snapshot(before), current)
        expected = {"entered": [], "rose": [], "fell": []}
        for index, (items, utility) in enumerate(now.items()):
            record = {"index": index, "items": list(items), "utility": utility}
            if items not in before:
                expected["entered"].append(record)
            elif utility != before[items]:
                move = "rose" if utility > before[items] else "fell"
                expected[move].append(record | {"previous_utility": before[items]})
        expected["left"] = [
            {"items": list(items), "previous_utility": utility, "previous_support": 1}
            for items, utility in before.items()
            if items not in now
        ]
        assert json.loads(encode_snapshot(replace(current, changes=found)))["changes"] == expected
        assert found.any == (before != now)


def test_equal_answers_have_no_change_whatever_their_decimals():
    fine, coarse = snapshot_of([({"a": 1500}, 1)], 3), snapshot_of([({"a": 15}, 2)], 1)
    assert not compare(fine, coarse).any
    assert not compare(coarse, fine).any
    assert compare(coarse, snapshot_of([])).any


def test_a_page_keeps_its_changes_and_measures():
    snapshot = paper_snapshot(measures=Measures(np.array([0.1, 0.2]), np.array([1.0, 2.0])))
    snapshot = replace(snapshot, changes=compare(snapshot_of([({"D": 40}, 1)]), snapshot))
    page = snapshot.take(np.array([1, 2]))
    assert list(page) == list(snapshot)[1:]
    assert page.changes.previous_units.tolist() == [0, 40]
    assert not page.expandable
