"""Dates and times of day as people write them."""

import re
from datetime import date
from typing import NamedTuple

from streamminer.model.times import DAY, HOUR, MINUTE, SECOND

ORDERS = ("dmy", "mdy", "ymd")
CLOCK = (
    r"(?i)([0-9]{1,2})[:h]([0-9]{2})(?::([0-9]{2})(?:[.,]([0-9]+))?)?\s*(?:([ap])\.?m\b\.?)?"
    r"\s*(Z\b|UTC|GMT)?\s*(?:([-+])([0-9]{1,2}):?([0-9]{2})?)?"
)

_CLOCK = re.compile(CLOCK)
_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_WEEKDAY_NAMES = "monday tuesday wednesday thursday friday saturday sunday"
_MONTHS = {
    name[:length]: number
    for number, name in enumerate(_MONTH_NAMES.split(), 1)
    for length in (3, 4, 9)
}
_FILLERS = {name[:length] for name in _WEEKDAY_NAMES.split() for length in (3, 4, 5, 9)} | {
    *("st", "nd", "rd", "th", "t", "at", "of", "年", "月", "日")
}
_TOKEN = re.compile(r"[0-9]+|[^\W\d_]+")
_EPOCH = date(1970, 1, 1).toordinal()


class Clock(NamedTuple):
    since_midnight: int
    utc_offset: int | None


def is_clock(text: str) -> bool:
    """Whether it is spelled as a time of day, if perhaps an impossible one."""
    return _CLOCK.fullmatch(text) is not None


def read_clock(text: str) -> Clock | None:
    match = _CLOCK.fullmatch(text)
    if not match:
        return None
    hour, minute, second = int(match[1]), int(match[2]), int(match[3] or 0)
    fraction, half, utc, sign, zone_hours, zone_minutes = match.groups()[3:]
    if hour > (12 if half else 23) or minute > 59 or second > 59:
        return None
    if half:
        hour = hour % 12 + (12 if half in "pP" else 0)
    micros = hour * HOUR + minute * MINUTE + second * SECOND + int(f"{fraction or ''}000000"[:6])
    offset = int(zone_hours or 0) * HOUR + int(zone_minutes or 0) * MINUTE
    return Clock(micros, -offset if sign == "-" else offset if sign or utc else None)


def read_date(text: str, order: str, *, is_stated: bool = False) -> int | None:
    """The date's midnight, or None. `order` counts only where the spelling leaves it open."""
    tokens = [token for token in _TOKEN.findall(text.lower()) if token not in _FILLERS]
    if len(tokens) == 1 and len(tokens[0]) == 8:
        tokens = [tokens[0][:4], tokens[0][4:6], tokens[0][6:]]
    if len(tokens) != 3:
        return None
    if len(tokens[0]) == 4 and tokens[0].isdecimal():
        order = "ymd"
    elif tokens[0] in _MONTHS:
        order = "mdy"
    elif tokens[1] in _MONTHS or (not is_stated and "." in text):
        order = "dmy"
    elif order == "ymd" and not is_stated and "-" not in text:
        return None
    year, month, day = (tokens[order.index(part)] for part in "ymd")
    try:
        full_year = int(year) + (0 if len(year) == 4 else 1900 if int(year) > 68 else 2000)
        found = date(full_year, _MONTHS.get(month) or int(month), int(day))
    except (ValueError, OverflowError):
        return None
    return (found.toordinal() - _EPOCH) * DAY if len(year) in (2, 4) and len(day) < 3 else None
