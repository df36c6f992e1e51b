import csv
import io
import json
import re
from dataclasses import replace
from decimal import Decimal

import numpy as np
import pytest

from streamminer.formats.writing import rendering
from streamminer.formats.writing.snapshots import write_snapshot, write_snapshots
from streamminer.mining.snapshot import Measures
from streamminer.model.errors import InputError
from streamminer.model.money import format_units
from tests.answers.samples import AWKWARD_NAMES, exact, paper_snapshot, random_rows, snapshot_of


class Pipe(io.BytesIO):
    def seekable(self):
        return False


def written(snapshot, format, file=None, threads=None):
    file = file or Pipe()
    write_snapshot(snapshot, format, file, threads)
    return file.getvalue().decode()


def test_spmf_needs_no_unit_arrays():
    snapshot = snapshot_of([({"1": 24, "3": 13, "5": 6}, 3), ({"4": 34}, 12)])
    bare = replace(snapshot, itemsets=replace(snapshot.itemsets, item_utilities=None))
    assert written(bare, "spmf") == "1 3 5 #SUP: 3 #UTIL: 43\n4 #SUP: 12 #UTIL: 34\n"
    assert written(bare, "csv").splitlines()[0] == "items,utility,support"
    assert "item_utilities" not in written(bare, "json")


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_chunks_arrive_in_order_for_names_of_every_size(threads, monkeypatch):
    monkeypatch.setattr(rendering, "CHUNK_ENTRIES", 11)
    names = [letter * size for size in [*range(1, 26), 5000] for letter in "ab"]
    rows = random_rows(1, 200, names) + random_rows(2, 200, names[:12])
    assert written(snapshot_of(rows, 3), "spmf", threads=threads).splitlines() == [
        f"{' '.join(sorted(units))} #SUP: {support} #UTIL: {format_units(sum(units.values()), 3)}"
        for units, support in rows
    ]


@pytest.mark.parametrize("decimals", range(19))
def test_numbers_around_every_power_of_ten(decimals):
    values = [10**power + step for power in range(19) for step in (-1, 0, 1)][1:]
    values.append(2**62 - 1)
    text = written(snapshot_of([({"a": value}, value) for value in values], decimals), "spmf")
    assert text.splitlines() == [f"a #SUP: {v} #UTIL: {format_units(v, decimals)}" for v in values]


def test_spmf_quotes_names_that_would_be_misread():
    text = written(snapshot_of([(dict.fromkeys(AWKWARD_NAMES, 1), 1)]), "spmf")
    assert text[:-1].isprintable()
    words = re.findall(r'"(?:[^"\\]|\\.)*"|\S+', text)
    names = [json.loads(word) if word[0] == '"' else word for word in words[:-4]]
    assert names == sorted(AWKWARD_NAMES)
    assert words.count("#SUP:") == 1


@pytest.mark.parametrize("seed", range(3))
def test_csv_loses_nothing_and_has_no_formula(seed):
    rows = random_rows(seed) + [({name: 1}, 1) for name in AWKWARD_NAMES]
    text = written(snapshot_of(rows, 2, labels={"a": "=cmd;@x"}), "csv")
    records = list(csv.DictReader(io.StringIO(text)))
    assert exact(rows, 2) == [
        (
            json.loads(record["items"]),
            Decimal(record["utility"]),
            int(record["support"]),
            json.loads(record["item_utilities"], parse_float=Decimal),
        )
        for record in records
    ]
    assert ["=cmd;@x"] in [json.loads(record["labels"]) for record in records]
    for delimiter in ",;\t":
        cells = [cell for row in csv.reader(io.StringIO(text), delimiter=delimiter) for cell in row]
        assert not [cell for cell in cells if cell.startswith(tuple("=+-@\t\r"))]


def test_csv_has_measures_when_every_itemset_has():
    measures = Measures(np.array([0.5, 0.75, 1.0]), np.array([1e308, 1.25, 1.0]))
    assert written(paper_snapshot(measures=measures), "csv").splitlines()[::2] == [
        "items,utility,support,item_utilities,shares,bond,lift",
        '"[""A"", ""C"", ""E""]",43,3,"[24, 13, 6]","[0.55814, 0.302326, 0.139535]",0.75,1.25',
    ]
    few = Measures(measures.bonds[:1], measures.lifts[:1])
    assert written(paper_snapshot(measures=few), "csv") == written(paper_snapshot(), "csv")


def test_only_a_file_with_accents_gets_a_byte_order_mark():
    accented = snapshot_of([({"Café": 1}, 1)])
    assert written(accented, "csv", io.BytesIO()).startswith("\ufeffitems,")
    assert written(accented, "csv").startswith("items,")
    assert written(paper_snapshot(), "csv", io.BytesIO()).startswith("items,")


def test_several_keys_share_one_file():
    snapshots = [
        snapshot_of([({"a": 3}, 2)], labels={"a": "Apple"}),
        snapshot_of([], key="quiet"),
        snapshot_of([({"b": 1}, 1)], key="=Old Town"),
    ]
    lines = {}
    for format in ("csv", "spmf", "json", "table"):
        write_snapshots(snapshots, format, file := Pipe())
        lines[format] = file.getvalue().decode().splitlines()
    assert list(csv.reader(lines["csv"])) == [
        ["key", "items", "labels", "utility", "support", "item_utilities"],
        ["", '["a"]', '["Apple"]', "3", "2", "[3]"],
        ['["=Old Town"]', '["b"]', '["b"]', "1", "1", "[1]"],
    ]
    assert lines["spmf"][1:] == ["# key quiet", '# key "=Old Town"', "b #SUP: 1 #UTIL: 1"]
    assert [json.loads(line)["key"] for line in lines["json"]] == [None, "quiet", "=Old Town"]
    assert "key =Old Town" in lines["table"]


def test_an_empty_answer():
    assert written(snapshot_of([]), "csv") == "items,utility,support,item_utilities\n"
    assert written(snapshot_of([]), "spmf") == ""
    assert written(snapshot_of([]), "json").endswith('"itemsets":[]}\n')


def test_an_unknown_format_is_refused():
    with pytest.raises(InputError, match="unknown format 'xml'"):
        written(paper_snapshot(), "xml")
