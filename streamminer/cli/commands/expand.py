"""`streamminer expand`."""

import logging
from pathlib import Path

from streamminer.cli import results
from streamminer.cli.output import Output
from streamminer.cli.progress import compile_notice
from streamminer.cli.settings import Settings
from streamminer.formats.writing.decoding import read_snapshot
from streamminer.model.query import Query

log = logging.getLogger(__name__)


def execute(files: list[str], settings: Settings) -> int:
    limits, output = settings.build(Query), Output(settings, files)
    with compile_notice():
        with results.searching(settings, limits, output) as execution:
            closed = read_snapshot(files[0])
            if closed.key is not None or closed.name is not None:
                # The file may hold other keys and queries, and CSV or SPMF would not say.
                whose = {"key": closed.key, "query": closed.name}
                log.info("expanding the file's last snapshot", extra=whose)
            snapshot = closed.expand(limits.max_results, limits.time_limit, execution).snapshot
        return results.write([snapshot], output, execution, title=Path(files[0]).name)
