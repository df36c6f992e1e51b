"""Things in real exports that could pass for something else."""

import random

import pandas as pd
import polars as pl
import pytest

from streamminer import Miner
from streamminer.model.errors import InputError
from tests.input.reading import baskets, read, times

HEADER = "receipt,item,quantity,price\n"
PRICED, UNPRICED = {"items": [{"item": "a", "price": 2}]}, {"items": ["b"]}


@pytest.mark.parametrize("total", ["Price (total)", "Price [line total]", "Gesamtpreis"])
def test_a_line_total_is_not_multiplied(save, total):
    assert baskets(read(save(f"receipt,item,qty,{total}\n1,a,3,6\n"))) == [{"a": "6"}]


@pytest.mark.parametrize("other", ["Qty in stock", "Refunded quantity", "Cost price"])
def test_a_number_that_is_not_of_the_sale_is_left_alone(save, other):
    assert baskets(read(save(f"receipt,item,{other},Net price\n1,a,30,6\n"))) == [{"a": "6"}]


def test_a_receipts_total_is_not_an_item(save):
    path = save(HEADER + "1,a,2,2\n1,b,1,3\n1,TOTAL,3,7\n2,a,1,2\n2,TOTAL,1,2\n")
    with pytest.raises(InputError, match="line 4: it is the total of its receipt"):
        read(path)
    assert baskets(read(path, skip_bad=True)) == [{"a": "4", "b": "3"}, {"a": "2"}]


def test_an_item_may_be_called_total(save):
    path = save(HEADER + "1,a,2,2\n1,Total,1,3\nTotal,Total,3,7\n")
    assert baskets(read(path)) == [{"a": "4", "Total": "3"}]


@pytest.mark.parametrize("row", ["NULL,a", "nan,a", "\\N,a", "1,#N/A", "1,#REF!"])
def test_a_mark_for_no_value_is_no_code(save, row):
    with pytest.raises(InputError, match=r"line 3: .* stands for a missing value"):
        read(save(f"receipt,item\n1,NA\n{row}\n"))


@pytest.mark.parametrize("other", ["RECEIPT,ITEM", "Receipt,Item", "-------,----"])
def test_a_header_or_its_rule_is_no_sale(save, other):
    assert baskets(read(save(f"receipt,item\n{other}\n1,a\n"))) == [{"a": "1"}]


def test_a_second_table_with_other_columns_is_refused(save):
    path = save("receipt,item,price,tax\n1,a,2,1\nreceipt,item,tax,price\n2,a,1,2\n")
    with pytest.raises(InputError, match="line 3: a second header has 'tax' in place of 'price'"):
        read(path, skip_bad=True)


def test_codes_may_be_integers_of_any_width():
    columns = {"receipt": [2**64 - 1, 3], "item": [2**100, 2]}
    frame = pl.DataFrame(columns, schema={"receipt": pl.UInt64, "item": pl.UInt128})
    assert baskets(read(frame)) == [{str(2**100): "1"}, {"2": "1"}]


def test_ids_too_long_for_a_float_are_refused():
    with pytest.raises(InputError, match="rounded"):
        read(pl.DataFrame({"receipt": [1e17, 1e17 + 1], "item": ["a", "b"]}))


def test_a_basket_in_one_cell_is_not_taken_for_an_item(save):
    path = save('order,items\n1,"a,b"\n')
    with pytest.raises(InputError, match="several items a row"):
        read(path)
    assert baskets(read(path, item="items")) == [{"a,b": "1"}]


def test_a_number_among_decimal_commas_is_not_read_as_thousands():
    frame = pd.DataFrame({"receipt": 1, "item": ["a", "b"], "price": [1.125, "2,5"]})
    with pytest.raises(InputError, match=r"'1\.125' is ambiguous"):
        read(frame)
    assert baskets(read(frame, decimal_mark="point")) == [{"a": "1.125", "b": "2.5"}]


@pytest.mark.parametrize(
    ("header", "cells", "options", "expected"),
    [
        ("date,time", "13.02.2027,09.15.00", {}, "2027-02-13T09:15:00Z"),
        ("time", "202702130915", {}, "2027-02-13T09:15:00Z"),
        ("date", "13022027", {}, "2027-02-13T00:00:00Z"),
        ("date", "2132027", {}, "2027-02-13T00:00:00Z"),
        ("date", "20022027", {}, "2027-02-20T00:00:00Z"),
        ("date", "270213", {"date_order": "ymd"}, "2027-02-13T00:00:00Z"),
    ],
)
def test_times_without_the_usual_separators(save, header, cells, options, expected):
    assert times(read(save(f"receipt,item,{header}\n1,a,{cells}\n"), **options)) == [expected]


@pytest.mark.parametrize("date", ["2027-02-13", "2027-02-13 00:00:00"])
def test_a_time_of_day_that_cannot_be_read_is_not_dropped(save, date):
    with pytest.raises(InputError, match=r"'noon' .* is not a time"):
        read(save(f"receipt,item,date,time\n1,a,{date},noon\n"))


@pytest.mark.parametrize("priced", [HEADER + "1,a,1,2\n", "1:2:2\n"])
@pytest.mark.parametrize("unpriced", ["receipt,item\n2,b\n", "2 3\n", '{"items": ["b"]}\n'])
def test_files_with_and_without_prices_do_not_mix(save, priced, unpriced):
    paths = [save(priced, "priced"), save(unpriced, "unpriced")]
    for each in (paths, paths[::-1]):
        with pytest.raises(InputError, match=r"unpriced.* has no price"):
            read(each)


@pytest.mark.parametrize("first", [PRICED, pl.DataFrame({"receipt": 1, "item": "a", "price": 2})])
def test_a_miner_still_has_prices_after_a_restart(tmp_path, first):
    with Miner(state=tmp_path) as miner:
        miner.add(first)
    with Miner(state=tmp_path) as miner:
        for later in (UNPRICED, pl.DataFrame({"receipt": 2, "item": "b"})):
            with pytest.raises(InputError, match="'b' has no price"):
                miner.add(later)


def test_prices_that_were_refused_leave_no_mark():
    miner = Miner()
    with pytest.raises(InputError, match="blank"):
        miner.add(pl.DataFrame({"receipt": [1, None], "item": "a", "price": 2}))
    assert miner.add(UNPRICED) == 1


@pytest.mark.parametrize("flag", [False, 0, "0", "false", "N"])
def test_a_sale_marked_as_not_void_counts(flag):
    assert baskets(read(PRICED | {"void": flag})) == [{"a": "2"}]
    assert len(read({"receipt": 1, "item": "a", "void": flag}, events=True)) == 1


@pytest.mark.parametrize(
    ("message", "options", "cause"),
    [
        (PRICED | {"void": 1}, {}, "marked as void"),
        (PRICED | {"void": "Y"}, {}, "marked as void"),
        (PRICED, {"utility": "utility"}, "no 'utility'"),
        ({"items": [{"item": "a", "amount": 3, "price": 2}]}, {}, "--quantity"),
    ],
)
def test_a_message_that_leaves_doubt_is_refused(message, options, cause):
    with pytest.raises(InputError, match=cause):
        read(message, **options)


def test_a_commented_item_name_does_not_apply(save):
    assert baskets(read(save("# @ITEM=1=x\n@ITEM=2=y\n1 2:5:2 3\n", "a"))) == [{"1": "2", "y": "3"}]


@pytest.mark.parametrize("seed", range(8))
def test_scattered_rows_make_receipts_in_order_of_their_last_line(seed):
    chance = random.Random(seed)
    rows = [
        (chance.randrange(-3, 9), chance.choice("xy"), str(line), chance.randrange(20))
        for line in range(40)
    ]
    rows = sorted(rows) if seed % 2 else rows
    receipts = {}
    for receipt, till, item, time in rows:
        receipts.setdefault(f"{till}/{receipt}", {})[item] = time
    expected = sorted(receipts.items(), key=lambda entry: max(entry[1].values()))
    frame = pl.DataFrame(rows, schema=["receipt", "till", "item", "time"], orient="row")
    batch = read(frame, transaction=["till", "receipt"])
    found = zip(batch.ids, map(list, baskets(batch)), strict=True)
    assert list(found) == [(name, list(lines)) for name, lines in expected]
