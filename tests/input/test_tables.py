import gzip
import re

import polars as pl
import pytest
import xlsxwriter

from streamminer.formats.reading.reader import Reader
from streamminer.model.errors import InputError
from streamminer.model.input_options import InputOptions
from tests.input.reading import baskets, read, times

HEADER = "receipt,time,item,quantity,price\n"
ROWS = [
    "1,2027-01-02 09:15:00,Café,2,3.40\n",
    "1,2027-01-02 09:15:00,007,1,1250.00\n",
    "2,2027-01-13 17:05:00,NA,-1,0.5\n",
]
BODY = "".join(ROWS)
CLEAN = HEADER + BODY
BASKETS = [{"Café": "6.8", "007": "1250"}, {"NA": "-0.5"}]
TIMES = ["2027-01-02T09:15:00Z", "2027-01-13T17:05:00Z"]
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")

SAVINGS = {
    "clean": CLEAN,
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no final newline": CLEAN.strip(),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "semicolons": SEMICOLONS,
    "separator line": "sep=;\n" + SEMICOLONS,
    "euros": SEMICOLONS.replace("1250,00", "1.250,00 €").replace("0,5", "0,5\xa0€"),
    "dollars": CLEAN.replace("1250.00", '"$1,250.00"').replace("-1,0.5", "1,($0.50)"),
    "spaced thousands": SEMICOLONS.replace("1250,00", "1\u202f250,00").replace(";-1", ";1-"),
    "titles": 'Sales, by item,,,\n"Date:",2027-01-14\n\n' + CLEAN,
    "title with a stray quote": 'Sales of 12" pizzas\n' + CLEAN,
    "empty rows": HEADER + "\n" + ROWS[0] + ",,,,\n  \n" + ROWS[1] + ROWS[2] + "\n\n",
    "spaces": CLEAN.replace(",", " , "),
    "padded quotes": CLEAN.replace(",Café", ', "Café"'),
    "all quoted": re.sub(r"[^,\n]+", r'"\g<0>"', CLEAN),
    "trailing commas": HEADER + BODY.replace("\n", ",\n"),
    "other headers": "Invoice No.,DATE,SKU,Qty Shipped,Unit Price (€)\n" + BODY,
    "rows apart and out of order": HEADER + ROWS[2] + ROWS[0] + ROWS[1],
    "receipt split": HEADER + ROWS[0] + ROWS[2] + ROWS[1],
    "header repeated": HEADER + ROWS[0] + HEADER + ROWS[1] + ROWS[2],
    "total row": CLEAN + "Total,,,2,1256.3\n",
    "decomposed accent": CLEAN.replace("é", "e\u0301"),
    "gzip": gzip.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("name", ["sales.csv", "sales.txt"])
@pytest.mark.parametrize("saving", SAVINGS)
def test_every_saving_gives_the_same_batch(save, saving, name):
    batch = read(save(SAVINGS[saving], name))
    assert (baskets(batch), times(batch), list(batch.ids)) == (BASKETS, TIMES, ["1", "2"])


@pytest.mark.parametrize("content", [BODY, CLEAN, "a,b,c,d,e\n" + BODY, "Sales\n" + BODY])
def test_columns_by_number_with_or_without_a_header(save, content):
    batch = read(save(content), transaction=1, time=2, item=3, quantity=4, price=5)
    assert (baskets(batch), times(batch)) == (BASKETS, TIMES)


def test_a_first_row_of_words_is_data_unless_numbers_are_due_below_it(save):
    assert len(read(save("r1,tea\nr2,7\n"), transaction=1, item=2)) == 2


def test_a_receipts_total_on_each_line_is_not_taken_for_the_lines(save):
    path = save("receipt,item,total\n1,a,9\n1,b,9\n2,a,5\n2,c,5\n")
    with pytest.raises(InputError, match="'total' is the same on all lines"):
        read(path)
    assert len(read(path, utility="total")) == 2


def test_the_choice_of_columns_is_told(save):
    notes = []
    read(save("Ticket,Article,Cost\n1,a,3\n2,A,3\n"), notes.append)
    assert "transaction 'Ticket', item 'Article'; no price column" in notes[0]
    assert "'a' and 'A', count as different items" in notes[1]


@pytest.mark.parametrize(
    ("columns", "row", "worth"),
    [
        ("quantity,line total", "3,6", "6"),
        ("quantity,Total Price", "3,6", "6"),
        ("quantity,Net Line Price", "3,6", "6"),
        ("quantity,price,total", "3,2,6", "6"),
        ("quantity,price,utility", "3,2,5", "5"),
        ("quantity,price,utility", "3,2,", "6"),
        ("quantity", "3", "3"),
        ("price", "2", "2"),
    ],
)
def test_a_line_total_is_never_multiplied(save, columns, row, worth):
    assert baskets(read(save(f"receipt,item,{columns}\n1,a,{row}\n"))) == [{"a": worth}]


DAYS = "receipt,date,item\n1,2027-01-02,a\n1,2027-01-03,b\n"
STORES = "store,receipt,item\nx,1,a\ny,1,b\n"
APART = [{"a": "1"}, {"b": "1"}]


@pytest.mark.parametrize(
    ("content", "message", "settled_by", "expected"),
    [
        (
            'receipt,item,price\n1,a,"1,250"\n',
            "line 2: '1,250'.*--decimal-mark",
            {"decimal_mark": "point"},
            [{"a": "1250"}],
        ),
        (
            "receipt;item;price\n1;a;1.250\n",
            "--decimal-mark",
            {"decimal_mark": "comma"},
            [{"a": "1250"}],
        ),
        (
            "receipt;item;price\n1;a;1,250\n",
            "--decimal-mark",
            {"decimal_mark": "comma"},
            [{"a": "1.25"}],
        ),
        (
            "receipt,date,item\n1,01/02/2027,a\n",
            "line 2.*--date-order",
            {"date_order": "dmy"},
            [{"a": "1"}],
        ),
        (
            "receipt,item,price,unit price\n1,a,2,3\n",
            "'price' or 'unit price'.*--price",
            {"price": "unit_price"},
            [{"a": "3"}],
        ),
        ("receipt,item,price,price\n1,a,2,3\n", "column 3 or column 4", {"price": 4}, [{"a": "3"}]),
        (
            "receipt,item,qty,price,total\n1,a,2,3,5\n",
            "--utility 'total' or --price",
            {"utility": "total"},
            [{"a": "5"}],
        ),
        (
            "receipt,item,amount,price\n1,a,2,3\n",
            "--quantity 'amount'",
            {"quantity": "amount"},
            [{"a": "6"}],
        ),
        (
            "receipt,item\n1,é\n".encode("cp1252"),
            "line 2: not UTF-8.*--encoding",
            {"encoding": "cp1252"},
            [{"é": "1"}],
        ),
        (
            "receipt,item\n1,é\n".encode("utf-16"),
            "--encoding",
            {"encoding": "utf-16"},
            [{"é": "1"}],
        ),
        (
            "n,what\n1,a\n",
            "--transaction.*--item.*'n', 'what'",
            {"transaction": "n", "item": "WHAT"},
            [{"a": "1"}],
        ),
        (DAYS, "2027-01-02 and 2027-01-03.*--id-scope.*--transaction", {"id_scope": "day"}, APART),
        (DAYS, "--id-scope all", {"id_scope": "all"}, [{"a": "1", "b": "1"}]),
        (DAYS, "--transaction twice", {"transaction": ["date", "receipt"]}, APART),
        (STORES, "--transaction 'store'", {"transaction": ["store", "receipt"]}, APART),
        (STORES, "--key-by 'store'", {"key_by": "store"}, APART),
    ],
)
def test_ambiguity_names_the_option_that_settles_it(save, content, message, settled_by, expected):
    with pytest.raises(InputError, match=message):
        read(save(content), skip_bad=True)
    assert baskets(read(save(content), **settled_by)) == expected


def test_one_column_shows_the_decimal_mark_of_another(save):
    assert baskets(read(save("receipt;item;qty;price\n1;a;1.250;0,5\n"))) == [{"a": "625"}]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("3,2027-01-14,a,1,", "the price column 'price' is blank"),
        ("3,2027-01-14,a", "the quantity column 'quantity' is blank"),
        ("3,2027-01-14,,1,2", "the item column 'item' is blank"),
        (",2027-01-14,a,1,2", "the transaction column 'receipt' is blank"),
        ("3,2027-01-14,a,two,2", "'two' in the quantity column"),
        ("3,2027-01-14,a,1,nan", "'nan' in the price column"),
        ("3,2027-01-14,a,1,4€50", "'4€50' in the price column"),
        ("3,2027-01-14,a,1,5%", "'5%' in the price column"),
        ("3,2027-01-14,a,1,2,50", "it has more than 5 cells"),
        ("3,2027-02-30,a,1,2", "'2027-02-30' in the time column"),
        ("3,2027-01-14,a,1,1e-9", "1E-9 rounds to 0.*--decimals"),
        ("3,2027-01-14,a,1e9,1e9", ".* is too large.*--decimals"),
        ("3,2027-01-14,4.01E+12,1,2", ".*a spreadsheet has rounded"),
        (f"3,2027-01-14,{'a' * 1001},1,2", ".*limit of 1,000 characters"),
    ],
)
def test_a_bad_row_stops_at_its_line_or_is_skipped_and_counted(save, row, cause):
    path = save(f"Title\n\n{HEADER}{ROWS[0]}\n{row}\n{ROWS[1]}{ROWS[2]}")
    with pytest.raises(InputError, match=f"sales.csv, line 6: {cause}"):
        read(path)
    notes = []
    batch = read(path, notes.append, skip_bad=True)
    assert (baskets(batch), sorted(batch.names)) == (BASKETS, ["007", "Café", "NA"])
    assert notes[-1].startswith("skipped 1 bad row")


def test_lines_are_counted_past_a_line_break_in_quotes(save):
    with pytest.raises(InputError, match="line 4: the price"):
        read(save('receipt,item,price\n1,"a\nb",2\n2,c,\n'))


def test_inch_marks_are_text_and_an_open_quote_swallows_nothing(save):
    assert baskets(read(save('receipt,item\n1,12" pizza\n2,7" cake\n'))) == [
        {'12" pizza': "1"},
        {'7" cake': "1"},
    ]
    for content in ('receipt,item\n1,"a\n2,b\n', 'receipt,item\n1,"a\n2,"b\n3,c\n'):
        with pytest.raises(InputError, match="line 2: a quote is not closed"):
            read(save(content))


def test_bad_bytes_far_into_a_file_are_found(save):
    content = b"receipt,item\n" + b"1,a\n" * 20_000 + b"2,\xe9\n"
    with pytest.raises(InputError, match="line 20002: not UTF-8"):
        read(save(content))


def test_mixed_currencies_are_not_added_up(save):
    with pytest.raises(InputError, match=r"mixes \$ and €"):
        read(save("receipt,item,price\n1,a,$2\n1,b,2 €\n"))


def test_a_receipt_may_cross_midnight(save):
    batch = read(save("receipt,time,item\n1,2027-01-02 23:59,a\n1,2027-01-03 00:01,b\n"))
    assert times(batch) == ["2027-01-03T00:01:00Z"]


def test_several_files_are_one_table_unless_each_numbers_its_own(save):
    paths = [save(HEADER + ROWS[2] + ROWS[0], "a.csv"), save(HEADER + ROWS[1], "b.csv")]
    notes = []
    assert baskets(read([*paths, save(HEADER, "empty.csv")], notes.append)) == BASKETS
    assert "--id-scope file" in notes[-1]
    assert len(read(paths, id_scope="file")) == 3


def test_rows_carry_their_key(save):
    batch = read(save(STORES + ",1,c\nx,1,d\n"), key_by="Store")
    assert (list(batch.keys), list(batch.ids)) == (["x", "y", None], ["1"] * 3)
    assert baskets(batch)[0] == {"a": "1", "d": "1"}


def test_events_stay_one_row_each_in_time_order(save):
    batch = read(save(HEADER + ROWS[2] + ROWS[0] + ROWS[1]), events=True)
    assert (list(batch.ids), len(batch.items)) == (["1", "1", "2"], 3)


def test_descriptions_beside_codes_become_display_names(save):
    reader = Reader(InputOptions())
    path = save("order,sku,description\n1,7,damaged\n2,7,Mug\n3,7,Mug\n3,8,Mug\n3,9,\n")
    assert list(reader.read(path).batch.names) == ["7", "8", "9"]
    assert reader.labels == {"7": "Mug", "8": "Mug"}


def test_a_transaction_past_the_limit_is_refused(save):
    path = save("receipt,item\n" + "1,a\n" * 100_001 + "2,b\n")
    with pytest.raises(InputError, match="'1': more than the limit of 100,000 items"):
        read(path)
    assert baskets(read(path, skip_bad=True)) == [{"b": "1"}]


@pytest.mark.parametrize("name", ["sales.parquet", "sales.xlsx", "sales"])
def test_parquet_and_xlsx(tmp_path, name):
    frame = pl.read_csv(CLEAN.encode(), try_parse_dates=True)
    (frame.write_excel if "xlsx" in name else frame.write_parquet)(tmp_path / name)
    batch = read(tmp_path / name)
    assert (baskets(batch), times(batch), list(batch.ids)) == (BASKETS, TIMES, ["1", "2"])


def test_a_workbook_as_people_lay_it_out(tmp_path):
    path = tmp_path / "sales.xlsx"
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet("Notes").write("A1", "Exported on Monday")
        sheet = book.add_worksheet("Sales")
        sheet.write("B2", "Sales by item")
        sheet.write_row("B4", ["Receipt", "Item", "Price", "Date", "Time"])
        for row, cells in ((4, [1, 7, 1.125]), (6, [1, "NA", "2.50 €"]), (7, [2, 7, None])):
            sheet.write_row(row, 1, cells)
            sheet.write(row, 4, 46389, book.add_format({"num_format": "dd/mm/yyyy"}))
            sheet.write(row, 5, 0.375, book.add_format({"num_format": "hh:mm"}))
    with pytest.raises(InputError, match="sheet 'Sales', row 8: the price"):
        read(path)
    batch = read(path, skip_bad=True, sheet="sales")
    assert baskets(batch) == [{"7": "1.125", "NA": "2.5"}]
    assert times(batch) == ["2027-01-02T09:00:00Z"]
    with pytest.raises(InputError, match="'Notes', 'Sales' with --sheet"):
        read(path, sheet="Other")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.xlsx", b"PK\3\4"),
        ("a.parquet", b"PAR1"),
        ("a.csv.gz", gzip.compress(b"a,b\n", mtime=0)[:-9]),
    ],
)
def test_a_damaged_or_missing_file_gets_one_line(save, name, content):
    for path in (save(content, name), save("").parent, f"missing-{name}"):
        with pytest.raises(InputError, match=r"^cannot read [^\n]*$"):
            read(path)
