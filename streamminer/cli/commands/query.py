"""`streamminer query`."""

from msgspec.structs import replace

from streamminer.cli import asking, results
from streamminer.cli.hints import hint_at_bundles
from streamminer.cli.output import Output
from streamminer.cli.progress import compile_notice
from streamminer.cli.settings import Settings
from streamminer.formats.writing.decoding import decode_snapshot


def execute(_: list[str], settings: Settings) -> int:
    asked = settings.one_of("state", "url")
    query, output = settings.query(settings.get("name")), Output(settings)
    scope = {name: settings.get(name) for name in ("key", "since", "until")}
    with compile_notice():
        with results.searching(settings, query, output) as execution:
            if asked == "state":
                with asking.folder(settings, execution) as folder:
                    snapshot = folder.query(query, **scope, measured=execution.measured)
            else:
                # A service measures every itemset or none, so ask only if all will be shown.
                if query.count and query.count <= execution.measured:
                    query = replace(query, measures=True)
                snapshot = decode_snapshot(asking.service(settings).query(query, **scope))
        status = results.write([snapshot], output, execution, title=settings.get(asked))
    hint_at_bundles(snapshot, output)
    return status
