"""`streamminer explain`."""

from streamminer.cli import asking
from streamminer.cli.output import Output
from streamminer.cli.settings import Settings
from streamminer.formats.writing.answers import decode_answer, write_answer
from streamminer.model.answers import Explanation


def execute(items: list[str], settings: Settings) -> int:
    asked, key = settings.one_of("file", "state", "url"), settings.get("key")
    output = Output(settings, settings.get("file") or ())
    if asked == "file":
        with asking.files(settings) as view:
            answer = view.explain(items)
    elif asked == "state":
        with asking.folder(settings) as folder:
            answer = folder.explain(items, key=key)
    else:
        answer = decode_answer(asking.service(settings).explain(items, key=key), Explanation)
    with output.opened() as file:
        write_answer(answer, output.format, file)
    return 0
