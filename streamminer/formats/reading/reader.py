"""Files, data frames and lists of transactions to a batch."""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, groupby, islice
from os import PathLike
from typing import Any

import msgspec
import numpy as np

from streamminer.formats.reading.decoded import Decoded, Notify, Void
from streamminer.formats.reading.faults import settle
from streamminer.formats.reading.files import FilePath, as_utf8, detect_format, name_of, read_bytes
from streamminer.formats.reading.messages import MessageDecoder
from streamminer.formats.reading.named_fields import absence, found_in
from streamminer.formats.reading.names import note_letter_case
from streamminer.model.batch import Batch
from streamminer.model.errors import InputError
from streamminer.model.input_options import InputOptions

_MESSAGES_AT_ONCE = 5000


class Reader:
    """Reads whole sources. The first bad row stops it, unless `skip_bad` is set."""

    def __init__(self, options: InputOptions, notify: Notify | None = None) -> None:
        self._options = options
        self._notify = notify or (lambda _: None)
        self._decoder = MessageDecoder(options, notify, whole=True)
        self.labels = self._decoder.labels
        """Display names by item: the catalog's, and those of the tables read so far."""
        self._last_header: Sequence[str] | None = None
        self._unpriced: list[str] = []

    @property
    def priced(self) -> bool | None:
        """Whether lines are worth money or 1 a unit; None until a transaction has been read."""
        return self._decoder.priced

    @priced.setter
    def priced(self, priced: bool | None) -> None:
        self._decoder.priced = priced

    def read(self, source: Any) -> Decoded:
        """A path, `-`, a list of paths, a pandas or polars frame, or transactions."""
        self._decoder.valuation.follow_profits()
        was_priced, self._unpriced = self.priced, []
        try:
            decoded = self._read(source)
            if self.priced and self._unpriced:
                raise InputError(f"{self._unpriced[0]} has no prices, but another file has")
        except InputError:
            self.priced = was_priced
            raise
        if self.priced is None and len(decoded.batch):
            self.priced = False
        return decoded

    def _read(self, source: Any) -> Decoded:
        if isinstance(source, str | PathLike):
            return self._files([source])
        if _is_frame(source):
            return self._frame(source)
        if isinstance(source, Mapping):
            source = [source]
        if not isinstance(source, Iterable) or isinstance(source, bytes):
            kind = type(source).__name__
            raise InputError(f"expected a path, a data frame or transactions, not {kind}")
        given = list(source)
        if given and all(isinstance(each, str | PathLike) for each in given):
            return self._files(given)
        return self._messages(given, lambda number: f"transaction {number + 1}")

    def _files(self, paths: Sequence[FilePath]) -> Decoded:
        parts = []
        for kind, files in groupby(map(self._open, paths), lambda file: _family(file[0])):
            if kind == "table":
                from streamminer.formats.reading.table_files import load_table

                parts.append(self._tables(load_table(*file, self._options) for file in files))
            else:
                read = self._json_lines if kind == "jsonl" else self._spmf
                parts += [
                    read(as_utf8(data, name, self._options.encoding), name)
                    for _, name, data in files
                ]
        return _join(parts)

    def _open(self, path: FilePath) -> tuple[str, str, bytes]:
        data = read_bytes(path)
        return detect_format(path, self._options, data), name_of(path), data

    def _spmf(self, text: bytes, name: str) -> Decoded:
        from streamminer.formats.reading.spmf import read_spmf

        batch = read_spmf(text, name, self._options, self._decoder.valuation, self._notify)
        self._note_if_unpriced(name, len(batch))
        return Decoded(batch)

    def _note_if_unpriced(self, name: str, rows: int) -> None:
        if rows and not self.priced and not self._options.profits:
            self._unpriced.append(name)

    def _frame(self, frame: Any) -> Decoded:
        from streamminer.formats.reading.frames import frame_table, whole_transactions

        if (transactions := whole_transactions(frame)) is not None:
            return self._read(transactions)
        table = frame_table(frame)
        decoded = self._tables([table], is_new=table.header != self._last_header)
        self._last_header = table.header
        return decoded

    def _tables(self, tables: Iterable[Any], *, is_new: bool = True) -> Decoded:
        from streamminer.formats.reading.baskets import group_lines
        from streamminer.formats.reading.line_items import read_lines

        options, valuation = self._options, self._decoder.valuation
        parts = []
        for table in tables:
            if lines := read_lines(table, options, valuation, self._notify, is_new=is_new):
                parts.append(lines)
                self._note_if_unpriced(table.name, len(lines.items))
        return Decoded(group_lines(parts, options, self._notify))

    def _json_lines(self, text: bytes, name: str) -> Decoded:
        elements = document_elements(text)
        messages, unit = (
            (text.split(b"\n"), "line") if elements is None else (elements, "transaction")
        )
        decoded = self._messages(messages, lambda number: f"{name}, {unit} {number + 1}")
        if len(decoded.batch):
            if absent := absence(self._options, found_in(decoded.batch, self._options)):
                raise InputError(f"{name}: {absent}")
            note_letter_case(name, decoded.batch.names, self._notify)
            self._note_if_unpriced(name, len(decoded.batch))
            if name in self._unpriced:
                self._notify(f"{name}: no prices, so each unit is worth 1")
        return decoded

    def _messages(self, messages: Sequence[Any], place: Callable[[int], str]) -> Decoded:
        parts, unpriced = [], 0
        for chunk in _chunks(messages):
            parts.append(self._decoder.decode(chunk))
            unpriced += not self._decoder.priced
        if self._decoder.priced:  # What came before the first price lacks one.
            parts[:unpriced] = map(self._decoder.decode, islice(_chunks(messages), unpriced))
        refused = [(n, part.rejects[0]) for n, part in enumerate(parts) if part.rejects]
        if refused:
            number, reject = refused[0]
            first = f"{place(number * _MESSAGES_AT_ONCE + reject.message)}: {reject.reason}"
            count = sum(len(part.rejects) for part in parts)
            settle(first, count, self._options.skip_bad, self._notify)
        return _join(parts, _MESSAGES_AT_ONCE)


def _family(kind: str) -> str:
    return kind if kind in ("jsonl", "spmf") else "table"


def _is_frame(source: Any) -> bool:
    """Without importing either library: whoever has a frame has done that."""
    libraries = filter(None, map(sys.modules.get, ("pandas", "polars")))
    kinds = [getattr(each, kind, ()) for each in libraries for kind in ("DataFrame", "LazyFrame")]
    return isinstance(source, tuple(kinds))


def _chunks(messages: Sequence[Any]) -> Iterator[Sequence[Any]]:
    for start in range(0, len(messages), _MESSAGES_AT_ONCE):
        yield messages[start : start + _MESSAGES_AT_ONCE]


def document_elements(text: bytes) -> list[bytes] | None:
    """The transactions of a file that is one JSON value, however it is laid out; else None."""
    try:
        if text[:100].lstrip().startswith(b"["):
            elements = list(map(bytes, msgspec.json.decode(text, type=list[msgspec.Raw])))
            return elements if all(element[:1] in b"{[" for element in elements) else [text]
        if text[:100].split(b"\n")[0].strip() == b"{":
            return [bytes(msgspec.json.decode(text, type=msgspec.Raw))]
    except (msgspec.DecodeError, RecursionError):
        pass
    return None


def _join(parts: Sequence[Decoded], messages_each: int = 0) -> Decoded:
    if len(parts) == 1:
        return parts[0]
    batch = Batch.concat([part.batch for part in parts])
    if all(part.origins is None for part in parts):
        return Decoded(batch)
    voids: list[Void] = []
    origins, rows = [], 0
    for number, part in enumerate(parts):
        first = number * messages_each
        voids += [v._replace(row=v.row + rows, message=v.message + first) for v in part.voids]
        own = np.arange(len(part.batch)) if part.origins is None else part.origins
        origins.append(own + first)
        rows += len(part.batch)
    payloads = chain.from_iterable(part.payloads or [b""] * len(part.batch) for part in parts)
    return Decoded(batch, voids, (), np.concatenate(origins), list(payloads))
