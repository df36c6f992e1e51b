"""Checks of results, whichever miner wrote them."""

import hashlib
from typing import NamedTuple

import numpy as np
import polars as pl

from benchmarks.bench import check


class Answer(NamedTuple):
    """As expected.tsv has it: the digest is of the sorted lines `sorted items:utility`."""

    itemsets: int
    digest: str


def read_answer(path):
    """From SPMF's format, which is also ours, or the C++ miner's `item<TAB>item:utility`."""
    line = pl.col("line")
    items = line.str.extract(r"^([^#:]*)").str.strip_chars().str.replace_all("\t", " ")
    utility = line.str.extract(r"(?:#UTIL: *|^[^#:]*:)(\d+)")
    entry = pl.concat_str(items.str.split(" ").list.sort().list.join(" "), pl.lit(":"), utility)
    entries = _lines(path).select((entry.fill_null("unreadable") + "\n").sort()).to_series()
    text = entries.str.join("").cast(pl.Binary).item()
    return Answer(len(entries), hashlib.sha256(text).hexdigest()[:16])


class Checker:
    """Sorting millions of itemsets is slow, so a repeat of right lines is known by their hash."""

    def __init__(self, expected):
        self._expected, self._passed = expected, set()

    def check(self, path, miner):
        check(path.exists(), f"{miner} wrote no file")
        fingerprint = int(_lines(path).to_series().hash().to_numpy().sum())
        if fingerprint not in self._passed:
            found = read_answer(path)
            check(found == self._expected, f"{miner} gave {found}, not {self._expected}")
            self._passed.add(fingerprint)
        path.unlink()


def same_itemsets(first, second):
    """Whether two snapshots are complete and hold the same itemsets, in the same order."""
    columns = zip(_columns(first.itemsets), _columns(second.itemsets), strict=True)
    return first.complete and second.complete and all(np.array_equal(*pair) for pair in columns)


def _columns(found):
    used, places = np.unique(found.items, return_inverse=True)
    names = np.array([found.names[item] for item in used.tolist()], object)
    return names, places, found.offsets, found.utilities, found.supports, found.item_utilities


def _lines(path):
    layout = {"has_header": False, "separator": "\x1f", "quote_char": None}
    return pl.read_csv(path, schema={"line": pl.String}, raise_if_empty=False, **layout)
