"""A table's times, from one column, a date and a time of day, or year, month and day."""

from collections.abc import Callable, Sequence
from datetime import UTC, tzinfo
from typing import NamedTuple

import numpy as np
import polars as pl

from streamminer.formats.reading.columns import Column, Table, run_starts
from streamminer.formats.reading.date_spellings import (
    CLOCK,
    ORDERS,
    is_clock,
    read_clock,
    read_date,
)
from streamminer.formats.reading.faults import Faults, quote
from streamminer.model.arrays import Int64s
from streamminer.model.batch import NO_TIME
from streamminer.model.errors import InputError
from streamminer.model.input_options import InputOptions
from streamminer.model.times import (
    DAY,
    EARLIEST,
    LATEST,
    MILLISECONDS_FROM,
    MINUTE,
    SECOND,
    time_zone,
    to_datetime,
)

_ISO_FORMATS = [f"%Y-%m-%d{t}%H:%M:%S%.f{z}" for t in "T " for z in ("", "Z", "%#z")] + ["%Y-%m-%d"]
# Spreadsheets count days from 1899-12-30; these are 1954 to 2119.
_SERIAL_DAYS, _SERIAL_EPOCH = (20_000, 80_000), 25_569
# Workbooks hold a time of day as one on their first day, in 1899 or 1904.
_WORKBOOK_CLOCKS_END = np.datetime64("1905")
_DOTTED_CLOCK = r"^([0-9]{1,2})\.([0-9]{2})\.([0-9]{2})$"
# Zones change their offset only on a quarter of an hour.
_QUARTER = 15 * MINUTE


class _Moments(NamedTuple):
    """Microseconds, null where unknown. Where the offset is null, they are in local time."""

    on_the_clock: pl.Series
    utc_offset: pl.Series


def holds_only_clocks(column: Column) -> bool:
    values = column.values.head(1000)
    values = (values.drop_nulls() if values.has_nulls() else values).head(1)
    if values.dtype == pl.Datetime:
        return bool((values.to_numpy() < _WORKBOOK_CLOCKS_END).any())
    return values.dtype == pl.Time or any(is_clock(str(text).strip()) for text in values)


def read_times(
    table: Table, numbers: Sequence[int], options: InputOptions, faults: Faults
) -> Int64s | None:
    """For each row; `NO_TIME` where the date is blank. None without columns."""
    if not numbers:
        return None
    title = " and ".join(map(table.title, numbers))
    day, clock = _day_and_clock(table, numbers, title)
    if clock is not None:
        day, clock = day.distinct(), clock.distinct()
    local, offsets = _moments(day, clock is not None or "date" in title.lower(), options, faults)
    if (unreal := (local < EARLIEST + DAY) | (local > LATEST - DAY)).any():
        local = local.set(unreal.fill_null(False), None)
    _refuse_unread(day, local, title, faults)
    if clock is not None:
        since_midnight, offsets = _clocks(clock.values)
        _refuse_unread(clock, since_midnight, title, faults)
        heads, runs = _runs([day, clock])
        local = Column(local // DAY * DAY, day.codes).at(heads)
        local += Column(since_midnight.fill_null(0), clock.codes).at(heads)
        offsets, day = Column(offsets, clock.codes).at(heads), Column(local, runs)
    shift = _filled(offsets, 0)
    if offsets.has_nulls() and (zone := time_zone(options.timezone)) is not UTC:
        by_zone = _by_quarter(_filled(local, 0), lambda at: _offset(at, zone, is_local=True))
        shift = offsets.fill_null(pl.Series(by_zone)).to_numpy()
    return day.spread(_filled(local - pl.Series(shift), NO_TIME))


def _filled(values: pl.Series, blank: int) -> Int64s:
    if values.null_count() == len(values):
        return np.full(len(values), blank)
    return (values.fill_null(blank) if values.has_nulls() else values).to_numpy()


def _day_and_clock(
    table: Table, numbers: Sequence[int], title: str
) -> tuple[Column, Column | None]:
    columns = [table.column(number).compact() for number in numbers]
    columns = [column.texts() if column.values.dtype == pl.String else column for column in columns]
    clocks: list[Column] = []
    dates: list[Column] = []
    for column in columns:
        (clocks if holds_only_clocks(column) else dates).append(column)
    if len(dates) == 2 and not clocks:
        # A time that is whole needs no date beside it; anything else has to be a time of day.
        day, time = dates
        if _holds_whole_times(time):
            dates = [time]
        else:
            dates, clocks = [day], [time] if time.values.count() else []
    if len(dates) not in (1, 3) or len(clocks) > 1:
        raise InputError(
            f"{table.name}: --time needs a date, with or without a time of day, not {title}; "
            "repeat it to name two columns"
        )
    return dates[0] if len(dates) == 1 else _year_month_day(dates), next(iter(clocks), None)


def _holds_whole_times(column: Column) -> bool:
    values = column.values.drop_nulls().head(1)
    if values.dtype.is_temporal():
        return values.dtype == pl.Datetime
    number = values.cast(pl.Float64, strict=False)
    if number.count():  # A Unix time, or a spreadsheet's day with its fraction.
        return bool(number[0] >= 10**8 or (number[0] > _SERIAL_DAYS[0] and number[0] % 1))
    return bool(values.cast(pl.String).str.contains(CLOCK).any())


def _refuse_unread(column: Column, read: pl.Series, title: str, faults: Faults) -> None:
    if read.null_count() > column.values.null_count():
        faults.add(
            column.rows_where(read.is_null() & column.values.is_not_null()),
            lambda row: f"{quote(column.cell(row))} in the time column {title} is not a time",
        )


def local_days(times: Int64s, zone: tzinfo) -> Int64s:
    """Days since the epoch by the zone's calendar; 0 for `NO_TIME`."""
    known = np.where(times == NO_TIME, 0, times)
    if zone is not UTC:
        known += _by_quarter(known, lambda micros: _offset(micros, zone, is_local=False))
    return known // DAY


def _offset(micros: int, zone: tzinfo, *, is_local: bool) -> int:
    moment = to_datetime(micros).replace(tzinfo=zone) if is_local else to_datetime(micros, zone)
    offset = moment.utcoffset()
    return round(offset.total_seconds()) * SECOND if offset else 0


def _by_quarter(micros: Int64s, offset: Callable[[int], int]) -> Int64s:
    quarters, places = np.unique(micros // _QUARTER, return_inverse=True)
    return np.fromiter(map(offset, (quarters * _QUARTER).tolist()), np.int64)[places]


def _runs(columns: Sequence[Column]) -> tuple[Int64s, Int64s]:
    """The first row of each run of rows that are equal in all columns, and each row's run."""
    starts = run_starts([column.row_codes() for column in columns])
    return np.flatnonzero(starts), np.cumsum(starts) - 1


def _year_month_day(columns: Sequence[Column]) -> Column:
    heads, runs = _runs(columns)
    parts = [pl.lit(column.texts().at(heads)) for column in columns]
    text = pl.concat_str(parts, separator="-", ignore_nulls=True).replace("", None)
    return Column(pl.select(text).to_series(), runs)


def _clocks(values: pl.Series) -> _Moments:
    """Times of day, from midnight."""
    if values.dtype == pl.Date:
        values = values.cast(pl.String)
    if values.dtype.is_temporal():
        return _uniform(values.cast(pl.Time).to_physical() // 1000, False)
    days = values.cast(pl.Float64, strict=False)
    if days.count() == values.count():  # A spreadsheet's fraction of a day; 9.15 is not.
        seconds = (days.set(~days.is_between(0, 1, "left").fill_null(True), None) * 86_400).round()
        return _uniform(seconds.cast(pl.Int64) * SECOND, False)
    texts = values.str.replace(_DOTTED_CLOCK, "${1}:${2}:${3}")
    read = [(text and read_clock(text)) or (None, None) for text in texts]
    return _Moments(*(pl.Series([each[part] for each in read], dtype=pl.Int64) for part in (0, 1)))


def _moments(column: Column, is_date: bool, options: InputOptions, faults: Faults) -> _Moments:
    values = column.values
    if values.dtype in (pl.Datetime, pl.Date):
        return _uniform(values.dt.epoch("us"), bool(getattr(values.dtype, "time_zone", None)))
    sample = values.drop_nulls().head(100)
    if sample.cast(pl.Float64, strict=False).count() * 2 > len(sample):
        numbers = values.cast(pl.Float64, strict=False)
        if moments := _from_numbers(numbers, is_date):
            return moments
        return _from_spellings(Column(_with_dashes(numbers), column.codes), options, faults)
    texts = column.texts().values
    first = texts.drop_nulls().head(1)
    for spelling in _ISO_FORMATS if first.str.contains("^[0-9]{4}-").all() else ():
        if first.str.to_datetime(spelling, strict=False).count():
            read = texts.str.to_datetime(spelling, strict=False, time_unit="us", cache=False)
            if read.count() == texts.count() and not (read.dt.year() < 1000).any():
                return _uniform(read.dt.epoch("us"), spelling[-1] in "zZ")
    return _from_spellings(Column(texts, column.codes), options, faults)


def _uniform(micros: pl.Series, is_utc: bool) -> _Moments:
    zeros = pl.Series(np.zeros(len(micros), np.int64))
    return _Moments(micros, zeros if is_utc else zeros.clear(len(zeros)))


def _with_dashes(numbers: pl.Series) -> pl.Series:
    """Dates such as 130127 or 13012027, which as numbers may have lost a leading 0."""
    digits = numbers.cast(pl.Int64).cast(pl.String).str.replace(r"^(.{5}|.{7})$", "0${1}")
    return digits.str.replace("^(..)(..)", "${1}-${2}-")


def _from_numbers(numbers: pl.Series, is_date: bool) -> _Moments | None:
    """Unix times, unless all are like 20270102 or 20270102091500, or a spreadsheet's days.

    None for dates in another order.
    """
    digits = numbers.cast(pl.Int64, strict=False)
    for spelling, scale in (("%Y%m%d", 1), ("%Y%m%d%H%M", 10**4), ("%Y%m%d%H%M%S", 10**6)):
        if numbers.is_between(19_700_101 * scale, 21_000_101 * scale).all():
            moments = digits.cast(pl.String).str.to_datetime(spelling, strict=False)
            if moments.count() >= (1 if is_date else numbers.count()):
                return _uniform(moments.dt.epoch("us"), False)
    if numbers.is_between(*_SERIAL_DAYS).all() and (is_date or (numbers != digits).any()):
        seconds = ((numbers - _SERIAL_EPOCH) * (DAY // SECOND)).round().cast(pl.Int64)
        return _uniform(seconds * SECOND, False)
    if is_date and numbers.is_between(10_100, 31_129_999).all():
        return None
    unit = pl.Series(np.where(np.abs(numbers.to_numpy()) >= MILLISECONDS_FROM, 1000.0, SECOND))
    return _uniform((numbers * unit).round().cast(pl.Int64, strict=False), True)


def _from_spellings(column: Column, options: InputOptions, faults: Faults) -> _Moments:
    """Dates and times of day each repeat, so each distinct one is read once."""
    texts = column.values
    dates = Column(texts.str.replace(CLOCK, " ").str.strip_chars()).distinct()
    clocks = Column(texts.str.extract(CLOCK, 0).fill_null("0:00")).distinct()
    midnights = _midnights(dates, column, options.date_order, faults)
    since_midnight, offsets = (each.gather(clocks.row_codes()) for each in _clocks(clocks.values))
    return _Moments(midnights.gather(dates.row_codes()) + since_midnight, offsets)


def _midnights(dates: Column, column: Column, stated: str | None, faults: Faults) -> pl.Series:
    """In the order of day and month that fits the most dates, if only one does."""
    readings = {
        order: pl.Series(
            [
                text and read_date(text, order, is_stated=bool(stated))
                for text in dates.values.replace("", None)
            ],
            dtype=pl.Int64,
        )
        for order in ([stated] if stated else ORDERS)
    }
    most = max(reading.count() for reading in readings.values())
    fitting = [order for order, reading in readings.items() if reading.count() == most]
    for other in fitting[1:]:
        differs = readings[fitting[0]].ne_missing(readings[other])
        if differs.any():
            row = int(np.argmax(column.spread(dates.spread(differs))))
            choices = " or ".join(f"--date-order {order}" for order in fitting)
            raise InputError(
                f"{faults.place(row)}: day and month are ambiguous in "
                f"{quote(column.cell(row))}; give {choices}"
            )
    return readings[fitting[0]]
