"""The public data sets in SPMF's format, against other miners' answers."""

import csv

import pytest

from benchmarks.answers import Answer, read_answer
from streamminer.cli import main

DATA_SETS = [
    "foodmart",
    "mushroom",
    "chess",
    "connect",
    "bms",
    "retail",
    "t10",
    "fruithut",
    "eshop",
    "chess_negative",
]


@pytest.fixture(scope="module")
def workloads(data_dir):
    with open(data_dir / "expected.tsv") as file:
        return [row for row in csv.DictReader(file, delimiter="\t") if ".txt" in row["file"]]


def check(row, data_dir, folder, *more):
    query = ["--kind", row["kind"], f"--{row['option']}", row["value"], *more]
    output = folder / "found.txt"
    assert (
        main(["mine", str(data_dir / row["file"]), *query, "--format", "spmf", "-o", str(output)])
        == 0
    )
    assert read_answer(output) == Answer(int(row["itemsets"]), row["digest"]), row
    output.unlink()


def test_no_data_set_is_left_out(workloads):
    assert {row["file"] for row in workloads} == {f"{name}.txt.gz" for name in DATA_SETS}


@pytest.mark.parametrize("name", DATA_SETS)
def test_chui_miner(name, workloads, data_dir, tmp_path):
    for row in workloads:
        if row["file"] == f"{name}.txt.gz":
            check(row, data_dir, tmp_path)


@pytest.mark.parametrize("name", ["foodmart", "fruithut"])
def test_up_growth(name, workloads, data_dir, tmp_path):
    for row in workloads:
        if row["file"] == f"{name}.txt.gz":
            check(row, data_dir, tmp_path, "--algorithm", "up-growth")
