"""`streamminer demo`: the real service, on a simulated stream and a temporary state folder."""

import logging
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial

from rich.console import Group
from rich.text import Text

from streamminer.cli import story as plot
from streamminer.cli.live import LiveTable
from streamminer.cli.logs import is_terminal
from streamminer.cli.options import DemoOptions
from streamminer.cli.process import cleaned_up, stopped_by_signals
from streamminer.cli.progress import compile_notice
from streamminer.cli.settings import Settings
from streamminer.connectors.errors import BrokenStreamError
from streamminer.connectors.sink import Entry, Mark
from streamminer.formats.writing.table import snapshot_table
from streamminer.formats.writing.terminal import print_to
from streamminer.mining.snapshot import Snapshot
from streamminer.model.input_options import InputOptions
from streamminer.service.service import Service
from streamminer.web.options import HttpOptions
from streamminer.web.server import serving


def execute(_: list[str], settings: Settings) -> int:
    watched = is_terminal(sys.stdout)
    options = settings.build(DemoOptions)
    http = settings.build(HttpOptions, http=settings.get("http") or "0")
    story = plot.Story(options, endless=watched if options.endless is None else options.endless)
    table = LiveTable([plot.BUNDLES]) if watched else _Transcript(story)
    with _temporary_folder() as state, compile_notice(), ExitStack() as stack:
        service = Service(
            plot.stream_options(options.scenario, state),
            plot.QUERIES,
            input_options=InputOptions(key_by="key"),
            source=story,
            sink=table,
        )
        if not settings.get("log_level"):
            stack.enter_context(_without_service_log())
        stack.enter_context(stopped_by_signals(service.stop))
        stack.enter_context(service)
        service.subscribe(story.follow)
        url = stack.enter_context(serving(service, http))
        if watched:
            stack.enter_context(table.showing(service.status, partial(_notes, story, url)))
        else:
            print(f"Dashboard: {url}", flush=True)
        service.run()
    return 0


def _notes(story: plot.Story, url: str, snapshots: list[Snapshot]) -> list[Text]:
    address = Text.assemble("Dashboard: ", (url, "bold"), ("   Ctrl-C ends the demo.", "dim"))
    return [*(Text(story.caption(bundles), "cyan") for bundles in snapshots), address]


class _Transcript(LiveTable):
    """Off a terminal: the table before and after the promotion, and each step of the climb."""

    def __init__(self, story: plot.Story) -> None:
        super().__init__([plot.BUNDLES])
        self._story, self._told, self._caption = story, 0, ""

    def publish(self, entries: Sequence[Entry]) -> Mark:
        try:
            for entry in entries:
                mark = super().publish([entry])
                for bundles in self.snapshots():
                    self._tell(bundles)
        except OSError as error:
            raise BrokenStreamError(f"cannot write to standard output: {error.strerror}") from None
        return mark

    def _tell(self, bundles: Snapshot) -> None:
        seen, caption = plot.transactions_before(bundles), self._story.caption(bundles)
        if seen == self._told:
            return
        if caption != self._caption:
            sys.stdout.buffer.write(f"After {seen:,} transactions. {caption}\n".encode())
        if seen in (plot.PROMOTION_AT, plot.END):
            print_to(sys.stdout.buffer, Group("", snapshot_table(bundles), ""))
        sys.stdout.flush()
        self._told, self._caption = seen, caption


@contextmanager
def _temporary_folder() -> Iterator[str]:
    folder = tempfile.mkdtemp(prefix="streamminer-demo-")
    with cleaned_up(lambda: shutil.rmtree(folder, ignore_errors=True)):
        yield folder


@contextmanager
def _without_service_log() -> Iterator[None]:
    log = logging.getLogger("streamminer.service")
    log.setLevel(logging.WARNING)
    try:
        yield
    finally:
        log.setLevel(logging.NOTSET)
