"""Opens what a question is put to: files, a state folder or a running service.

Each is imported only if it is chosen, so that `--url` does not wait for the miner to load.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from streamminer.cli.logs import notify
from streamminer.cli.progress import compile_notice, progress_bar
from streamminer.cli.settings import Settings
from streamminer.model.execution import Execution
from streamminer.model.input_options import InputOptions

if TYPE_CHECKING:
    from streamminer.service.folder import StateFolder
    from streamminer.web.client import Client
    from streamminer.windows.view import View


@contextmanager
def files(settings: Settings) -> Iterator["View"]:
    from streamminer.miner.once import load

    paths, options = list(settings.get("file")), settings.build(InputOptions)
    key, dedupe = settings.get("key"), settings.get("dedupe")
    with compile_notice(), progress_bar("reading"):
        yield load(paths, options, key=key, dedupe=dedupe, notify=notify)


@contextmanager
def folder(settings: Settings, execution: Execution | None = None) -> Iterator["StateFolder"]:
    from streamminer.service.folder import StateFolder

    path = settings.get(settings.one_of("state"))
    with compile_notice(), StateFolder(path, execution=execution or Execution()) as opened:
        yield opened


def service(settings: Settings) -> "Client":
    from streamminer.web.client import Client

    return Client(settings.get("url"), settings.get("http_token"))
