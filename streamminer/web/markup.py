"""Puts the files in static/ together into the dashboard's page and the report's."""

import re
from base64 import b64encode
from html import escape
from pathlib import Path
from string import Template

STATIC = Path(__file__).with_name("static")

_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css"}
_IMPORT = re.compile(r'^import \{[^}]*\} from "(.+)";\n', re.MULTILINE)
_EXPORT = re.compile(r"^export ", re.MULTILINE)


def read_static(name: str) -> str:
    return (STATIC / name).read_text(encoding="utf-8")


def static_files() -> dict[str, tuple[bytes, str]]:
    """The content and media type of each file that the dashboard may load, by its path."""
    return {
        path.relative_to(STATIC).as_posix(): (path.read_bytes(), _MEDIA_TYPES[path.suffix])
        for path in STATIC.rglob("*")
        if path.suffix in _MEDIA_TYPES
    }


def framed(title: str, head: str, main: str, controls: str = "") -> bytes:
    """`title` is text; the others are markup."""
    logo = read_static("logo.svg").strip()
    parts = {"title": escape(title), "head": head, "main": main, "controls": controls, "logo": logo}
    page = Template(read_static("markup/frame.html"))
    return page.substitute(parts, icon=b64encode(logo.encode()).decode()).encode(errors="replace")


def dashboard_page(needs_token: bool) -> bytes:
    head, main, controls = (
        read_static(f"markup/{name}.html") for name in ("head", "dashboard", "controls")
    )
    return framed("streamminer", Template(head).substitute(needs_token=needs_token), main, controls)


def joined_modules(entry: str) -> str:
    """A module and all that it imports as one script, so their top-level names must differ."""
    sources: dict[Path, str] = {}

    def add(path: Path) -> None:
        source = path.read_text(encoding="utf-8")
        for imported in _IMPORT.findall(source):
            add((path.parent / imported).resolve())
        sources.setdefault(path, _EXPORT.sub("", _IMPORT.sub("", source)))

    add(STATIC / entry)
    return "\n".join(sources.values())
