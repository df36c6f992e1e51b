from datetime import datetime

import pytest

from streamminer.model.errors import InputError
from streamminer.model.input_options import InputOptions
from streamminer.model.times import (
    format_duration,
    format_time,
    parse_duration,
    parse_time,
    time_zone,
)
from tests.input.reading import read, times

MOMENT = "2027-01-13T17:05:00Z"


@pytest.mark.parametrize(
    "spelling",
    [
        "2027-01-13T17:05:00Z",
        "2027-01-13 17:05",
        "2027-01-13 17:05:00.000",
        "2027-01-13T18:05:00+01:00",
        "2027-01-13 12:05:00 -0500",
        "2027-01-13 17:05:00 UTC",
        "2027/1/13 17:05",
        "13/01/2027 17:05",
        "1/13/27 5:05 PM",
        "13.01.2027, 17h05",
        "13-Jan-27 17:05",
        "Wednesday, January 13th, 2027 at 5:05 p.m.",
        "Wed, 13 Jan 2027 17:05:00 GMT",
        "20270113170500",
        "1799859900",
        "1799859900000",
        "46400.711805556",
    ],
)
def test_spellings_in_a_table(save, spelling):
    assert times(read(save(f"receipt;time;item\n1;{spelling};a\n"))) == [MOMENT]


@pytest.mark.parametrize(
    ("columns", "cells", "expected"),
    [
        ("date,time", "13/01/2027,17:05", MOMENT),
        ("time,date", "5:05 pm,2027-01-13 00:00:00", MOMENT),
        ("date,time", "20270113,17:05:00", MOMENT),
        ("date,time", "2027-01-13,2027-01-13 17:05:00", MOMENT),
        ("date,time", "46400,0.711805556", MOMENT),
        ("date,time", "2027-01-13,1799859900", MOMENT),
        ("year,month,day,time", "2027,1,13,17:05", MOMENT),
        ("date", "01.02.2027", "2027-02-01T00:00:00Z"),
        ("date", "46400", "2027-01-13T00:00:00Z"),
        ("time", "46400", "1970-01-01T12:53:20Z"),
        ("time", "17:05", None),
        ("date", "", None),
    ],
)
def test_columns_that_make_a_time(save, columns, cells, expected):
    assert times(read(save(f"receipt,item,{columns}\n1,a,{cells}\n"))) == [expected]


@pytest.mark.parametrize("clock", ["0915", "9.15", "25:00"])
def test_an_unclear_time_of_day_is_refused(save, clock):
    table = save(f"receipt,item,date,time\n1,a,2027-01-13,{clock}\n")
    with pytest.raises(InputError, match=f"line 2: '{clock}'"):
        read(table)


def test_one_date_settles_day_and_month_for_all(save):
    batch = read(save("receipt,date,item\n1,01/02/2027,a\n2,13/02/2027,a\n"))
    assert times(batch) == ["2027-02-01T00:00:00Z", "2027-02-13T00:00:00Z"]


def test_tables_and_messages_agree_across_changes_of_the_clocks(save):
    local = ["2027-01-13 12:00:00", "2027-03-28 02:30:00", "2027-10-31 02:30:00"]
    expected = ["2027-01-13T11:00:00Z", "2027-03-28T01:30:00Z", "2027-10-31T00:30:00Z"]
    table = save("receipt,time,item\n" + "".join(f"{n},{t},a\n" for n, t in enumerate(local)))
    for source in (table, [{"time": time, "items": ["a"]} for time in local]):
        assert times(read(source, timezone="Europe/Paris")) == expected


@pytest.mark.parametrize(
    "value",
    [
        MOMENT,
        "2027-01-13 18:05",
        1799859900,
        1799859900000.0,
        "1799859900",
        datetime(2027, 1, 13, 18, 5),
    ],
)
def test_parse_time(value):
    assert format_time(parse_time(value, time_zone("Europe/Paris"))) == MOMENT


@pytest.mark.parametrize("value", ["soon", "", "01/02/2027", float("nan"), 1e300, 10**17])
def test_what_is_not_a_time(value):
    with pytest.raises(InputError, match="ISO 8601"):
        parse_time(value)


@pytest.mark.parametrize(
    ("text", "shown"),
    [("1h30m", "90m"), ("1.5d", "36h"), ("1w", "7d"), ("250ms", "250ms"), ("0", "0s")],
)
def test_durations(text, shown):
    assert format_duration(parse_duration(text)) == shown


@pytest.mark.parametrize(
    "options",
    [
        {"gap": "30"},
        {"gap": "0s"},
        {"timezone": "Paris"},
        {"timezone": "Europe"},
        {"decimals": 19},
        {"encoding": "hex"},
        {"delimiter": "::"},
        {"level": "aisle"},
        {"default_profit": 1},
        {"utility": "u", "profits": "p.csv"},
    ],
)
def test_a_wrong_option_is_named(options):
    with pytest.raises(InputError, match=f"--{next(iter(options)).replace('_', '-')}"):
        InputOptions.of(**options)
