import io
from dataclasses import replace

import numpy as np
import pytest
from rich.cells import cell_len
from rich.console import Console

from streamminer import mine
from streamminer.formats.writing.snapshots import write_snapshot
from streamminer.formats.writing.table import snapshot_table
from streamminer.mining.changes import compare
from streamminer.mining.snapshot import Effort, Measures, WindowSummary
from streamminer.model.itemsets import Itemsets
from streamminer.model.query import Query
from tests.answers.samples import AWKWARD_NAMES, paper_snapshot, snapshot_of


@pytest.fixture(autouse=True)
def eighty_columns(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")


def table(snapshot):
    file = io.BytesIO()
    write_snapshot(snapshot, "table", file)
    lines = file.getvalue().decode().split("\n")
    assert all(line.isprintable() and cell_len(line) <= 80 for line in lines)
    return lines


def words(snapshot):
    return " ".join(" ".join(table(snapshot)).split())


def test_a_table_has_shares_measures_and_changes():
    measures = Measures(np.array([0.5, 0.75, 1]), np.array([1.5, 1234.5, 1]))
    snapshot = paper_snapshot(measures=measures, labels={"D": "Dates"}, effort=Effort(candidates=9))
    earlier = snapshot_of([({"D": 68}, 1), ({"A": 1, "C": 1, "E": 38}, 1), ({"B": 31}, 1)])
    assert words(replace(snapshot, changes=compare(earlier, snapshot))).replace("─", "") == (
        "3 closed itemsets with a utility of 30 or more in 4 transactions worth 100 "
        "# Utility Support Bond Lift Change Items, with their shares  "
        "1 46 2 0.50 1.50 new Dates (D) 43% + A 26% + C 24% + E 7% "
        "2 43 3 0.75 1,234 ▲ 8% A 56% + C 30% + E 14% "
        "3 34 3 ▼ 50% Dates (D) "
        "Left the list, was 31: B "
        "Leaving the list need not mean a fall in utility. "
        "Since the last snapshot: 1 entered, 1 rose, 1 fell, 1 left. "
        "UP-Growth checked 9 candidates."
    )


def test_an_itemset_that_only_stops_being_closed_is_not_shown_as_fallen():
    pair = {"items": {"buns": 5, "charcoal": 5}}
    triple = {"items": pair["items"] | {"salt": 1}}
    before, after = mine([pair, triple], min_utility=15), mine([triple] * 2, min_utility=15)
    assert (
        "Left the list, was 20: buns + charcoal Leaving the list need not mean a fall in utility."
    ) in words(replace(after, changes=compare(before, after)))


def test_a_huge_itemset_shows_its_heaviest_items_and_its_exact_utility():
    units = {f"a long product name, number {n}": 10**12 + n for n in range(600)}
    snapshot = snapshot_of([(units, 1)], 6)
    assert len(table(snapshot)) < 16
    for part in ("600,000,000.1797 ", "number 599 <1%", "+ 592 more"):
        assert part in words(snapshot)


def test_a_million_itemsets_show_a_hundred():
    ones = np.ones(1_000_000, np.int64)
    found = Itemsets(
        ["a"], np.arange(len(ones) + 1), np.zeros(len(ones), np.int32), ones, ones, ones
    )
    snapshot = replace(paper_snapshot(), itemsets=found)
    assert len(table(snapshot)) < 110
    assert "and 999,900 more" in words(snapshot)
    assert "and 999,980 more" in snapshot._repr_html_().lower()
    assert "and 999,850 more" in words(replace(snapshot, query=Query(top=150)))


def test_names_stay_text():
    rows = [({name: 1}, 1) for name in AWKWARD_NAMES]
    snapshot = snapshot_of(rows, key="[bold]\x1b", labels={"a": "[/x]<img>\x07"})
    for name in ("[red]y", ":smile:", "<b>x</b>", r"\u001b[31mred", "[/x]<img>", "key [bold]"):
        assert name in words(snapshot)
    html = snapshot._repr_html_()
    assert "&lt;b&gt;x&lt;/b&gt;" in html
    assert "<img" not in html


@pytest.mark.parametrize(
    ("snapshot", "note"),
    [
        (paper_snapshot(complete=False), "This is exact for a utility of 30 or more"),
        (snapshot_of([], min_units=None, complete=False), "before it finished any threshold"),
        (paper_snapshot(hides_subsets=True), "may hide a profitable subset"),
        (snapshot_of([], 2, best_units=1250), "The best utility is 12.50"),
        (snapshot_of([], window=WindowSummary(0, 0)), "no transactions"),
        (snapshot_of([]), "has a positive utility"),
    ],
)
def test_a_table_says_what_the_rows_do_not(snapshot, note):
    assert note in words(snapshot)
    assert note in snapshot._repr_html_()
    assert note not in words(paper_snapshot())


def test_a_compact_table_has_one_line_for_each_itemset():
    console = Console(file=io.StringIO(), width=60)
    rows = [(dict.fromkeys(AWKWARD_NAMES[start:], 1), 1) for start in range(20)]
    console.print(snapshot_table(snapshot_of(rows), rows=10, compact=True))
    lines = console.file.getvalue().splitlines()
    assert [line.split()[0] for line in lines[5:15]] == [str(rank) for rank in range(1, 11)]
    assert lines[-1] == "… and 10 more."


@pytest.mark.parametrize(
    ("width", "items"),
    [(70, "charcoal 75% + barbecue sauce 25%"), (50, "charcoal + barbecue sauce")],
)
def test_a_compact_table_drops_shares_before_it_cuts_names(width, items):
    console = Console(file=io.StringIO(), width=width)
    snapshot = snapshot_of([({"barbecue sauce": 1, "charcoal": 3}, 1)])
    console.print(snapshot_table(snapshot, compact=True))
    assert console.file.getvalue().rstrip().endswith(items)
