"""`streamminer suggest`."""

from msgspec.structs import asdict

from streamminer.cli import asking
from streamminer.cli.options import SuggestOptions
from streamminer.cli.settings import Settings
from streamminer.model.answers import Suggestions


def execute(basket: list[str], settings: Settings) -> int:
    options = asdict(settings.build(SuggestOptions))
    asking.about_items(settings, "suggest", Suggestions, basket, **options)
    return 0
