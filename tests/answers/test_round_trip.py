import json
from dataclasses import replace
from decimal import Decimal

import msgpack
import numpy as np
import pytest

from streamminer.formats.writing import records, rendering, sections
from streamminer.formats.writing.decoding import decode_snapshot
from streamminer.formats.writing.snapshots import encode_snapshot
from streamminer.mining.changes import compare
from streamminer.mining.snapshot import Effort, Measures, WindowSummary
from streamminer.model.query import Query
from tests.answers.samples import exact, paper_snapshot, random_rows, snapshot_of

ENCODINGS = ["json", "msgpack"]


def load(data, encoding):
    return json.loads(data, parse_float=Decimal) if encoding == "json" else msgpack.unpackb(data)


@pytest.fixture
def small_pieces(monkeypatch):
    monkeypatch.setattr(rendering, "CHUNK_ENTRIES", 7)
    monkeypatch.setattr(sections, "MEASURED_ROWS", 4)
    monkeypatch.setattr(records, "BLOCK_ROWS", 3)


def test_json_has_the_documented_fields():
    snapshot = paper_snapshot(sequence=1)
    assert json.loads(encode_snapshot(snapshot)) == {
        "schema": 1,
        "id": snapshot.id,
        "sequence": 1,
        "revision": 0,
        "key": None,
        "window": {"transactions": 4, "start": None, "end": None, "total_utility": 100},
        "query": {"kind": "closed", "algorithm": "chui-miner", "min_utility": 30},
        "min_utility": 30,
        "complete": True,
        "expandable": True,
        "decimals": 0,
        "itemsets": [
            {"items": list("ACDE"), "utility": 46, "support": 2, "item_utilities": [12, 11, 20, 3]},
            {"items": list("ACE"), "utility": 43, "support": 3, "item_utilities": [24, 13, 6]},
            {"items": ["D"], "utility": 34, "support": 3, "item_utilities": [34]},
        ],
    }


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("decimals", [0, 1, 2, 6, 7, 18])
def test_other_readers_see_exact_values(encoding, decimals, small_pieces):
    rows = random_rows(decimals, 100)
    data = encode_snapshot(snapshot_of(rows, decimals), encoding)
    seen = [
        (r["items"], Decimal(r["utility"]), r["support"], list(map(Decimal, r["item_utilities"])))
        for r in load(data, encoding)["itemsets"]
    ]
    assert seen == exact(rows, decimals)
    assert encoding == "msgpack" or data.decode().isprintable()


def test_amounts_have_no_exponent_and_no_trailing_zeros():
    snapshot = snapshot_of([({"a": 1, "b": -5 * 10**8, "c": 0, "d": 10**12}, 1)], 9)
    data = encode_snapshot(snapshot)
    assert b'"utility":999.500000001,' in data
    assert b'"item_utilities":[0.000000001,-0.5,0,1000]' in data
    assert b'"min_utility":0.000000001,' in data
    assert msgpack.unpackb(encode_snapshot(snapshot, "msgpack"))["min_utility"] == "0.000000001"


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("seed", range(12))
def test_a_snapshot_read_back_is_written_the_same(encoding, seed, small_pieces):
    decimals, digits = [0, 2, 6, 18][seed % 4], [4, 15, 17][seed % 3]
    rows = random_rows(seed, digits=digits)
    queries = [
        Query(min_length=2, time_limit=60),
        Query(min_utility="0.50%", kind="all", with_items=("a",), min_bond=1, measures=True),
        Query(min_utility="2.50", top=7, algorithm="up-growth"),
    ]
    snapshot = snapshot_of(
        rows,
        decimals,
        window=WindowSummary(9, -12345, -1_500_000, 1_798_880_000_000_001),
        query=queries[seed % 3],
        complete=False,
        not_expandable="a reason",
        hides_subsets=True,
        measures=Measures(
            np.linspace(0, 1, 9), np.array([np.finfo(float).max, *np.geomspace(1e-9, 1e99, 8)])
        ),
        labels={"a": "Apple\x1b", "007": "Bond", "never used": "x"},
        name="bundles",
        key="store\n1",
        sequence=3,
        revision=2,
        request_id="r",
    )
    earlier = snapshot_of(random_rows(seed + 1, digits=digits) + rows[-1:], decimals)
    snapshot = replace(snapshot, changes=compare(earlier, snapshot))
    data = encode_snapshot(snapshot, encoding)
    back = decode_snapshot(data)
    assert list(back) == list(snapshot)
    assert (back.id, back.window, back.min_units) == (snapshot.id, snapshot.window, 1)
    assert back.changes.previous_units.tolist() == snapshot.changes.previous_units.tolist()
    assert load(encode_snapshot(back, encoding), encoding) == load(data, encoding)
    assert "never used" not in back.labels


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_empty_and_unfinished_answers(encoding):
    snapshot = snapshot_of([], 2, min_units=None, complete=False, best_units=1250)
    back = decode_snapshot(encode_snapshot(snapshot, encoding))
    assert (len(back), back.min_utility, back.complete, back.best_units) == (0, None, False, 1250)
    assert not back.expandable


def test_candidates_are_in_answers_on_demand_only():
    snapshot = paper_snapshot(effort=Effort(seconds=1.5, candidates=7))
    assert decode_snapshot(encode_snapshot(snapshot)).effort == Effort(candidates=7)
    assert b"candidates" not in encode_snapshot(replace(snapshot, sequence=1))
