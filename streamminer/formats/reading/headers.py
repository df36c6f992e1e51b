"""Finds where a table begins, below any title, and whether it has a header."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from streamminer.formats.reading import roles
from streamminer.model.input_options import InputOptions

SAMPLE_ROWS = 60
_NUMBER = re.compile(r"\W{0,3}\d[\d\W]*")


class Start(NamedTuple):
    known_names: int
    """How many cells of the header are names that were asked for, or usual ones."""
    regular_rows: int
    """How many rows have the commonest number of cells, if that is more than one."""
    width: int
    header: list[str] | None
    first_data_row: int


def given_columns(options: InputOptions) -> list[str]:
    single = (options.item, options.quantity, options.price, options.utility, options.key_by)
    return [*options.transaction, *options.time, *filter(None, single)]


def find_start(sample: Sequence[Sequence[str]], options: InputOptions) -> Start:
    """Of two readings of one file, the likelier has the greater first two fields."""
    rows = [[cell.strip() for cell in row] for row in sample]
    given = given_columns(options)
    asked = {roles.simplified(name) for name in given if not name.isdecimal()} - {""}
    known = [
        sum(roles.is_usual(c) or roles.simplified(c) in asked for c in row if c) for row in rows
    ]
    filled = [sum(map(bool, row)) for row in rows]
    widths = Counter(len(row) for row in rows if any(row))
    if not widths:
        return Start(0, 0, 0, None, len(rows))
    width, regular = max(widths.items(), key=lambda entry: (entry[1], entry[0]))
    regular *= width > 1

    best = max(range(len(rows)), key=lambda row: known[row] * (not _has_number(rows[row])))
    if known[best] >= 2 and not options.no_header and not _has_number(rows[best]):
        return Start(known[best], regular, len(rows[best]), rows[best], best + 1)
    # A title is the odd one out: it fills one cell, or is narrower than the rest.
    least = min(2, max(filled))
    first = next((n for n, row in enumerate(rows) if len(row) >= width and filled[n] >= least), 0)
    if _has_number(rows[first]):
        is_header = known[first] >= 2
    elif given and all(name.isdecimal() and len(name) < 9 for name in given):
        # Words above numbers are a header, except among items, which may be either.
        numbers = [int(name) for name in given if name != options.item]
        below = rows[first + 1 : first + 3]
        is_header = any(_has_number(row[n - 1 : n]) for row in below for n in numbers)
    else:
        is_header = True
    if is_header and not options.no_header:
        return Start(known[first], regular, len(rows[first]), rows[first], first + 1)
    return Start(0, regular, len(rows[first]), None, first)


def _has_number(row: Sequence[str]) -> bool:
    return any(_NUMBER.fullmatch(cell) for cell in row)
