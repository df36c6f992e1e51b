"""Everything said on standard error: one line a record, as text or JSON, with secrets masked."""

import json
import logging
import os
import sys
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from typing import TextIO

from streamminer.cli.options import LogOptions
from streamminer.model.text import printable

CLEAR_LINE = "\r\x1b[K"

_OWN = "streamminer"
_STANDARD = {*vars(logging.makeLogRecord({})), "message", "asctime", "color_message"}


class Reporter(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.INFO)
        self._as_json = False
        self._stamped = False
        self._secrets: list[str] = []

    def configure(self, options: LogOptions, secrets: Iterable[str], stamped: bool) -> None:
        """`stamped` puts the time and level on each line of text, as a service's log needs."""
        self.setLevel(options.log_level.upper())
        logging.getLogger(_OWN).setLevel(self.level)
        self._as_json = options.log_format == "json"
        self._stamped = stamped
        self._secrets = sorted(secrets, key=len, reverse=True)

    def filter(self, record: logging.LogRecord) -> bool:
        """Libraries report each retry; our own records say what matters, once."""
        library = record.name.partition(".")[0]
        if library == _OWN:
            return True
        if self.level == logging.DEBUG:
            return record.levelno >= logging.WARNING
        return record.levelno >= logging.ERROR and library != "kafka"

    def emit(self, record: logging.LogRecord) -> None:
        # Looked up each time, because the live table replaces it to print above itself.
        stream = sys.stderr
        with suppress(OSError, AttributeError):  # Nobody is listening, which is no reason to stop.
            over_bar = CLEAR_LINE if stream is sys.__stderr__ and is_terminal(stream) else ""
            stream.write(f"{over_bar}{self.format(record)}\n")
            stream.flush()

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        time, level = time.replace("+00:00", "Z"), record.levelname.lower()
        message, fields = self._masked(record.getMessage()), self._fields(record)
        if self._as_json:
            head = {"time": time, "level": level, "logger": record.name, "message": message}
            return json.dumps(head | {name: fields[name] for name in fields if name not in head})
        trace = str(fields.pop("traceback", "")).splitlines()
        if self._stamped:
            message = f"{time} {level} {message}"
        elif record.levelno >= logging.WARNING:
            message = f"{level}: {message}"
        pairs = (f"{name}={_quoted(value)}" for name, value in fields.items())
        return "\n".join(map(printable, [" ".join([message, *pairs]), *trace]))

    def _fields(self, record: logging.LogRecord) -> dict[str, object]:
        fields = {name: value for name, value in vars(record).items() if name not in _STANDARD}
        if record.exc_info and (error := record.exc_info[1]):
            if self.level == logging.DEBUG:
                fields["traceback"] = "".join(traceback.format_exception(error))
            else:
                fields["error"] = f"{type(error).__name__}: {error}"
        return {
            name: value if isinstance(value, int | float) else self._masked(str(value))
            for name, value in fields.items()
            if value is not None
        }

    def _masked(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "***")
        return text


@contextmanager
def reporting() -> Iterator[Reporter]:
    reporter, root, own = Reporter(), logging.getLogger(), logging.getLogger(_OWN)
    level = own.level
    own.setLevel(reporter.level)
    root.addHandler(reporter)
    try:
        yield reporter
    finally:
        root.removeHandler(reporter)
        own.setLevel(level)


def notify(line: str) -> None:
    """Pass on a hint, such as which columns were chosen."""
    logging.getLogger(_OWN).info("%s", line)


def is_terminal(stream: TextIO | None) -> bool:
    """Whether the stream goes to a screen that can be redrawn."""
    return stream is not None and stream.isatty() and os.environ.get("TERM") != "dumb"


def _quoted(value: object) -> str:
    text = str(value)
    plain = text and not any(mark in text for mark in ' "=\n')
    return text if plain else json.dumps(text, ensure_ascii=False)
