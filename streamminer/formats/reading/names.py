"""Item names, ids and keys: their one spelling, and their limits."""

from collections.abc import Sequence

import numpy as np

from streamminer.formats.reading.decoded import Notify
from streamminer.formats.reading.faults import Faults, quote
from streamminer.model.arrays import Int32s
from streamminer.model.batch import merge_names
from streamminer.model.input_options import MAX_NAME_LENGTH
from streamminer.model.text import tidy


def tidy_all(texts: Sequence[str]) -> list[str]:
    return list(map(str.strip if "".join(texts).isascii() else tidy, texts))


def tidy_items(names: Sequence[str], items: Int32s, faults: Faults) -> tuple[Sequence[str], Int32s]:
    """Merge the names that are or become the same, and refuse the lines of those that cannot be."""
    tidied = tidy_all(names)
    if tidied != names or len(set(tidied)) < len(tidied):
        tidied, items = merge_names([(tidied, items)])
    reasons = faults_of(tidied, "an item's name")
    if "" in tidied:
        reasons[tidied.index("")] = "an item has no name"
    if reasons:
        faults.add(np.isin(items, list(reasons)), lambda line: reasons[items[line]])
    return tidied, items


def note_letter_case(source: str, names: Sequence[str], notify: Notify) -> None:
    by_folded = dict(zip(map(str.casefold, names), names, strict=True))
    if len(by_folded) < len(names):
        name = next(name for name in names if by_folded[name.casefold()] != name)
        notify(
            f"{source}: names that differ in letter case, such as {quote(name)} and "
            f"{quote(by_folded[name.casefold()])}, count as different items"
        )


def faults_of(texts: Sequence[str], what: str) -> dict[int, str]:
    """By place, why some of these cannot be an item's name, an id or a key."""
    if max(map(len, texts), default=0) <= MAX_NAME_LENGTH and _is_unicode("".join(texts)):
        return {}
    long = f"{what} is longer than the limit of {MAX_NAME_LENGTH:,} characters"
    return {
        place: long if len(text) > MAX_NAME_LENGTH else f"{what} is not valid Unicode"
        for place, text in enumerate(texts)
        if len(text) > MAX_NAME_LENGTH or not _is_unicode(text)
    }


def _is_unicode(text: str) -> bool:
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return True
