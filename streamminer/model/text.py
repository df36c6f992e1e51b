"""Keeps users' text inert wherever it is shown."""

import json
import re

# Controls, line and paragraph separators, direction overrides and lone surrogates.
_ACTIVE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
)
# A spreadsheet that splits rows at semicolons would start a cell there.
_FORMULA_AFTER_SEMICOLON = re.compile(r';(?=[ "]*[=+@-])')


def printable(text: str) -> str:
    """Spell out, as JSON does, each character that a terminal would act on."""
    return _ACTIVE.sub(lambda match: json.dumps(match[0])[1:-1], text)


def quoted(text: str) -> str:
    """A JSON string that is safe to print."""
    return '"' + printable(text.replace("\\", "\\\\").replace('"', '\\"')) + '"'


def csv_name(name: str) -> str:
    """A JSON string that stays text in a spreadsheet, inside a cell's JSON array."""
    return _FORMULA_AFTER_SEMICOLON.sub(r"\\u003b", quoted(name))
