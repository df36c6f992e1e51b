"""The rules of windows, one message at a time, with lists. It imports nothing from the product.

Times are whole seconds.
"""

from dataclasses import dataclass, field


@dataclass(eq=False)
class Row:
    id: str | None
    key: str | None
    time: int
    lines: dict
    voided: bool = False


@dataclass
class Reference:
    count: int = 0
    span: int = 0
    every_count: int = 0
    every_span: int = 0
    grace: int = 0
    keyed: bool = False
    rows: list = field(default_factory=list)
    fired: list = field(default_factory=list)
    """The key, end and rows of each snapshot, apart from revisions."""
    closed: int | None = None
    late: int = 0
    _showing: set = field(default_factory=set)
    _changed: set = field(default_factory=set)

    def of(self, key):
        return [row for row in self.rows if key is None or row.key == key]

    def streams(self):
        return [None, *sorted({row.key for row in self.rows if row.key and self.keyed})]

    def sell(self, row):
        if row.id and any(_same(row, other) for other in self.rows):
            return
        if self.every_span:
            self._close_until(row.time - self.grace)
        self.rows.append(row)
        is_late = self._is_past(row) and not self.count
        self.late += is_late
        for key in self._owners(row):
            if is_late or self.count or not self.every_span:
                self._changed.add(key)
            if self.every_count and len(self.of(key)) % self.every_count == 0:
                self._fire_now(key)

    def void(self, id, key):
        def matches(row):
            return row.id == id and (row.key == key or (key is None and not self.keyed))

        found = [row for row in self._held(key if self.keyed else None) if matches(row)]
        if found:
            owners = [key for key in self._owners(found[-1]) if found[-1] in self._held(key)]
            found[-1].voided = True
            if self.count or not self.every_span or self._is_past(found[-1]):
                self._changed.update(owners)
        elif stored := [row for row in self.rows if matches(row)]:
            stored[-1].voided = True

    def end(self):
        if self.every_span and self.rows:
            last = self._after(max(row.time for row in self.rows))
            if self.span and self.closed < last:
                self._close_until(last - 1)
                self._showing.add(None)
            self._close_until(last)
        for key in () if self.every_span else self.streams():
            if key in self._changed:
                self._fire_now(key)

    def newest(self, key):
        """What a query on demand sees."""
        return self.window(key, max((row.time for row in self.rows), default=0) + 1)

    def window(self, key, end):
        rows = self.of(key)[-self.count :]
        if not self.count:
            rows = [
                r for r in rows if r.time < end and (not self.span or r.time >= end - self.span)
            ]
        return [row.lines for row in rows if not row.voided]

    def _held(self, key):
        rows = self.of(key)[-self.count :]
        if self.span and rows:
            end = max(row.time for row in (self.rows if self.every_span else rows)) + 1
            end = min(end, self._after(self.closed)) if self.every_span else end
            rows = [row for row in rows if row.time >= end - self.span]
        return [row for row in rows if not row.voided]

    def _owners(self, row):
        return [None, row.key] if self.keyed and row.key else [None]

    def _is_past(self, row):
        return self.closed is not None and row.time < self.closed

    def _after(self, time):
        return (time // self.every_span + 1) * self.every_span

    def _fire_now(self, key):
        end = max(row.time for row in self.of(key)) + 1
        self.fired.append((key, end if self.span else None, self.window(key, end)))
        self._changed.discard(key)

    def _close_until(self, time):
        if self.closed is None:
            self.closed = time // self.every_span * self.every_span
        while (end := self._after(self.closed)) <= time:
            for key in self.streams():
                start = end - (self.span or self.every_span)
                rows = () if self.count else self.of(key)
                active = any(start <= row.time < end and not row.voided for row in rows)
                if active or key in self._showing or (key in self._changed and not self.span):
                    self.fired.append((key, end, self.window(key, end)))
                self._showing = self._showing | {key} if active else self._showing - {key}
                self._changed.discard(key)
            self.closed = end


def _same(row, other):
    return (row.id, row.key, row.time, row.lines) == (other.id, other.key, other.time, other.lines)


def baskets_of(events, gap, cap):
    """Rows for events that come in time order: the closed ones, and those still open."""
    closed, open_ = [], []
    for event in events:
        due = sorted((b for b in open_ if b[0].time + gap < event.time), key=lambda b: b[0].time)
        closed += [row for row, _ in due]
        open_ = [basket for basket in open_ if basket not in due]
        basket = next((b for b in open_ if (b[0].id, b[0].key) == (event.id, event.key)), None)
        if basket is None:
            open_.append(basket := (Row(event.id, event.key, event.time, {}), []))
        row, members = basket
        members.append(event)
        row.time = event.time
        for item, utility in event.lines.items():
            row.lines[item] = row.lines.get(item, 0) + utility
        if len(members) >= cap:
            open_.remove(basket)
            closed.append(row)
    return closed, sorted((row for row, _ in open_), key=lambda row: row.time)
