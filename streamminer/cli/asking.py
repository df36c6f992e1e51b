"""Puts a question to files, a state folder or a running service.

Each is imported only if it is chosen, so that `--url` does not wait for the miner to load.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from streamminer.cli.logs import notify
from streamminer.cli.near_names import hint_at_names
from streamminer.cli.output import Output
from streamminer.cli.progress import compile_notice, progress_bar
from streamminer.cli.settings import Settings
from streamminer.formats.writing.answers import Answer, decode_answer, write_answer
from streamminer.model.execution import Execution
from streamminer.model.input_options import InputOptions

if TYPE_CHECKING:
    from streamminer.service.folder import StateFolder
    from streamminer.web.client import Client
    from streamminer.windows.view import View


def about_items(
    settings: Settings, question: str, kind: type[Answer], items: list[str], **options: Any
) -> None:
    """Ask and write the answer. `question` is a method of a view, a folder and a client alike."""
    asked, key = settings.one_of("file", "state", "url"), settings.get("key")
    output = Output(settings, settings.get("file") or ())
    if asked == "file":
        with _files(settings) as view:
            answer = getattr(view, question)(items, **options)
            hint_at_names(view, items)
    elif asked == "state":
        with folder(settings) as opened:
            answer = getattr(opened, question)(items, key=key, **options)
    else:
        reply = getattr(service(settings), question)(items, key=key, **options)
        answer = decode_answer(reply, kind)
    with output.opened() as file:
        write_answer(answer, output.format, file)


@contextmanager
def folder(settings: Settings, execution: Execution | None = None) -> Iterator["StateFolder"]:
    from streamminer.service.folder import StateFolder

    path = settings.get(settings.one_of("state"))
    with compile_notice(), StateFolder(path, execution=execution or Execution()) as opened:
        yield opened


def service(settings: Settings) -> "Client":
    from streamminer.web.client import Client

    return Client(settings.get("url"), settings.get("http_token"))


@contextmanager
def _files(settings: Settings) -> Iterator["View"]:
    from streamminer.miner.once import load

    paths, options = list(settings.get("file")), settings.build(InputOptions)
    key, dedupe = settings.get("key"), settings.get("dedupe")
    with compile_notice(), progress_bar("reading"):
        yield load(paths, options, key=key, dedupe=dedupe, notify=notify)
