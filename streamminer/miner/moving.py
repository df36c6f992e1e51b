"""A window that moves as transactions are added."""

import threading
import time
from collections.abc import Iterable
from os import PathLike
from typing import Any, Self

from streamminer.formats.reading.decoded import Decoded
from streamminer.formats.reading.reader import Reader
from streamminer.miner.once import admit, log
from streamminer.mining.snapshot import Snapshot
from streamminer.model.answers import Explanation, Suggestions
from streamminer.model.batch import NO_TIME, Batch
from streamminer.model.errors import InputError
from streamminer.model.execution import Execution
from streamminer.model.input_options import InputOptions
from streamminer.model.options import build_options
from streamminer.model.query import Query
from streamminer.model.times import time_zone
from streamminer.store.history import Time, parse_span, stored_batches
from streamminer.store.marks import Head, Settings
from streamminer.store.recovery import newest_stream
from streamminer.store.store import Store
from streamminer.windows.headroom import Headroom
from streamminer.windows.intake import Admitted, Intake
from streamminer.windows.key_limit import check_new_keys
from streamminer.windows.ledger import Window
from streamminer.windows.options import Size, WindowOptions, parse_extent
from streamminer.windows.plan import Plan
from streamminer.windows.record import Signal
from streamminer.windows.stream import Stream
from streamminer.windows.view import Ranking, View, window_of


class Miner:
    """Keeps the last `window` of transactions indexed: a count, or a span such as "1h".

    With `state`, a folder, each `add` is on disk when it returns, and a new Miner goes on from
    there. `options` are those of input. Any thread may call it.
    """

    def __init__(
        self,
        window: Size = None,
        *,
        state: str | PathLike[str] | None = None,
        dedupe: Size = None,
        threads: int | None = None,
        cluster: Any = None,
        refresh: bool = True,
        **options: Any,
    ) -> None:
        self._store: Store | None = None
        sizes = build_options(WindowOptions, {"window": window, "dedupe": dedupe})
        reading = InputOptions.of(**options)
        self._plan = Plan(
            window=parse_extent(sizes.window, "--window"),
            timezone=reading.timezone,
            keyed=bool(reading.key_by),
            decimals=reading.decimals,
        )
        self._reader, self._lock = Reader(reading, log.info), threading.RLock()
        self._execution = Execution(threads=threads, cluster=cluster, refresh=refresh)
        self._headroom, self._head = Headroom(), Head()
        self._intake, self._stream = Intake(reading, dedupe=sizes.dedupe), Stream(self._plan)
        self._labels_saved = 0
        if state is not None:
            settings = Settings(plan=self._plan, input=reading, dedupe=sizes.dedupe)
            self._store = Store(state, settings)
            self._restore(self._store)

    def add(self, transactions: Any) -> int:
        """Take transactions, a data frame or files, all or nothing; give how many counted."""
        with self._lock:
            was_priced, decoded = self._reader.priced, self._reader.read(transactions)
            try:
                self._check(decoded.batch)
            except BaseException:
                self._reader.priced = was_priced
                raise
            return self._take(decoded, None)

    def flush(self) -> int:
        """With `events`, close every open basket; give how many there were."""
        with self._lock:
            return self._take(Decoded(Batch.empty()), "end")

    def mine(
        self, *, key: str | None = None, since: Time = None, until: Time = None, **query: Any
    ) -> Snapshot:
        """The window's itemsets, or with `state` those of stored times `[since, until)`."""
        asked = Query.of(**query)
        with self._lock:
            is_live = since is None and until is None
            window = self._window(key) if is_live else self._stored_window(key, since, until)
            return self._view(window).mine(asked, self._execution)

    def explain(self, *items: str | Iterable[str], key: str | None = None) -> Explanation:
        """Any itemset's worth in the window, with its trend over stored history, if any."""
        with self._lock:
            window = self._window(key)
            history = None if self._store is None else stored_batches(self._store, window.key)
            return self._view(window).explain(_names(items), history)

    def suggest(
        self,
        *basket: str | Iterable[str],
        key: str | None = None,
        top: int = 10,
        by: Ranking = "utility",
        min_support: int = 1,
    ) -> Suggestions:
        """The items to offer next to someone who has this basket."""
        with self._lock:
            return self._view(self._window(key)).suggest(_names(basket), top, by, min_support)

    def keys(self) -> list[str]:
        with self._lock:
            return sorted(key for key in self._stream.ledger.tracks if key is not None)

    def close(self) -> None:
        """Free the state folder for another writer."""
        if self._store is not None:
            self._store.close()

    def __len__(self) -> int:
        with self._lock:
            return len(self._window(None).live)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __del__(self) -> None:
        if hasattr(self, "_store"):
            self.close()

    def __repr__(self) -> str:
        return f"<Miner of {len(self):,} transactions, window={self._plan.window.text}>"

    def _check(self, batch: Batch) -> None:
        if self._plan.window.span and (batch.times == NO_TIME).any():
            raise InputError("a transaction has no time, which a window of time needs")
        if self._plan.keyed:
            check_new_keys(self._stream.ledger.tracks, batch)
        self._headroom.check(self._stream.ledger, batch)

    def _take(self, decoded: Decoded, signal: Signal | None) -> int:
        try:
            admitted = admit(self._intake, decoded, signal=signal)
            if self._store is None:
                self._skim(admitted)
            else:
                self._save(self._store, admitted)
        except BaseException:
            if self._store is not None:
                self._restore(self._store)
            raise
        self._stream.voided.clear()
        self._stream.ledger.index()
        return sum(len(record.batch) for record in admitted.records)

    def _skim(self, admitted: Admitted) -> None:
        for record in admitted.records:
            self._stream.skim(record)

    def _save(self, store: Store, admitted: Admitted) -> None:
        self._head.priced = self._reader.priced
        self._head.open_baskets = self._intake.open_baskets
        with store.database.transaction():
            store.append(admitted, self._head, time.time_ns() // 1000)
            # Only now, so that a void can find a sale of the same call in the store.
            self._skim(admitted)
            store.save_checkpoint(store.log.last_number(), self._stream)
            progress = store.progress()
            progress.window_transactions = len(self._window(None).live)
            store.database.put("progress", progress)
            if len(self._reader.labels) != self._labels_saved:
                store.save_labels(self._reader.labels)
        self._labels_saved = len(self._reader.labels)

    def _restore(self, store: Store) -> None:
        self._head = store.head()
        self._reader.priced = self._head.priced
        self._intake = store.restore_intake(self._head)
        self._stream = newest_stream(store, keep_tree=True)
        self._reader.labels.update(store.labels() | self._reader.labels)
        self._stream.ledger.index()

    def _window(self, key: str | None) -> Window:
        return self._stream.ledger.newest(None if key is None else str(key))

    def _stored_window(self, key: str | None, since: Time, until: Time) -> Window:
        if self._store is None:
            raise InputError("since and until read stored history: give the Miner a state folder")
        key, span = None if key is None else str(key), parse_span(self._store, since, until)
        return window_of(stored_batches(self._store, key, span), self._plan.decimals, key, *span)

    def _view(self, window: Window) -> View:
        return View(window, self._reader.labels, time_zone(self._plan.timezone))


def _names(items: Iterable[str | Iterable[str]]) -> list[str]:
    """Items may be given one by one, or in a list."""
    groups = ([item] if isinstance(item, str | int) else item for item in items)
    return [str(name) for group in groups for name in group]
