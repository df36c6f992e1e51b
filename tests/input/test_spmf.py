import random
import subprocess
import sys

import pytest

from streamminer.model.errors import InputError
from tests.input.reading import baskets, read, times


def test_names_comments_times_and_odd_numbers(save):
    text = (
        "\ufeff@ITEM=1=green tea\r\n@ITEM=3=bun\n@ITEM=4=bun\n% note\n # note\n\n"
        "1\t007 :99: 2.50\t-3 :1700000000\r\n:0:\n3 4:0:1e2 +.5:2027-01-02T09:15:00Z\n7:0:0"
    )
    batch = read(save(text, "a.txt"))
    assert baskets(batch) == [
        {"green tea": "2.5", "007": "-3"},
        {"bun (3)": "100", "bun (4)": "0.5"},
        {"7": "0"},
    ]
    assert times(batch) == ["2023-11-14T22:13:20Z", "2027-01-02T09:15:00Z", None]


def test_item_lists_are_worth_1_a_unit_or_their_profit(save):
    path, profits = save("a b a \nb\n", "a.dat"), save("a 1.5\nb -2\n", "profits.txt")
    assert baskets(read(path)) == [{"a": "2", "b": "1"}, {"b": "1"}]
    assert baskets(read(path, profits=profits)) == [{"a": "3", "b": "-2"}, {"b": "-2"}]
    with pytest.raises(InputError, match="--profits"):
        read(save("a:1:1\n", "a.txt"), profits=profits)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("1 2:3:3", "as many utilities as items"),
        ("1:3:1 2", "as many utilities as items"),
        ("1 2:3", "items:total:utilities"),
        ("1 2", "no utilities"),
        ("1:3:2,5", "'2,5' is not a number"),
        ("1:3:-", "'-' is not a number"),
        ("1:3:nan", "'nan' is not a number"),
        ("1:3:4611686018428", "--decimals"),
        ("1:3:18446744073709551617", "--decimals"),
        ("1:3:0.0000001", "--decimals"),
        ("1:3:3:soon", "'soon'"),
        ("x" * 1001 + ":3:3", "1,000 characters"),
        ("1 " * 100_001 + ":0:" + "1 " * 100_001, "100,000 items"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_line_is_named_or_skipped(save, line, cause):
    path = save(f"# note\n5:1:1\n{line}\n6:2:2\n", "a.txt")
    with pytest.raises(InputError, match=f"a.txt, line 3: .*{cause}"):
        read(path)
    assert baskets(read(path, skip_bad=True)) == [{"5": "1"}, {"6": "2"}]


def test_a_file_large_enough_for_threads_and_a_second_table_of_names(save):
    choose = random.Random(0)
    names = [f"{n}{'-long-name' * (n % 2)}" for n in range(200_000)]
    rows = [
        {name: str(choose.randrange(-9, 99)) for name in choose.sample(names, 8)}
        for _ in range(12_000)
    ]
    text = "".join(f"{' '.join(row)}:0:{' '.join(row.values())}\n" for row in rows)
    batch = read(save(text, "a.txt"))
    assert baskets(batch) == rows
    assert len(set(batch.names)) == len(batch.names)


def test_it_does_not_load_polars(save):
    code = (
        "import sys; from tests.input.reading import read;"
        "assert len(read(sys.argv[1])) == 1 and 'polars' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code, save("1:1:1\n", "a.txt")], check=True)


def test_a_file_of_sequences_is_not_taken_for_baskets(save):
    with pytest.raises(InputError, match="sequences"):
        read(save("1 2 -1 3 -1 -2\n", "a.txt"))
