"""What the commands that answer with snapshots share: how much to compute, and writing it."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from streamminer.cli.options import SearchOptions
from streamminer.cli.output import Output
from streamminer.cli.progress import progress_bar
from streamminer.cli.settings import Settings
from streamminer.formats.writing import TABLE_ROWS, shown_rows
from streamminer.formats.writing.snapshots import write_snapshots
from streamminer.mining import wording
from streamminer.mining.snapshot import Snapshot
from streamminer.model.execution import Execution
from streamminer.model.query import Query

log = logging.getLogger(__name__)

CUT_SHORT = 3


@contextmanager
def searching(settings: Settings, query: Query, output: Output) -> Iterator[Execution]:
    """Shows progress, and asks the search for no more than the format will show."""
    execution = settings.build(SearchOptions).execution()
    measured = {"table": shown_rows(query), "html": TABLE_ROWS}.get(output.format, 0)
    with progress_bar("reading") as progress:
        yield replace(
            execution, progress=progress, measured=measured, item_utilities=output.format != "spmf"
        )


def write(
    snapshots: Sequence[Snapshot],
    output: Output,
    execution: Execution,
    *,
    title: str,
    bundles: Snapshot | None = None,
) -> int:
    """Gives the exit status. `title` and `bundles` are for the HTML report."""
    with output.opened() as file:
        if output.format == "html":
            from streamminer.web.report import write_report

            write_report(snapshots[0], file, title=title, bundles=bundles)
        else:
            write_snapshots(snapshots, output.format, file, execution.threads)
    if output.path:
        itemsets = wording.counted(sum(map(len, snapshots)), "itemset")
        what = {"table": "a table", "html": "a report"}.get(output.format, itemsets)
        log.info("wrote %s to %s", what, output.path)
    if output.path or output.format != "table":  # A table on the screen has said it already.
        for snapshot in snapshots:
            for warning in wording.warnings(snapshot):
                log.warning("%s", warning, extra={"key": snapshot.key})
    return 0 if all(snapshot.complete for snapshot in snapshots) else CUT_SHORT
