"""Bytes to numbered lines, in bounded memory."""

from streamminer.connectors.source import Messages
from streamminer.model.input_options import MAX_MESSAGE_BYTES

CHUNK_BYTES = 1 << 20


class LineSplitter:
    def __init__(self, lines_before: int = 0) -> None:
        self.lines = lines_before
        """How many line ends have gone by."""
        self._unfinished = b""

    def feed(self, chunk: bytes) -> list[Messages]:
        """The lines that this chunk completes. An empty chunk ends the input."""
        values = chunk.split(b"\n")
        values[0] = self._unfinished + values[0]
        # Of an endless line, keep just enough for the decoder to refuse it as too large.
        self._unfinished = values.pop()[: MAX_MESSAGE_BYTES + 2] if chunk else b""
        first = self.lines + 1
        self.lines += len(values) if chunk else 0
        kept = [row for row, value in enumerate(values) if value and not value.isspace()]
        if not kept:
            return []
        return [Messages(0, [values[row] for row in kept], [first + row for row in kept])]
