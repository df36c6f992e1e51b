"""`streamminer mine`."""

import logging
from pathlib import Path

from msgspec.structs import replace

from streamminer.cli import results
from streamminer.cli.hints import hint_at_bundles
from streamminer.cli.logs import notify
from streamminer.cli.near_names import hint_at_names
from streamminer.cli.output import Output
from streamminer.cli.progress import compile_notice
from streamminer.cli.settings import Settings
from streamminer.miner.once import load, load_keys
from streamminer.model.input_options import InputOptions
from streamminer.model.query import Query

log = logging.getLogger(__name__)


def execute(files: list[str], settings: Settings) -> int:
    query, options = settings.query(settings.get("name")), settings.build(InputOptions)
    key, dedupe = settings.get("key"), settings.get("dedupe")
    output = Output(settings, files)
    is_report, every_key = output.format == "html", options.key_by and key is None
    if is_report and every_key:
        log.info("the report covers all keys together; --key chooses one")
    with compile_notice():
        with results.searching(settings, query, output) as execution:
            bundles = None
            if every_key and not is_report:
                views = load_keys(files, options, dedupe=dedupe, notify=notify)
                snapshots = [view.mine(query, execution) for view in views]
            else:
                view = load(files, options, key=key, dedupe=dedupe, notify=notify)
                snapshots = [view.mine(query, execution)]
                hint_at_names(view, snapshots[0].absent_items)
                if is_report and (for_bundles := _bundles_of(query)):
                    bundles = view.mine(for_bundles, execution)
        title = ", ".join(Path(name).name for name in files if name != "-")
        status = results.write(snapshots, output, execution, title=title, bundles=bundles)
    hint_at_bundles(snapshots[0], output)
    return status


def _bundles_of(query: Query) -> Query | None:
    """What a report opens on, unless the user has chosen lengths or a support."""
    if query.min_length or query.max_length or query.min_support:
        return None
    return replace(query, min_length=2, min_support=2)
