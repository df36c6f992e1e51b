"""`streamminer run`."""

import logging
import sys
from contextlib import ExitStack
from typing import Any

from streamminer.cli.logs import is_terminal, notify
from streamminer.cli.options import SearchOptions
from streamminer.cli.process import stopped_by_signals
from streamminer.cli.progress import compile_notice
from streamminer.cli.settings import Settings
from streamminer.connectors.options import KafkaOptions
from streamminer.model.errors import InputError
from streamminer.model.input_options import InputOptions
from streamminer.service.options import StreamOptions
from streamminer.service.running import Running
from streamminer.service.service import Service
from streamminer.web.options import HttpOptions

log = logging.getLogger(__name__)


def execute(_: list[str], settings: Settings) -> int:
    options = settings.build(StreamOptions)
    if not options.source:
        raise InputError("give a SOURCE: a file, - for standard input, or kafka://host:port/topic")
    queries, http = settings.queries(), settings.build(HttpOptions)
    table = None
    if options.to == "-" and options.group is None and is_terminal(sys.stdout):
        from streamminer.cli.live import LiveTable

        table = LiveTable(list(queries))
    parts: dict[str, Any] = {
        "input_options": settings.build(InputOptions),
        "kafka": settings.build(KafkaOptions),
        "execution": settings.build(SearchOptions).execution(),
    }
    service: Running
    if options.group is None:
        service = Service(options, queries, **parts, notify=notify, sink=table)
    else:
        from streamminer.service.group.service import GroupService

        service = GroupService(options, queries, **parts)
    with stopped_by_signals(service.stop), service, compile_notice(), ExitStack() as shown:
        if http.http is not None:
            from streamminer.web.server import serving

            url = shown.enter_context(serving(service, http))
            log.info("serving the dashboard", extra={"url": url})
        if table:
            shown.enter_context(table.showing(service.status))
        service.run()
    return 0
