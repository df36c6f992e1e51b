"""SPMF text (`items:total:utilities[:time]`) and plain item lists. It does not load polars."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import partial
from itertools import chain, pairwise

import numpy as np

from streamminer.formats.reading import spmf_scan
from streamminer.formats.reading.decoded import Notify
from streamminer.formats.reading.faults import Faults, quote
from streamminer.formats.reading.names import tidy_items
from streamminer.formats.reading.spmf_scan import DEFERRED, Names, Rows
from streamminer.formats.reading.valuation import (
    MONEY_AFTER_COUNTS,
    PROFITS_BESIDE_UTILITIES,
    Money,
    Valuation,
)
from streamminer.model.arrays import Int32s, Int64s, offsets_of
from streamminer.model.batch import NO_TIME, Batch
from streamminer.model.errors import InputError
from streamminer.model.input_options import MAX_LINES, InputOptions
from streamminer.model.money import MAX_UNITS, to_units
from streamminer.model.threads import side_by_side, usable_cores
from streamminer.model.times import parse_time, time_zone

_BYTES_PER_THREAD = 2**19
_FIRST_NAME_CAPACITY = 2**15
_ITEM_NAME = re.compile(rb"@ITEM=([^=\n]+)=([^\n]*)")
_WORD = re.compile(rb"[^\x00- :]*")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,4})?", re.ASCII)


def read_spmf(
    text: bytes, name: str, options: InputOptions, valuation: Valuation, notify: Notify
) -> Batch:
    if options.events or options.key_by:
        raise InputError(f"{name} is SPMF text, which has no fields for --events or --key-by")
    text = text if text.endswith(b"\n") else text + b"\n"
    rows, codes = _scan_on_all_cores(text, options.decimals)
    faults = Faults(len(rows.kinds), lambda row: f"{name}, line {_line_at(text, rows.starts[row])}")
    _check_rows(rows, faults)
    _read_deferred_times(text, rows, options, faults)

    if "-1" in codes and "-2" in codes:
        raise InputError(f"{name} holds sequences, marked with -1 and -2, not transactions")
    line_faults = Faults(len(rows.items))
    names, items = tidy_items(_declared_names(text, codes), rows.items, line_faults)
    if (rows.kinds == spmf_scan.ITEMS_ONLY).all():
        utilities = valuation.utilities(names, items, Money(), line_faults)
    elif options.profits:
        raise InputError(f"{name}: {PROFITS_BESIDE_UTILITIES}")
    elif valuation.priced is False:
        raise InputError(f"{name} {MONEY_AFTER_COUNTS}")
    else:
        utilities, valuation.priced = rows.utilities, True
        _read_deferred_utilities(text, utilities, options.decimals, line_faults)
    names, items = valuation.items(names, items, line_faults)
    faults.add_lines(line_faults, rows.offsets)
    faults.settle(options.skip_bad, notify)
    batch = Batch(names, rows.offsets, items, utilities, rows.times)
    return batch.take(np.flatnonzero(~faults.dropped)) if faults.dropped.any() else batch


def _line_at(text: bytes, position: int) -> int:
    return text.count(b"\n", 0, position) + 1


def _scan_on_all_cores(text: bytes, decimals: int) -> tuple[Rows, list[str]]:
    threads = max(1, min(usable_cores(), len(text) // _BYTES_PER_THREAD))
    cuts = [text.index(b"\n", len(text) * part // threads) + 1 for part in range(1, threads)]
    # These fit the worst case, a word every two bytes; pages never written cost nothing.
    most = len(text) // 2 + 1
    items, utilities = np.empty(most, np.int32), np.empty(most, np.int64)

    def scan(start: int, end: int) -> tuple[Rows, list[str]]:
        return _scan(text, start, end, decimals, items[start // 2 :], utilities[start // 2 :])

    jobs = [partial(scan, *span) for span in pairwise([0, *cuts, len(text)])]
    parts = side_by_side(jobs, threads)
    return _join(parts, items, utilities) if cuts else parts[0]


def _scan(
    text: bytes, start: int, end: int, decimals: int, items: Int32s, utilities: Int64s
) -> tuple[Rows, list[str]]:
    data, capacity = np.frombuffer(text, np.uint8), _FIRST_NAME_CAPACITY
    height = spmf_scan.count_lines(data[start:end]) + 1
    starts, times, offsets = np.zeros((3, height), np.int64)
    kinds = np.empty(height, np.uint8)
    rows = Rows(starts, kinds, times, offsets, items, utilities)
    while True:
        names = Names(
            np.zeros(2 * capacity, np.int32),
            np.empty(capacity, np.uint64),
            np.zeros(capacity + 1, np.int64),
            np.empty(end - start, np.uint8),
        )
        count, name_count = spmf_scan.scan(data, start, end, decimals, rows, names)
        if count >= 0:
            break
        capacity *= 8
    spelling = names.spelling[: names.offsets[name_count]].tobytes().decode()
    lines = offsets[count]
    by_row = (starts[:count], kinds[:count], times[:count], offsets[: count + 1])
    return Rows(*by_row, items[:lines], utilities[:lines]), spelling.split("\n")[:-1]


def _join(
    parts: list[tuple[Rows, list[str]]], items: Int32s, utilities: Int64s
) -> tuple[Rows, list[str]]:
    """The first part stays where it is in the buffers, and the others move down behind it."""
    numbers = dict(zip(parts[0][1], range(len(parts[0][1])), strict=True))
    stop = len(parts[0][0].items)
    for rows, names in parts[1:]:
        start, stop = stop, stop + len(rows.items)
        own = np.array([numbers.setdefault(name, len(numbers)) for name in names], np.int32)
        spmf_scan.renumber(rows.items, own, items[start:stop])
        utilities[start:stop] = rows.utilities
    starts = np.concatenate([rows.starts for rows, _ in parts])
    kinds = np.concatenate([rows.kinds for rows, _ in parts])
    times = np.concatenate([rows.times for rows, _ in parts])
    offsets = offsets_of(np.concatenate([np.diff(rows.offsets) for rows, _ in parts]))
    return Rows(starts, kinds, times, offsets, items[:stop], utilities[:stop]), list(numbers)


def _check_rows(rows: Rows, faults: Faults) -> None:
    lengths = np.diff(rows.offsets)
    faults.add(rows.kinds == spmf_scan.NO_UTILITIES, "expected items:total:utilities")
    faults.add(
        rows.kinds == spmf_scan.WRONG_COUNT,
        lambda row: f"expected as many utilities as items ({lengths[row]})",
    )
    if (rows.kinds != spmf_scan.ITEMS_ONLY).any():
        faults.add(rows.kinds == spmf_scan.ITEMS_ONLY, "it has no utilities, as other lines have")
    faults.add(lengths > MAX_LINES, f"more than the limit of {MAX_LINES:,} items")
    faults.ignore(lengths == 0)


def _declared_names(text: bytes, codes: list[str]) -> Sequence[str]:
    """Apply `@ITEM=` lines. Codes that would share a name stay apart as "name (code)"."""
    if b"@" not in text:
        return codes
    declared = {
        match[1].decode().strip(): match[2].decode().strip()
        for match in _ITEM_NAME.finditer(text)
        if not text[text.rfind(b"\n", 0, match.start()) + 1 : match.start()].strip()
    }
    named = {code: declared.get(code) or code for code in chain(codes, declared)}
    uses = Counter(named.values())
    return [name if uses[name := named[code]] == 1 else f"{name} ({code})" for code in codes]


def _read_deferred_times(text: bytes, rows: Rows, options: InputOptions, faults: Faults) -> None:
    zone = time_zone(options.timezone)
    deferred = np.flatnonzero((rows.times < -MAX_UNITS) & (rows.times != NO_TIME))

    def read(start: int) -> int:
        return parse_time(text[start : text.index(b"\n", start)].decode(), zone)

    _resolve(rows.times, deferred, read, faults)


def _read_deferred_utilities(text: bytes, utilities: Int64s, decimals: int, faults: Faults) -> None:
    def read(start: int) -> int:
        word = next(_WORD.finditer(text, start)).group().decode()
        if not _NUMBER.fullmatch(word):
            raise InputError(f"the utility {quote(word)} is not a number such as 2.50")
        return to_units(Decimal(word), decimals)

    if utilities.min(initial=0) < -MAX_UNITS:
        _resolve(utilities, np.flatnonzero(utilities < -MAX_UNITS), read, faults)


def _resolve(values: Int64s, deferred: Int64s, read: Callable[[int], int], faults: Faults) -> None:
    reasons = {}
    for index, start in zip(deferred.tolist(), (values[deferred] - DEFERRED).tolist(), strict=True):
        try:
            values[index] = read(start)
        except InputError as error:
            reasons[index] = str(error)
    faults.add(np.fromiter(reasons, np.int64), reasons.__getitem__)
