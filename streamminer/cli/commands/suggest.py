"""`streamminer suggest`."""

from msgspec.structs import asdict

from streamminer.cli import asking
from streamminer.cli.options import SuggestOptions
from streamminer.cli.output import Output
from streamminer.cli.settings import Settings
from streamminer.formats.writing.answers import decode_answer, write_answer
from streamminer.model.answers import Suggestions


def execute(basket: list[str], settings: Settings) -> int:
    asked, key = settings.one_of("file", "state", "url"), settings.get("key")
    options = asdict(settings.build(SuggestOptions))
    output = Output(settings, settings.get("file") or ())
    if asked == "file":
        with asking.files(settings) as view:
            answer = view.suggest(basket, **options)
    elif asked == "state":
        with asking.folder(settings) as folder:
            answer = folder.suggest(basket, key=key, **options)
    else:
        reply = asking.service(settings).suggest(basket, key=key, **options)
        answer = decode_answer(reply, Suggestions)
    with output.opened() as file:
        write_answer(answer, output.format, file)
    return 0
