"""Ways to call the command and to read what it did."""

import fcntl
import json
import os
import pty
import re
import select
import struct
import subprocess
import sys
import termios
import time
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[2]
COMMAND = [sys.executable, "-m", "streamminer"]
PATIENCE = 120


class Result(NamedTuple):
    status: int
    out: str
    err: str

    def documents(self):
        assert self.status in (0, 3), self.err
        return [json.loads(line, parse_float=Decimal) for line in self.out.splitlines()]

    def document(self):
        (only,) = self.documents()
        return only

    def refusal(self, status=2):
        """The one line that names the cause."""
        errors = re.findall(r"^(?:error:|\S+Z error) .*", self.err, re.MULTILINE)
        assert (self.status, self.out, len(errors)) == (status, "", 1), self
        assert self.err.endswith(errors[0] + "\n")
        assert "unexpected" not in self.err
        return errors[0]


@contextmanager
def started(*arguments, **streams):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
    with subprocess.Popen([*COMMAND, *map(str, arguments)], **streams) as process:
        try:
            yield process
        finally:
            process.kill()


class Terminal:
    """An 80 by 24 pseudo-terminal, and all that has been written to it."""

    def __init__(self):
        self._screen, self.device = pty.openpty()
        fcntl.ioctl(self.device, termios.TIOCSWINSZ, struct.pack("HHHH", 24, 80, 0, 0))
        self.written = b""

    def read(self, seconds=0.05):
        while select.select([self._screen], [], [], seconds)[0]:
            self.written += os.read(self._screen, 1 << 16)
            seconds = 0
        return self.written

    def wait_for(self, text):
        deadline = time.monotonic() + PATIENCE
        while text.encode() not in self.read():
            assert time.monotonic() < deadline, self.written[-3000:].decode(errors="replace")

    def wait_for_exit(self, process):
        deadline = time.monotonic() + PATIENCE
        while process.poll() is None:
            assert time.monotonic() < deadline
            self.read()
        self.read()
        return process.returncode

    def close(self):
        os.close(self._screen)
        os.close(self.device)


def baskets(*rows):
    """JSON Lines, from maps of item to utility."""
    messages = ({"items": [{"item": i, "utility": u} for i, u in row.items()]} for row in rows)
    return "".join(json.dumps(message) + "\n" for message in messages)


def found(snapshot):
    return [(tuple(row["items"]), row["utility"], row["support"]) for row in snapshot["itemsets"]]
