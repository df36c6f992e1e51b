"""Turns a document's lists of records into checked columns."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import chain, count, takewhile
from operator import attrgetter
from typing import Any

import msgspec
import numpy as np

from streamminer.formats.writing.schema import ItemsetRecord, LeftRecord, MovedRecord
from streamminer.mining.snapshot import Measures
from streamminer.model.arrays import Flags, Int64s, offsets_of
from streamminer.model.errors import InputError
from streamminer.model.itemsets import Itemsets
from streamminer.model.money import DEFAULT_DECIMALS, MAX_DECIMALS, MAX_UNITS, to_units

BLOCK_ROWS = 300
"""Few enough that a block's lists are gone before they set off the garbage collector."""
_EXACT_IN_FLOAT = 2.0**50
"""Below this many units, a decimal read as a float and scaled rounds to the right integer."""

Block = list[Any]


class Records:
    """Reads the records of one document, whose header has the amounts `stated`."""

    def __init__(
        self,
        codec: Any,
        decimals: int | None,
        stated: list[Decimal],
        itemsets: Sequence[msgspec.Raw],
    ) -> None:
        self._codec = codec
        self._floats_will_do = decimals is not None
        _check_amounts(stated)
        if decimals is None:
            decoder = self._decoder(ItemsetRecord, Decimal)
            blocks = (_decode(decoder, itemsets, start, "itemsets") for start in _starts(itemsets))
            decimals = _decimals_for(chain(stated, chain.from_iterable(map(_amounts, blocks))))
        self.decimals = decimals

    def itemsets(
        self, raws: Sequence[msgspec.Raw], kind: Any = ItemsetRecord, where: str = "itemsets"
    ) -> tuple[Itemsets, Measures | None]:
        if not raws:
            return Itemsets.empty(), None
        numbers: dict[str, int] = defaultdict(count().__next__)
        parts = []
        measured: list[tuple[float, float]] = []
        for start, block, units in self._blocks(raws, kind, where, _amounts):
            parts.append(_columns(block, units, numbers))
            if len(measured) == start:
                with_bond = takewhile(lambda record: None not in (record.bond, record.lift), block)
                measured += [(record.bond, record.lift) for record in with_bond]
        lengths, unit_lengths, items, utilities, supports, item_units = map(
            np.concatenate, zip(*parts, strict=True)
        )
        has_units = len(item_units) > 0
        if has_units:
            _refuse(unit_lengths != lengths, where, "needs one of item_utilities for each item")
        columns = (items, utilities, supports, item_units if has_units else None)
        found = _in_name_order(Itemsets(list(numbers), offsets_of(lengths), *columns), where)
        _check_numbers(found, where)
        if not measured:
            return found, None
        bonds, lifts = np.array(measured, np.float64).T
        return found, Measures(bonds, lifts)

    def left(self, raws: Sequence[msgspec.Raw]) -> Itemsets:
        return self.itemsets(raws, LeftRecord, "changes.left")[0]

    def previous_units(self, moved: Sequence[msgspec.Raw], utilities: Int64s) -> Int64s:
        """An itemset that has not entered, risen or fallen has kept its utility."""
        previous = utilities.copy()
        for _, block, units in self._blocks(moved, MovedRecord, "changes", _previous_utilities):
            rows = np.fromiter(map(attrgetter("index"), block), np.int64)
            if rows.max() >= len(previous):
                raise InputError(f"changes: there is no itemset with index {rows.max()}")
            previous[rows] = units
        return previous

    def _blocks(
        self,
        raws: Sequence[msgspec.Raw],
        kind: Any,
        where: str,
        amounts: Callable[[Block], Iterable[Any]],
    ) -> Iterator[tuple[int, Block, Int64s]]:
        """Each block's place, its records, and its amounts in units."""
        quick, exact = self._decoder(kind, float), self._decoder(kind, Decimal)
        scale = 10.0**self.decimals
        for start in _starts(raws):
            if self._floats_will_do:
                block = _decode(quick, raws, start, where)
                values = np.fromiter(amounts(block), np.float64)
                if (np.abs(values) < _EXACT_IN_FLOAT / scale).all():
                    units = np.rint(values * scale)
                    if (units / scale == values).all():
                        yield start, block, units.astype(np.int64)
                        continue
            block = _decode(exact, raws, start, where)
            decimal_values = _check_amounts(list(amounts(block)))
            rounded = [to_units(value, self.decimals) for value in decimal_values]
            yield start, block, np.array(rounded, np.int64)

    def _decoder(self, kind: Any, amount: type) -> Any:
        return self._codec.Decoder(kind[amount], strict=False)


def _starts(raws: Sequence[msgspec.Raw]) -> range:
    return range(0, len(raws), BLOCK_ROWS)


def _decode(decoder: Any, raws: Sequence[msgspec.Raw], start: int, where: str) -> Block:
    block: Block = []
    try:
        block.extend(map(decoder.decode, raws[start : start + BLOCK_ROWS]))
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"{where}[{start + len(block)}]: {error}") from None
    return block


def _utilities(block: Block) -> Iterable[Any]:
    return map(attrgetter("utility"), block)


def _previous_utilities(block: Block) -> Iterable[Any]:
    return (record.previous_utility or Decimal(0) for record in block)


def _amounts(block: Block) -> Iterable[Any]:
    """Every record's utility, then all their item utilities."""
    return chain(_utilities(block), *filter(None, map(attrgetter("item_utilities"), block)))


def _check_amounts(amounts: list[Decimal]) -> list[Decimal]:
    for amount in amounts:
        if not amount.is_finite() or abs(amount.adjusted()) > 100:
            raise InputError(f"{amount} is not an amount")
    return amounts


def _decimals_for(amounts: Iterable[Decimal]) -> int:
    """The default, or more if an amount has more, or fewer if an amount is too large for it."""
    distinct = _check_amounts([Decimal(text) for text in set(map(str, amounts))])
    needed = max(len(f"{amount:f}".partition(".")[2].rstrip("0")) for amount in distinct)
    decimals = min(max(needed, DEFAULT_DECIMALS), MAX_DECIMALS)
    largest = max(map(abs, distinct))
    while decimals > needed and largest * 10**decimals >= MAX_UNITS:
        decimals -= 1
    return decimals


def _columns(block: Block, units: Int64s, numbers: dict[str, int]) -> tuple[np.ndarray, ...]:
    names = list(map(attrgetter("items"), block))
    return (
        np.fromiter(map(len, names), np.int64),
        np.array([len(record.item_utilities or ()) for record in block], np.int64),
        np.fromiter(map(numbers.__getitem__, chain.from_iterable(names)), np.int32),
        units[: len(block)],
        np.fromiter(map(attrgetter("support"), block), np.int64),
        units[len(block) :],
    )


def _in_name_order(found: Itemsets, where: str) -> Itemsets:
    """Number the names in sorted order, and sort the items of any itemset that needs it."""
    order = sorted(range(len(found.names)), key=found.names.__getitem__)
    items = np.argsort(order).astype(np.int32)[found.items]
    units = found.item_utilities
    if _out_of_order(found.offsets, items).any():
        entries = np.lexsort((items, np.repeat(np.arange(len(found)), np.diff(found.offsets))))
        items, units = items[entries], None if units is None else units[entries]
        _refuse(_out_of_order(found.offsets, items), where, "has an item twice")
    return replace(found, names=sorted(found.names), items=items, item_utilities=units)


def _out_of_order(offsets: Int64s, items: np.ndarray) -> Flags:
    descends = np.append(items[:-1] >= items[1:], False)
    descends[offsets[1:] - 1] = False
    flags: Flags = np.logical_or.reduceat(descends, offsets[:-1])
    return flags


def _check_numbers(found: Itemsets, where: str) -> None:
    _refuse(found.utilities <= 0, where, "has a utility that is not positive")
    _refuse(found.supports == 0, where, "has a support of 0")
    if found.item_utilities is not None:
        sums = np.add.reduceat(found.item_utilities, found.offsets[:-1])
        _refuse(sums != found.utilities, where, "has item_utilities that do not add up to utility")


def _refuse(faults: Flags, where: str, fault: str) -> None:
    if faults.any():
        raise InputError(f"{where}[{faults.argmax()}] {fault}")
