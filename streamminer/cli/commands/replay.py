"""`streamminer replay`."""

import logging

from msgspec.structs import asdict

from streamminer.cli.logs import notify
from streamminer.cli.options import ReplayOptions
from streamminer.cli.progress import progress_bar
from streamminer.cli.settings import Settings
from streamminer.connectors.options import KafkaOptions
from streamminer.connectors.replay import replay
from streamminer.model.errors import InputError
from streamminer.model.input_options import InputOptions

log = logging.getLogger(__name__)


def execute(files: list[str], settings: Settings) -> int:
    # In a config file or environment shared with `run`, `to` is where the snapshots go.
    if "to" not in settings.flags:
        raise InputError("give --to kafka://host:port/topic on the command line")
    options = settings.build(ReplayOptions)
    with progress_bar("sending"):
        sent = replay(
            files,
            **asdict(options),
            input_options=settings.build(InputOptions),
            kafka=settings.build(KafkaOptions),
            notify=notify,
        )
    log.info("sent %s transactions to %s", f"{sent:,}", options.to)
    return 0
