"""The small hard inputs in `cases/`, and three real exports, through `streamminer mine`."""

import csv
import hashlib
import json
from decimal import Decimal
from pathlib import Path

import pytest

from streamminer.cli import main

CASES_FOLDER = Path(__file__).parent / "cases"
CASES = json.loads((CASES_FOLDER / "cases.json").read_text(encoding="utf-8"))


@pytest.fixture
def mine(capfd):
    def run(path, *arguments):
        status = main(["mine", str(CASES_FOLDER / path), *map(str, arguments), "--format", "json"])
        out, err = capfd.readouterr()
        return status, out and json.loads(out, parse_float=Decimal), err

    return run


def listed(snapshot):
    return [[each["items"], str(each["utility"]), each["support"]] for each in snapshot["itemsets"]]


@pytest.mark.parametrize("case", [c for c in CASES if "itemsets" in c], ids=lambda c: c["file"])
def test_case(mine, case):
    status, snapshot, _ = mine(case["file"], *case["args"])
    assert (status, listed(snapshot)) == (0, case["itemsets"]), case["why"]


def test_one_huge_basket_is_one_closed_itemset(mine):
    status, snapshot, _ = mine("one-huge-basket.txt", "--min-utility", 100)
    assert (status, listed(snapshot)) == (0, [[sorted(map(str, range(1, 61))), "600", 1]])


def test_all_its_subsets_are_cut_short_at_a_higher_threshold(mine):
    arguments = ["--min-utility", 100, "--kind", "all", "--max-results", 2000]
    status, snapshot, _ = mine("one-huge-basket.txt", *arguments)
    assert (status, snapshot["complete"]) == (3, False)
    sizes = {600: 1, 590: 60, 580: 1770, 570: 34_220}
    expected = sum(count for utility, count in sizes.items() if utility >= snapshot["min_utility"])
    assert 0 < len(snapshot["itemsets"]) == expected


def test_a_blank_price_names_its_line_and_column(mine):
    status, _, err = mine("missing-price.csv", "--top", 5)
    assert status == 2
    assert "line 3: the price column" in err


def test_a_threshold_of_0_points_to_top(mine):
    status, _, err = mine("cents.csv", "--min-utility", 0)
    assert status == 2
    assert "--top" in err


def test_display_names_reach_the_snapshot_and_merge_nothing(mine, save):
    catalog = save("item,name\n007,Bond\n7,Bond\n")
    _, snapshot, _ = mine("codes.csv", "--top", 1, "--catalog", catalog)
    assert listed(snapshot) == [[["007", "7"], "9", 1]]
    assert snapshot["labels"] == {"007": "Bond", "7": "Bond"}


CLICKS = ["--transaction", "session ID", "--item", "page 2 (clothing model)"]


@pytest.mark.parametrize(
    ("name", "arguments", "transactions", "total"),
    [
        ("online_retail.csv.gz", [], 25_900, "9747747.934"),
        ("french_bakery.csv.gz", [], 136_451, "558640.85"),
        ("eshop_clicks.csv.gz", CLICKS, 24_026, "7248176"),
    ],
)
def test_real_exports(mine, data_dir, name, arguments, transactions, total):
    with open(data_dir / "expected.tsv") as file:
        (right,) = (row for row in csv.DictReader(file, delimiter="\t") if row["file"] == name)
    _, snapshot, _ = mine(data_dir / name, "--min-utility", right["value"], *arguments)
    window = snapshot["window"]
    assert (window["transactions"], window["total_utility"]) == (transactions, Decimal(total))
    lines = sorted(f"{' '.join(items)}:{utility}\n" for items, utility, _ in listed(snapshot))
    assert hashlib.sha256("".join(lines).encode()).hexdigest()[:16] == right["digest"]


def test_the_clicks_need_two_options_and_one_message_names_both(mine, data_dir):
    status, _, err = mine(data_dir / "eshop_clicks.csv.gz")
    assert status == 2
    assert all(word in err for word in CLICKS)
