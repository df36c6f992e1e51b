"""What a window holds. It loads nothing heavy, for `--help`."""

from typing import Annotated, NamedTuple

import msgspec

from streamminer.model.errors import InputError
from streamminer.model.money import MAX_UNITS
from streamminer.model.options import about
from streamminer.model.times import format_duration, parse_duration

Size = int | str | None


class Extent(NamedTuple):
    """A number of transactions, a span of event time in microseconds, or neither."""

    count: int = 0  # type: ignore[assignment]
    span: int = 0

    def __bool__(self) -> bool:
        return bool(self.count or self.span)

    @property
    def text(self) -> str | None:
        return format_duration(self.span) if self.span else str(self.count) if self.count else None


def parse_extent(size: Size, option: str, *, zero: bool = False) -> Extent:
    if size is None:
        return Extent()
    text = str(size).strip().replace("_", "")
    if text.isascii() and text.isdigit() and len(text) < len(str(MAX_UNITS)):
        extent = Extent(count=int(text))
    else:
        try:
            extent = Extent(span=parse_duration(text))
        except InputError:
            raise InputError(
                f"{option} must be a count (50000) or a span in ms, s, m, h, d or w (1h): {size!r}"
            ) from None
    if not extent and not zero:
        raise InputError(f"{option} must be above 0")
    return extent


class WindowOptions(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    window: Annotated[
        Size,
        about(
            "A count of transactions (50000) or a span of event time (1h). "
            "Without it, everything so far.",
            "SIZE",
        ),
    ] = None
    dedupe: Annotated[
        Size,
        about(
            "How far back a resent message is recognised: a span, a count, or 0 for "
            "off. By default a day of event time, else a million transactions.",
            "SIZE",
        ),
    ] = None

    def __post_init__(self) -> None:
        parse_extent(self.window, "--window")
        parse_extent(self.dedupe, "--dedupe", zero=True)
