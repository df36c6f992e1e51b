import pytest

from streamminer.formats.reading.messages import MessageDecoder
from streamminer.formats.reading.reader import Reader
from streamminer.model.errors import InputError
from streamminer.model.input_options import InputOptions
from tests.input.reading import baskets, read

SALES = "receipt,item,quantity,price\n1,007,2,9\n1,thé,1,\n"
CATALOG = "name,SKU,Aisle\nTea,007,drinks\nTea,thé,drinks\n"


@pytest.mark.parametrize(
    "profits",
    [
        "item,profit\n007,1.5\nthé,-0.25\n",
        "007,1.5\nthé,-0.25\n007,1.50\n",
        "code,eur\n007,1.5\nthe\u0301,-0.25\n",
        "Margins\n\nUnit Profit;Price;SKU\n1,50 €;3;007\n;;\n(0,25 €);1; thé\n",
    ],
)
def test_profits_replace_prices(save, profits):
    path = save(profits, "profits.csv")
    for source in (save(SALES), [{"items": {"007": 2, "thé": 1}}]):
        assert baskets(read(source, profits=path)) == [{"007": "3", "thé": "-0.25"}]


def test_an_item_without_a_profit_is_named_unless_there_is_a_default(save):
    profits = save("item,profit\n007,1\n", "profits.csv")
    with pytest.raises(InputError, match=r"line 3: 'thé' is not in .*--default-profit"):
        read(save(SALES), profits=profits)
    assert baskets(read(save(SALES), profits=profits, default_profit=0)) == [
        {"007": "2", "thé": "0"}
    ]


@pytest.mark.parametrize(
    ("profits", "cause"),
    [
        ("item,profit\na,1\na,2\n", "line 3: 'a' is listed again"),
        ("item,profit\na,\n", "line 2: the profit column"),
        ("item,x,y\na,1,2\n", "one column named 'profit'"),
        ("profit\n1\n", "has one column"),
        ("", "no rows"),
    ],
)
def test_a_bad_profit_table_stops_even_with_skip_bad(save, profits, cause):
    with pytest.raises(InputError, match=cause):
        read([], profits=save(profits), skip_bad=True)


def test_profits_beside_utilities_are_refused(save):
    profits = save("a,1\n", "profits.csv")
    for source in (save("order,item,utility\n1,a,2\n"), [{"items": [{"item": "a", "utility": 2}]}]):
        with pytest.raises(InputError, match="--profits cannot apply"):
            read(source, profits=profits)


def test_a_changed_profit_table_applies_from_then_on(save):
    notes = []
    decoder = MessageDecoder(InputOptions.of(profits=save("a,1\n")), notes.append)
    worth = []
    for content in ("a,22\n", "b,1\na,oops\n", "a,333\n"):
        save(content)
        worth += baskets(decoder.decode([{"items": ["a"]}]).batch)
    assert worth == [{"a": "22"}, {"a": "22"}, {"a": "333"}]
    assert "keeping the earlier profits" in notes[1]


def test_two_codes_with_one_display_name_stay_two_items(save):
    reader = Reader(InputOptions.of(catalog=save(CATALOG)))
    assert baskets(reader.read([["007", "thé", "new"]]).batch) == [
        {"007": "1", "thé": "1", "new": "1"}
    ]
    assert reader.labels == {"007": "Tea", "thé": "Tea"}


def test_a_level_mines_categories_at_the_items_own_profits(save):
    options = {"catalog": save(CATALOG, "c.csv"), "level": "aisle"}
    profits = save("007,1.5\nthé,2\n", "p.csv")
    assert baskets(read(save(SALES), profits=profits, **options)) == [{"drinks": "5"}]
    with pytest.raises(InputError, match="'new' has no 'aisle' in the catalog"):
        read([["new"]], **options)
    with pytest.raises(InputError, match=r"--level 'shelf' is not a column.*'Aisle'"):
        read([], **options | {"level": "shelf"})
