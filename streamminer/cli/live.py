"""The sink on a terminal: the newest snapshot as a table that is redrawn in place."""

import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import msgspec
from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.live import Live
from rich.text import Text

from streamminer.cli.logs import is_terminal
from streamminer.cli.process import cleaned_up
from streamminer.connectors.sink import Entry, Mark
from streamminer.formats.writing.decoding import decode_snapshot
from streamminer.formats.writing.table import snapshot_table
from streamminer.mining.snapshot import Snapshot
from streamminer.mining.wording import counted
from streamminer.model.text import printable
from streamminer.service.status import Status

FRAMES_A_SECOND = 4


class _Heading(msgspec.Struct):
    name: str | None = None
    key: str | None = None
    sequence: int | None = None


class LiveTable:
    """A sink that keeps, of each query in `names`, the whole stream's newest snapshot."""

    def __init__(self, names: Sequence[str | None]) -> None:
        self._newest: dict[str | None, bytes | Snapshot | None] = dict.fromkeys(names)
        self._lock = threading.Lock()

    def resume(self, mark: Mark) -> Mark:
        return Mark(mark.number)

    def publish(self, entries: Sequence[Entry]) -> Mark:
        for entry in entries:
            heading = msgspec.json.decode(entry.payload, type=_Heading)
            if (
                heading.sequence is not None
                and heading.key is None
                and heading.name in self._newest
            ):
                with self._lock:
                    self._newest[heading.name] = entry.payload
        return Mark(entries[-1].number)

    def close(self) -> None:
        """The last table stays on the screen."""

    def snapshots(self) -> list[Snapshot]:
        """Decoded only now, as most of a fast stream's snapshots are never drawn."""
        with self._lock:
            for name, newest in self._newest.items():
                if isinstance(newest, bytes):
                    self._newest[name] = decode_snapshot(newest)
            return [newest for newest in self._newest.values() if isinstance(newest, Snapshot)]

    @contextmanager
    def showing(
        self,
        status: Callable[[], Status],
        notes: Callable[[list[Snapshot]], list[Text]] | None = None,
    ) -> Iterator[None]:
        """Draw until the block ends, with the service's status and `notes` below."""

        def screen() -> _Screen:
            snapshots = self.snapshots()
            return _Screen(snapshots, [_summary(status()), *(notes(snapshots) if notes else [])])

        console = Console(markup=False, highlight=False, emoji=False)
        live = Live(
            console=console,
            get_renderable=screen,
            refresh_per_second=FRAMES_A_SECOND,
            redirect_stdout=False,
            redirect_stderr=is_terminal(sys.stderr),
        )
        with cleaned_up(live.stop):
            live.start()
            yield


class _Screen:
    """Fits the terminal, because lines that have scrolled away cannot be redrawn."""

    def __init__(self, snapshots: list[Snapshot], footer: list[Text]) -> None:
        self._snapshots, self._footer = snapshots, Group(*footer)

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        def height(part: RenderableType) -> int:
            return len(console.render_lines(part, options.reset_height(), pad=False))

        room = (console.height - height(self._footer) - 1) // max(len(self._snapshots), 1) - 1
        for snapshot in self._snapshots:
            around = height(snapshot_table(snapshot, rows=1, compact=True)) - 1
            yield snapshot_table(snapshot, rows=max(room - around, 1), compact=True)
            yield Text()
        if not self._snapshots:
            yield Text("Waiting for the next snapshot.", "dim")
        yield self._footer


def _summary(status: Status) -> Text:
    parts = [status.state, counted(status.transactions, "transaction")]
    if status.state == "running":
        parts.append(f"{status.throughput:,.0f} a second")
    parts.append(counted(status.snapshots, "snapshot"))
    counts = {
        "waiting": status.triggers_waiting,
        "late": status.late,
        "set aside": status.set_aside,
    }
    parts += [f"{count:,} {what}" for what, count in counts.items() if count]
    summary = Text(" · ".join(parts), "dim")
    return summary.append(f"\n{printable(status.problem)}", "yellow") if status.problem else summary
