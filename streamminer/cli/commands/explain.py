"""`streamminer explain`."""

from streamminer.cli import asking
from streamminer.cli.settings import Settings
from streamminer.model.answers import Explanation


def execute(items: list[str], settings: Settings) -> int:
    asking.about_items(settings, "explain", Explanation, items)
    return 0
