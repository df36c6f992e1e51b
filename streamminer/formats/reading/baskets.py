"""Groups the lines of tables into transactions, in order of time."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from streamminer.formats.reading.columns import Column, run_starts
from streamminer.formats.reading.decoded import Notify
from streamminer.formats.reading.faults import quote, settle
from streamminer.formats.reading.line_items import Lines
from streamminer.formats.reading.numbering import number_rows
from streamminer.formats.reading.timestamps import local_days
from streamminer.model.arrays import Int64s, Texts, offsets_of, pick_rows
from streamminer.model.batch import NO_TIME, Batch, merge_names
from streamminer.model.errors import InputError
from streamminer.model.input_options import MAX_LINES, InputOptions
from streamminer.model.times import HOUR, format_time, time_zone

# A visit may run past midnight, but one that also lasts this long is likelier a reused number.
_LONGEST_ACROSS_MIDNIGHT = 4 * HOUR


def group_lines(parts: Sequence[Lines], options: InputOptions, notify: Notify) -> Batch:
    """A basket takes the time of its last line. With `events`, each line stays a row."""
    parts = [part for part in parts if len(part.items)]
    if not parts:
        return Batch.empty()
    lines = _concat(parts)
    count = len(lines.items)
    times = np.full(count, NO_TIME) if lines.times is None else lines.times
    files = np.repeat(np.arange(len(parts)), [len(p.items) for p in parts]) if parts[1:] else None
    if options.events:
        offsets, order = np.arange(count + 1), _time_order(times)
    else:
        scopes = [files] if options.id_scope == "file" and files is not None else []
        if options.id_scope == "day":
            scopes.append(_days(lines, options))
        offsets, order = _receipts([*lines.id_parts, *filter(None, [lines.keys])], scopes, times)

    def grouped(values: np.ndarray) -> np.ndarray:
        return values if order is None else values[order]

    heads = offsets[:-1] if order is None else order[offsets[:-1]]
    ids = _objects(lines.id_parts, heads)
    keys = lines.keys and _objects([lines.keys], heads)
    times = grouped(times)
    latest = np.maximum.reduceat(times, offsets[:-1])
    batch = Batch(
        lines.names, offsets, grouped(lines.items), grouped(lines.utilities), latest, ids, keys
    )
    if options.id_scope is None and not options.events:
        _refuse_several_days(batch, ids, times, lines, options)
        for title, column in lines.places.items():
            _refuse_several_places(
                offsets, ids, grouped(column.distinct().row_codes()), title, lines
            )
        if files is not None and len(joined := _varying(grouped(files), offsets)):
            notify(
                f"joined the rows of {len(joined):,} receipts found in several files, such as "
                f"{quote(ids[joined[0]])}; if each file numbers its own, give --id-scope file"
            )
    return _without_oversized(batch, ids, lines, options, notify)


def _concat(parts: Sequence[Lines]) -> Lines:
    if len(parts) == 1:
        return parts[0]
    sizes = [len(part.items) for part in parts]
    no_key = Column(pl.Series([None], dtype=pl.String))
    keys = [p.keys or no_key.take(np.zeros(n, np.int64)) for p, n in zip(parts, sizes, strict=True)]
    times = [
        np.full(n, NO_TIME) if p.times is None else p.times
        for p, n in zip(parts, sizes, strict=True)
    ]
    shared = [title for title in parts[0].places if all(title in part.places for part in parts)]
    return Lines(
        f"{parts[0].source} and the other files",
        *merge_names([(part.names, part.items) for part in parts]),
        np.concatenate([part.utilities for part in parts]),
        np.concatenate(times) if any(part.times is not None for part in parts) else None,
        [Column.concat(same) for same in zip(*(part.id_parts for part in parts), strict=True)],
        Column.concat(keys) if any(part.keys for part in parts) else None,
        {title: Column.concat([part.places[title] for part in parts]) for title in shared},
        parts[0].id_title,
    )


def _days(lines: Lines, options: InputOptions) -> Int64s:
    if lines.times is None:
        raise InputError(f"{lines.source}: --id-scope day needs dates: name them with --time")
    return local_days(lines.times, time_zone(options.timezone))


def _receipts(
    columns: list[Column], scopes: list[Int64s], times: Int64s
) -> tuple[Int64s, Int64s | None]:
    """Offsets of the receipts in order of time, and the order of lines for that, unless it is so.

    It works on runs of lines, as those of a receipt mostly stand together.
    """
    heads = np.flatnonzero(run_starts([*map(Column.row_codes, columns), *scopes]))
    runs = np.append(heads, len(times))
    parts = [column.take(heads).distinct().row_codes() for column in columns]
    receipts, firsts = number_rows(*parts, *(each[heads] for each in scopes))
    latest = np.full(len(firsts), NO_TIME)
    np.maximum.at(latest, receipts, np.maximum.reduceat(times, heads))
    if (by_time := _time_order(latest)) is not None:
        receipts = np.argsort(by_time)[receipts]
    elif len(firsts) == len(heads):
        return runs, None
    offsets, order = pick_rows(runs, np.sort(receipts << 32 | np.arange(len(heads))) & 0xFFFFFFFF)
    return offsets[offsets_of(np.bincount(receipts))], order


def _time_order(times: Int64s) -> Int64s | None:
    return None if (times[1:] >= times[:-1]).all() else np.argsort(times, kind="stable")


def _objects(columns: Sequence[Column], rows: Int64s) -> Texts:
    if len(columns) == 1 and len(columns[0].values) < len(rows):
        return columns[0].values.to_numpy()[columns[0].row_codes()[rows]]
    if len(columns) == 1:
        return columns[0].at(rows).to_numpy()
    parts = [pl.lit(column.at(rows)) for column in columns]
    return pl.select(pl.concat_str(parts, separator="/")).to_series().to_numpy()


def _varying(values: Int64s, offsets: Int64s) -> Int64s:
    """The rows within which the value changes."""
    changes = values[1:] != values[:-1]
    changes[offsets[1:-1] - 1] = False
    return np.unique(np.searchsorted(offsets, np.flatnonzero(changes), "right") - 1)


def _refuse_several_days(
    batch: Batch, ids: Texts, times: Int64s, lines: Lines, options: InputOptions
) -> None:
    if not len(_varying(times, batch.offsets)):
        return
    known = np.where(times == NO_TIME, np.iinfo(np.int64).max, times)
    earliest = np.minimum.reduceat(known, batch.offsets[:-1])
    rows = np.flatnonzero(earliest < batch.times)
    rows = rows[batch.times[rows] - earliest[rows] > _LONGEST_ACROSS_MIDNIGHT]
    zone = time_zone(options.timezone)
    rows = rows[local_days(earliest[rows], zone) != local_days(batch.times[rows], zone)]
    if len(rows):
        first, last = (format_time(int(t[rows[0]]), zone)[:10] for t in (earliest, batch.times))
        raise InputError(
            f"{lines.source}: {lines.id_title} {quote(ids[rows[0]])} has rows on {first} and "
            f"{last}; if numbers are reused give --id-scope day (or --transaction twice, for the "
            "date and the number), if it is one long transaction --id-scope all, "
            "or for visits --events"
        )


def _refuse_several_places(
    offsets: Int64s, ids: Texts, places: Int64s, title: str, lines: Lines
) -> None:
    if len(rows := _varying(places, offsets)):
        raise InputError(
            f"{lines.source}: {lines.id_title} {quote(ids[rows[0]])} has rows with more than one "
            f"{title}; if each numbers its own give --transaction {title} --transaction "
            f"{lines.id_title} (or --key-by {title}), else --id-scope all"
        )


def _without_oversized(
    batch: Batch, ids: Texts, lines: Lines, options: InputOptions, notify: Notify
) -> Batch:
    lengths = np.diff(batch.offsets)
    oversized = np.flatnonzero(lengths > MAX_LINES)
    if not len(oversized):
        return batch
    first = f"{lines.source}, {lines.id_title} {quote(ids[oversized[0]])}"
    reason = f"{first}: more than the limit of {MAX_LINES:,} items"
    settle(reason, int(lengths[oversized].sum()), options.skip_bad, notify)
    return batch.take(np.flatnonzero(lengths <= MAX_LINES))
