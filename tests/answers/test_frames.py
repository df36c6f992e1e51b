from dataclasses import replace

import numpy as np
import pytest

from streamminer.mining.changes import compare
from streamminer.mining.snapshot import Measures
from tests.answers.samples import exact, paper_snapshot, random_rows, snapshot_of


@pytest.mark.parametrize("decimals", [0, 6, 18])
@pytest.mark.parametrize("count", [0, 1, 30])
def test_frames_hold_the_itemsets(decimals, count):
    rows = random_rows(decimals, count)
    snapshot, expected = snapshot_of(rows, decimals), exact(rows, decimals)
    assert snapshot.to_polars().rows() == expected
    frame = snapshot.to_pandas()
    assert list(frame) == ["items", "utility", "support", "item_utilities"]
    for row, (items, utility, support, units) in zip(frame.values, expected, strict=True):
        assert (row[0], row[2]) == (tuple(items), support)
        assert [row[1], *row[3]] == pytest.approx(list(map(float, [utility, *units])), 1e-15, 0)


def test_frames_have_labels_measures_and_changes():
    measures = Measures(np.array([0.5, 0.75]), np.array([2.0, 1.5]))
    snapshot = paper_snapshot(measures=measures, labels={"A": "Apple"})
    earlier = snapshot_of([({"D": 34}, 1), ({"A": 1, "C": 1, "E": 38}, 1)])
    snapshot = replace(snapshot, changes=compare(earlier, snapshot))
    frame = snapshot.to_polars()
    assert frame["labels"][1].to_list() == ["Apple", "C", "E"]
    assert frame["shares"][1].to_list() == pytest.approx(snapshot[1].shares)
    assert frame.select("bond", "lift", "change", "previous_utility").rows() == [
        (0.5, 2, "entered", None),
        (0.75, 1.5, "rose", 40),
        (None, None, "same", 34),
    ]
    other = snapshot.to_pandas()
    assert list(other) == frame.columns
    assert other["change"].tolist() == ["entered", "rose", "same"]
    assert other["previous_utility"].isna().tolist() == [True, False, False]
    assert other["shares"][1] == pytest.approx((24 / 43, 13 / 43, 6 / 43))
