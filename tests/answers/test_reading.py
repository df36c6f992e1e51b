import gzip
import io
import json
from decimal import Decimal

import msgpack
import pytest

from streamminer.formats.writing.decoding import decode_snapshot, read_snapshot
from streamminer.formats.writing.parts import split_message
from streamminer.formats.writing.snapshots import encode_snapshot
from streamminer.model.errors import InputError
from tests.answers.samples import paper_snapshot

TYPED = """{"schema": 1, "id": "…", "sequence": 1, "revision": 0, "key": null,
 "window": {"transactions": 4, "start": null, "end": null, "total_utility": 100},
 "query": {"kind": "closed", "algorithm": "chui-miner", "min_utility": 30},
 "min_utility": 30, "complete": true, "expandable": true,
 "itemsets": [
  {"items": ["A", "C", "D", "E"], "utility": 46, "support": 2, "item_utilities": [12, 11, 20, 3]},
  {"items": ["A", "C", "E"], "utility": 43, "support": 3, "item_utilities": [24, 13, 6]},
  {"items": ["D"], "utility": 34, "support": 3, "item_utilities": [34]}]}
"""
LINE = json.dumps(json.loads(TYPED)).encode()
OLDER = encode_snapshot(paper_snapshot().head(1))


def typed(*edits):
    text = TYPED
    for old, new in edits:
        assert old in text
        text = text.replace(old, new)
    return decode_snapshot(text.encode())


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("typed.json", TYPED.encode()),
        ("windows.json", TYPED.replace("\n", "\r\n").encode("utf-8-sig")),
        ("pretty.json", b"\n" + json.dumps(json.loads(TYPED), indent=2).encode()),
        ("floats.json", json.dumps(json.loads(TYPED, parse_int=float)).encode()),
        ("strings.json", json.dumps(json.loads(TYPED, parse_int=str)).encode()),
        ("later.json", TYPED.replace('"kind"', '"new": 1, "kind"').encode()),
        ("one.jsonl", LINE + b"\n"),
        ("many.jsonl", b"\xef\xbb\xbf" + OLDER + b"\r\n" + LINE + b"\r\n \r\n"),
        ("unended.jsonl", OLDER + b"\n" + LINE),
        ("many.jsonl.gz", gzip.compress(OLDER + b"\n" + LINE + b"\n", mtime=0)),
        ("packed", msgpack.packb(json.loads(TYPED) | {"key": "a\nb"})),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_every_way_to_save_a_snapshot_reads_the_same(name, data, tmp_path):
    (tmp_path / name).write_bytes(data)
    snapshot = read_snapshot(tmp_path / name)
    assert list(snapshot) == list(paper_snapshot())
    assert (snapshot.min_utility, snapshot.total_utility, snapshot.expandable) == (30, 100, True)


@pytest.mark.parametrize("encoding", ["json", "msgpack"])
def test_a_snapshot_that_is_read_expands(encoding):
    snapshot = decode_snapshot(encode_snapshot(typed(), encoding))
    for source in (typed(), snapshot):
        assert {"".join(found.items): found.utility for found in source.expand()} == {
            "ACDE": 46,
            "ACD": 43,
            "ACE": 43,
            "AC": 37,
            "ADE": 35,
            "CDE": 34,
            "D": 34,
            "AD": 32,
            "CD": 31,
            "AE": 30,
        }


def test_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(OLDER + b"\n" + LINE + b"\n")))
    assert len(read_snapshot("-")) == 3


def test_unsorted_items_keep_their_utilities():
    snapshot = typed(('["A", "C", "E"]', '["E", "A", "C"]'), ("[24, 13, 6]", "[6, 24, 13]"))
    assert list(snapshot) == list(paper_snapshot())


@pytest.mark.parametrize(
    "amount", ["34.000000001", "9000000000000000.5", "1234567890.1234567", "3.4e1", '"34.5"']
)
def test_decimals_are_chosen_to_keep_typed_amounts_exact(amount):
    assert typed(("34", amount))[2].item_utilities == (Decimal(amount.strip('"')),)


def test_a_threshold_finer_than_the_decimals_rounds_up():
    assert typed(('30, "complete"', '30.2, "decimals": 0, "complete"')).min_utility == 31


def test_a_huge_threshold_costs_the_amounts_no_decimals():
    snapshot = typed(('30, "complete"', '1e30, "complete"'), ("34", "34.25"))
    assert (snapshot.min_utility, snapshot[2].utility) == (10**30, Decimal("34.25"))


def test_why_it_cannot_be_expanded():
    assert "does not say" in typed(('"expandable": true', '"expandable": false')).not_expandable
    assert "no item_utilities" in typed(("item_utilities", "other")).not_expandable


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"schema": 1', '"schema": 2', "schema 2, which needs a newer"),
        ('"window"', '"windows"', "missing required field `window`"),
        ('"support": 2', '"support": "two"', r"itemsets\[0\]: Expected `int`"),
        ('"support": 2', '"support": 0', r"itemsets\[0\] has a support of 0"),
        ('["D"]', "[]", r"itemsets\[2\]: Expected `array` of length >= 1"),
        ('"C", "E"]', '"C", "A"]', r"itemsets\[1\] has an item twice"),
        ("[24, 13, 6]", "[24, 19]", r"itemsets\[1\] needs one of item_utilities for each"),
        ("[24, 13, 6]", "[24, 13, 7]", r"itemsets\[1\] has item_utilities that do not add up"),
        ("34", "-34", r"itemsets\[2\] has a utility that is not positive"),
        ("34", "1e30", "too large"),
        ("34", '"NaN"', "NaN is not an amount"),
        ('30, "complete"', '1e-999999999, "complete"', "not an amount"),
        ('30, "complete"', '-1, "complete"', "min_utility must be above 0"),
        ('"closed"', '"open"', "query cannot be read: kind"),
        ('"start": null', '"start": "soon"', "not an ISO 8601 time"),
        ('"complete"', '"changes": {"entered": [{"index": 3}]}, "complete"', "index 3"),
        ("]}]}", "]}", "cut short"),
    ],
)
def test_a_faulty_snapshot_is_refused_with_its_cause(old, new, cause):
    with pytest.raises(InputError, match=cause):
        typed((old, new))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (None, "No such file"),
        (b"", "it is empty"),
        (b"1 3 5 #SUP: 3 #UTIL: 43\n", "write one with --format json"),
        (TYPED.encode("utf-16"), "not UTF-8"),
        (TYPED.replace('"D"', '"é"').encode("cp1252"), "Invalid UTF-8"),
        (OLDER + b"\n" + LINE[:-9], "cut short"),
        (split_message(LINE, 400)[0], "parts of a snapshot"),
        (b'{"a":' * 100_000, "not a snapshot"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_another_kind_of_file_is_refused_by_name(data, cause, tmp_path):
    if data is not None:
        (tmp_path / "file").write_bytes(data)
    with pytest.raises(InputError, match=f"file: .*{cause}"):
        read_snapshot(tmp_path / "file")
