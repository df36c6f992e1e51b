"""Times are microseconds since the Unix epoch, and durations are microseconds."""

import re
from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta, tzinfo
from decimal import Decimal
from typing import Any

from streamminer.model.errors import InputError

SECOND = 1_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR

MILLISECONDS_FROM = 10**11
"""A Unix time of this size or more counts milliseconds, not seconds."""
# The years 2 to 9998, so that a time can be shown in any zone.
EARLIEST = -62_104_060_800 * SECOND
LATEST = 253_370_764_800 * SECOND

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_UNITS = {"w": 7 * DAY, "d": DAY, "h": HOUR, "m": MINUTE, "s": SECOND, "ms": 1000}
_DURATION_PART = re.compile(r"([0-9]{1,15}(?:\.[0-9]{1,9})?) ?(ms|[wdhms]) ?")
_UNIX_TIME = re.compile(r"-?[0-9]{1,20}(?:\.[0-9]*)?")
_COMPACT_DATE = re.compile(r"(?:19|20)[0-9]{6}")


def parse_duration(text: str, option: str = "a duration") -> int:
    """`90s`, `1.5h` or `1h30m`, in ms, s, m, h, d or w. It may be 0. `option` is for errors."""
    plain = str(text).strip()
    if plain == "0":
        return 0
    if not plain or _DURATION_PART.sub("", plain):
        raise InputError(f"{option} needs a number and a unit (ms, s, m, h, d, w): {text!r}")
    total = sum(round(Decimal(n) * _UNITS[unit]) for n, unit in _DURATION_PART.findall(plain))
    if total > LATEST:
        raise InputError(f"{option} is too long: {text!r}")
    return total


def format_duration(micros: int) -> str:
    """In the largest unit, up to days, that divides it."""
    for unit in ("d", "h", "m", "s"):
        if micros and micros % _UNITS[unit] == 0:
            return f"{micros // _UNITS[unit]}{unit}"
    return f"{Decimal(micros) / 1000:f}ms" if micros else "0s"


def time_zone(name: str) -> tzinfo:
    """An IANA zone, such as Europe/Paris."""
    if name.upper() == "UTC":
        return UTC
    from zoneinfo import ZoneInfo

    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise InputError(f"--timezone must be a name such as Europe/Paris: {name!r}") from None


def parse_time(value: str | float | Decimal | date, zone: tzinfo = UTC) -> int:
    """ISO 8601, a datetime, or Unix seconds (milliseconds from 10^11 up).

    A time without a zone is in `zone`, at the offset in force before a change of the clocks.
    """
    try:
        if isinstance(value, str):
            micros = _from_text(value, zone)
        elif isinstance(value, date):
            micros = _from_text(value.isoformat(), zone)
        else:
            micros = _from_unix(value if type(value) is int else Decimal(str(value)))
        if EARLIEST <= micros <= LATEST:
            return micros
    except (ValueError, ArithmeticError):
        pass
    raise InputError(f"{str(value)[:60]!r} is not an ISO 8601 time, Unix seconds or milliseconds")


def plain_times(values: Sequence[Any]) -> list[int] | None:
    """A quicker `parse_time` for what feeds mostly hold: ISO 8601 with a zone. Else None."""
    try:
        times = [(each - _EPOCH) // _MICROSECOND for each in map(datetime.fromisoformat, values)]
    except (TypeError, ValueError):
        return None
    return times if times and min(times) >= EARLIEST and max(times) <= LATEST else None


def to_datetime(micros: int, zone: tzinfo = UTC) -> datetime:
    return (_EPOCH + timedelta(microseconds=micros)).astimezone(zone)


def format_time(micros: int, zone: tzinfo = UTC) -> str:
    """ISO 8601, as in 2027-01-02T09:15:00Z."""
    return to_datetime(micros, zone).isoformat().replace("+00:00", "Z")


def _from_text(text: str, zone: tzinfo) -> int:
    text = text.strip()
    if text[4:5] != "-" and _UNIX_TIME.fullmatch(text) and not _COMPACT_DATE.fullmatch(text):
        return _from_unix(Decimal(text))
    moment = datetime.fromisoformat(text if text[-1:] == "Z" else text.upper().replace(" UTC", "Z"))
    return ((moment if moment.tzinfo else moment.replace(tzinfo=zone)) - _EPOCH) // _MICROSECOND


def _from_unix(number: int | Decimal) -> int:
    if not -LATEST <= number <= LATEST:
        raise OverflowError
    return round(number * (SECOND if -MILLISECONDS_FROM < number < MILLISECONDS_FROM else 1000))
