"""Users' text: its one spelling, and how it is kept inert wherever it is shown."""

import json
import re
import unicodedata
from collections.abc import Iterable

# Controls, line and paragraph separators, direction overrides and lone surrogates.
_ACTIVE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
)
# A spreadsheet that splits rows at semicolons would start a cell there.
_FORMULA_AFTER_SEMICOLON = re.compile(r';(?=[ "]*[=+@-])')


def tidy(name: str) -> str:
    """Spellings that look the same become the same: composed accents, plain spaces, trimmed."""
    if not name.isascii():
        name = unicodedata.normalize("NFC", name).replace("\xa0", " ").replace("\u202f", " ")
    return name.strip()


def tidy_names(items: Iterable[str | int] | str | int) -> tuple[str, ...]:
    """Items as a user names them, made distinct and sorted. One may stand alone."""
    several = [items] if isinstance(items, str | int) else items
    return tuple(sorted({tidy(str(item)) for item in several}))


def printable(text: str) -> str:
    """Spell out, as JSON does, each character that a terminal would act on."""
    return _ACTIVE.sub(lambda match: json.dumps(match[0])[1:-1], text)


def quoted(text: str) -> str:
    """A JSON string that is safe to print."""
    return '"' + printable(text.replace("\\", "\\\\").replace('"', '\\"')) + '"'


def csv_name(name: str) -> str:
    """A JSON string that stays text in a spreadsheet, inside a cell's JSON array."""
    return _FORMULA_AFTER_SEMICOLON.sub(r"\\u003b", quoted(name))
